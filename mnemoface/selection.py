"""Decides which of a picture's fitted candidates are faces."""

from typing import Any

import numpy as np

from mnemoface.detector.network import FOREHEAD
from mnemoface_core import boxes as box_math
from mnemoface_core import flow

# The detector passes on doubtful finds too, since the landmark model can confirm them.
CANDIDATE_SCORE = 0.3
# The weight of the fit's log odds beside the detector's, and the prior odds against a candidate.
_FIT_WEIGHT, _ODDS_AGAINST = 0.6, 2.0
# Below this mean confidence of its points, a fit counts for less. False fits are seldom sure.
_CONFIDENT = 0.75
_SUREST = 0.998
_SAME_FACE = 0.5


def joint_score(detection: np.ndarray, fit: np.ndarray, confidences: np.ndarray) -> np.ndarray:
    """The score of a find, from the detector's and the landmark model's. A bad fit stays bad."""
    found, fitted = (p / (1 - p) for p in (detection.clip(0, _SUREST), fit.clip(0, _SUREST)))
    trust = np.minimum(confidences.sum(1) / (confidences.shape[1] * _CONFIDENT), 1.0)
    odds = found * fitted**_FIT_WEIGHT * trust**3
    return np.minimum(odds / (odds + _ODDS_AGAINST), fit)


def corrected(boxes: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The detector's boxes. One that misses its fit's 68 points gives way to a box about them."""
    brows = landmarks[:, 17:27]
    forehead = brows + FOREHEAD * (brows.sum(1, keepdims=True) / 10 - landmarks[:, 8:9])
    own = box_math.around(np.concatenate([landmarks, forehead], 1))
    return np.where(box_math.paired_overlap(boxes, own)[:, None] < _SAME_FACE, own, boxes)


def distinct(landmarks: np.ndarray) -> np.ndarray:
    """[faces] bool: False for a fit that repeats an earlier one. Unlike boxes can lead there."""
    extents, count = box_math.around(landmarks), landmarks.shape[0]
    kept = np.ones_like(extents[:, 0], bool)
    rows = np.flatnonzero(kept)

    def strike(i: int, kept: np.ndarray) -> tuple[Any, ...]:
        same = box_math.overlap(extents[i][None], extents)[0] > _SAME_FACE
        return i + 2 < count, i + 1, kept & ~(kept[i] & same & (rows > i))

    return flow.repeated(strike, count > 1, 0, kept)[1]


def select(
    boxes: np.ndarray, scores: np.ndarray, landmarks: np.ndarray, min_score: float
) -> np.ndarray:
    """The rows of the candidates that score enough, largest first. Of repeats, the first stays."""
    rows = np.flatnonzero(scores >= min_score)
    rows = rows[distinct(landmarks[rows])]
    return rows[np.argsort(-box_math.area(boxes[rows]), kind="stable")]
