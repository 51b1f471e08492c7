"""The result for one face."""

import dataclasses
from typing import Any

import numpy as np

from mnemoface.crops import Crop, aligned_crop
from mnemoface.fit import Fit
from mnemoface_core.images import ImageLike, read_image
from mnemoface_core.schemes import REGIONS


@dataclasses.dataclass(frozen=True, eq=False)
class Face:
    """A fitted face. Positions are (x, y) in pixels of the upright image, from (0, 0).

    Attributes:
        box: (x0, y0, x1, y1): the box that was given, or else the detector's.
        score: From 0 to 1: is this a face, and is it well fitted?
        landmarks: [68, 2], in 300-W's order. They may lie outside the image.
        confidence: [68], from 0 to 1. It is low for a point that is hidden or uncertain.
        fit: The 3D fit, which is None in "2d" mode.
        track_id: In a clip, a number from 1 that stays with the face.
    """

    box: tuple[float, float, float, float]
    score: float
    landmarks: np.ndarray = dataclasses.field(repr=False)
    confidence: np.ndarray = dataclasses.field(repr=False)
    fit: Fit | None = None
    track_id: int | None = None

    def region(self, name: str) -> np.ndarray:
        """The landmarks of one of `REGIONS`, such as "left_eye": the subject's left."""
        if name not in REGIONS:
            raise ValueError(f"a region must be one of {', '.join(REGIONS)}, not {name!r}")
        if len(self.landmarks) != 68:
            raise ValueError(
                f"regions are of the 68 points, and this face has {len(self.landmarks)}"
            )
        return self.landmarks[REGIONS[name]]

    def crop(self, image: ImageLike, style: str = "arcface", size: int | None = None) -> Crop:
        """The face cut from its image, framed as "arcface" (112 px) or "ffhq" (1,024 px)."""
        return aligned_crop(read_image(image), self.landmarks, style, size)

    def to_dict(self) -> dict[str, Any]:
        """Lists and numbers, for `json`. Positions are rounded to a thousandth of a pixel."""
        return {
            **({} if self.track_id is None else {"track_id": self.track_id}),
            "box": [round(value, 3) for value in self.box],
            "score": round(self.score, 4),
            "landmarks": self.landmarks.astype(float).round(3).tolist(),
            "confidence": self.confidence.astype(float).round(4).tolist(),
            "fit": self.fit and self.fit.to_dict(),
        }
