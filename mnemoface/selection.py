"""Decides which of a picture's fitted candidates are faces."""

from collections.abc import Sequence

import numpy as np

from mnemoface.face import Face
from mnemoface_core import boxes as box_math

# The detector passes on doubtful finds too, since the landmark model can confirm them.
CANDIDATE_SCORE = 0.25
_SAME_FACE = 0.5


def joint_score(detection: np.ndarray, fit: np.ndarray) -> np.ndarray:
    """The score of a find, from the detector's and the landmark model's."""
    return np.sqrt(detection * fit)


def select(candidates: Sequence[Face], min_score: float, max_faces: int | None) -> list[Face]:
    """The candidates that score enough, each face once, largest first."""
    faces = sorted((f for f in candidates if f.score >= min_score), key=lambda face: -face.score)
    if len(faces) > 1:
        # Two boxes that differ can still lead to the same fit.
        extents = box_math.around(np.array([face.landmarks for face in faces]))
        repeated = np.zeros(len(faces), bool)
        for i in range(len(faces)):
            if not repeated[i]:
                later = box_math.overlap(extents[i : i + 1], extents[i + 1 :])[0]
                repeated[i + 1 :] |= later > _SAME_FACE
        faces = [face for face, skip in zip(faces, repeated, strict=True) if not skip]
        faces.sort(key=lambda face: -box_math.area(np.array(face.box)))
    return faces[:max_faces]
