"""The result for one face."""

import dataclasses
from typing import Any

import numpy as np


@dataclasses.dataclass(frozen=True, eq=False)
class Face:
    """A fitted face. Positions are (x, y) in pixels of the upright image, from (0, 0).

    Attributes:
        box: (x0, y0, x1, y1): the box that was given, or else the detector's.
        score: From 0 to 1: is this a face, and is it well fitted?
        landmarks: [68, 2], in 300-W's order. They may lie outside the image.
        confidence: [68], from 0 to 1. It is low for a point that is hidden or uncertain.
        fit: The 3D fit, which is None in "2d" mode.
    """

    box: tuple[float, float, float, float]
    score: float
    landmarks: np.ndarray = dataclasses.field(repr=False)
    confidence: np.ndarray = dataclasses.field(repr=False)
    fit: None = None

    def to_dict(self) -> dict[str, Any]:
        """Lists and numbers, for `json`. Positions are rounded to a thousandth of a pixel."""
        return {
            "box": [round(value, 3) for value in self.box],
            "score": round(self.score, 4),
            "landmarks": self.landmarks.astype(float).round(3).tolist(),
            "confidence": self.confidence.astype(float).round(4).tolist(),
            "fit": self.fit,
        }
