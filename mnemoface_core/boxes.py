"""Boxes, as (x0, y0, x1, y1) over any batch axes."""

import numpy as np


def around(points: np.ndarray) -> np.ndarray:
    """The bounding boxes of [..., points, 2]."""
    return np.concatenate([points.min(-2), points.max(-2)], -1)


def sides(boxes: np.ndarray) -> np.ndarray:
    """[..., 2]: width and height."""
    return boxes[..., 2:] - boxes[..., :2]


def area(boxes: np.ndarray) -> np.ndarray:
    return sides(boxes).prod(-1)


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each box shares with its counterpart."""
    low = np.maximum(first[..., :2], second[..., :2])
    high = np.minimum(first[..., 2:], second[..., 2:])
    return np.maximum(high - low, 0).prod(-1)


def paired_overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each box's intersection over union with its counterpart."""
    shared = intersection(first, second)
    return shared / np.maximum(area(first) + area(second) - shared, 1e-12)


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[n, 4] and [m, 4] -> [n, m] intersection over union."""
    return paired_overlap(first[:, None], second[None])
