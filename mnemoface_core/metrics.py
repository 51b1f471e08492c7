"""The measures of landmark benchmarks."""

import numpy as np

from mnemoface_core import boxes as box_math
from mnemoface_core.schemes import IBUG_68

FAILURE = 0.08


def point_errors(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """[..., 68, 2] -> each point's distance, over the distance between the outer eye corners."""
    right, left = IBUG_68.outer_eye_corners
    scale = np.linalg.norm(truth[..., right, :] - truth[..., left, :], axis=-1)
    return np.linalg.norm(predicted - truth, axis=-1) / scale[..., None]


def nme(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """[..., 68, 2] -> each face's normalised mean error, as a fraction."""
    return point_errors(predicted, truth).mean(-1)


def box_nme(
    predicted: np.ndarray, truth: np.ndarray, labelled: np.ndarray, boxes: np.ndarray
) -> np.ndarray:
    """Each face's mean distance on its labelled points, over the root of its box's area."""
    distances = np.linalg.norm(predicted - truth, axis=-1) * labelled
    return distances.sum(-1) / labelled.sum(-1) / np.sqrt(box_math.area(boxes))


def auc(errors: np.ndarray, limit: float = FAILURE) -> float:
    """The exact area under the cumulative error curve up to `limit`, scaled to 0..1."""
    return float(np.clip(1 - errors / limit, 0, None).mean())


def failure_rate(errors: np.ndarray, limit: float = FAILURE) -> float:
    return float((errors > limit).mean())
