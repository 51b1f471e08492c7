"""Decides which of a picture's fitted candidates are faces."""

import numpy as np

from mnemoface_core import boxes as box_math

# The detector passes on doubtful finds too, since the landmark model can confirm them.
CANDIDATE_SCORE = 0.25
_SAME_FACE = 0.5


def joint_score(detection: np.ndarray, fit: np.ndarray) -> np.ndarray:
    """The score of a find, from the detector's and the landmark model's."""
    return np.sqrt(detection * fit)


def distinct(landmarks: np.ndarray) -> np.ndarray:
    """[faces] bool: False for a fit that repeats an earlier one. Unlike boxes can lead there."""
    extents, kept = box_math.around(landmarks), np.ones(len(landmarks), bool)
    for i in range(len(kept) - 1):
        if kept[i]:
            kept[i + 1 :] &= box_math.overlap(extents[i : i + 1], extents[i + 1 :])[0] <= _SAME_FACE
    return kept


def select(
    boxes: np.ndarray, scores: np.ndarray, landmarks: np.ndarray, min_score: float
) -> np.ndarray:
    """The rows of the candidates that score enough, each face once, largest first."""
    rows = np.flatnonzero(scores >= min_score)
    if len(rows) > 1:
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        rows = rows[distinct(landmarks[rows])]
        rows = rows[np.argsort(-box_math.area(boxes[rows]), kind="stable")]
    return rows
