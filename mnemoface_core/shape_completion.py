"""Guesses the points that a partly labelled face lacks, since a face needs all to have a frame.

The guess comes from the most similar complete faces. Those are seldom in profile, so left alone
they give a turned face a second half that floats in front of its nose.
"""

import numpy as np

from mnemoface_core import frames

_NEIGHBOURS = 8
_MAX_EXEMPLARS = 6000
_CHUNK = 512
_REACH = 0.15  # How far a labelled point pulls guesses along with it, in face units.
_LOPSIDED = 0.05  # How far the labelled points' centre lies off the middle, if a side is hidden.
_OUTLINE_SLOPE = 0.5  # How fast the outline may recede above and below a labelled point.


def complete_shapes(
    shapes: np.ndarray, labelled: np.ndarray, mirror: tuple[int, ...] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Fills the gaps in shapes.

    Args:
        shapes: [faces, points, 2], with the faces about upright on average.
        labelled: [faces, points] bool. Each face has two labelled points or more.
        mirror: The scheme's mirror map, if it has one.

    Returns:
        The complete shapes, and the upright mean shape in face units.
    """
    mean = _mean_shape(shapes, labelled, mirror)
    whole = labelled.all(1)
    exemplars = np.concatenate([mean[None], shapes[whole]])
    if mirror:
        exemplars = np.concatenate([exemplars, exemplars[:, mirror] * [-1, 1]])
    exemplars = exemplars[:: -(-len(exemplars) // _MAX_EXEMPLARS)]
    exemplars = frames.to_face(frames.from_shapes(exemplars, mean), exemplars)
    pull = np.exp(-np.square(mean[:, None] - mean).sum(-1) / (2 * _REACH**2))
    filled = shapes.copy()
    partial = np.flatnonzero(~whole)
    for start in range(0, len(partial), _CHUNK):
        rows = partial[start : start + _CHUNK]
        shape, used = shapes[rows], labelled[rows]
        nearest = exemplars[_nearest(exemplars, shape, used)]
        guess = frames.to_picture(
            frames.between(nearest, shape[:, None], used[:, None]), nearest
        ).mean(1)
        weights = pull * used[:, None]
        guess += weights @ (shape - guess) / (weights.sum(-1, keepdims=True) + 0.3)
        filled[rows] = _behind_outline(np.where(used[..., None], shape, guess), used, mean)
    return filled, mean


def _behind_outline(shapes: np.ndarray, used: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Where one side of a face has no labels, the head hides it: keeps its guesses on the head."""
    lean = (used * (mean[:, 0] - mean[:, 0].mean())).sum(1) / used.sum(1)
    far_side = -np.sign(lean)[:, None]
    placed = frames.from_shapes(shapes, mean)
    x, y = np.moveaxis(frames.to_face(placed, shapes), -1, 0)
    reach = (far_side * x)[:, None] - _OUTLINE_SLOPE * np.abs(y[:, :, None] - y[:, None])
    outline = np.where(used[:, None], reach, -np.inf).max(-1)
    moved = np.stack([far_side * np.minimum(far_side * x, outline), y], -1)
    hidden = ~used & (np.abs(lean) > _LOPSIDED)[:, None]
    return np.where(hidden[..., None], frames.to_picture(placed, moved), shapes)


def _mean_shape(
    shapes: np.ndarray, labelled: np.ndarray, mirror: tuple[int, ...] | None
) -> np.ndarray:
    """The mean of the shapes, each centred and scaled. The fullest shapes count most."""
    gaps = np.where(labelled[..., None], shapes, np.nan)
    gaps -= np.nanmean(gaps, axis=1, keepdims=True)
    gaps /= np.nanstd(gaps, axis=(1, 2), keepdims=True)
    weights = (labelled * labelled.mean(1, keepdims=True) ** 8)[..., None]
    mean = (np.nan_to_num(gaps) * weights).sum(0) / weights.sum(0)
    if mirror:
        mean = mean + mean[list(mirror)] * [-1, 1]
    return frames.to_face(frames.from_shapes(mean, mean), mean)


def _nearest(exemplars: np.ndarray, shapes: np.ndarray, used: np.ndarray) -> np.ndarray:
    """For each shape, the exemplars that a frame lays best onto its used points."""
    points = frames.to_complex(exemplars).T.astype(np.complex64)
    mask = used.astype(np.float32)
    agreement = np.abs(frames.centred(shapes, used).astype(np.complex64) @ points.conj())
    sums = (mask @ points.real) ** 2 + (mask @ points.imag) ** 2
    spread = mask @ np.abs(points) ** 2 - sums / mask.sum(1, keepdims=True)
    count = min(_NEIGHBOURS, len(exemplars))
    return np.argpartition(agreement**2 / np.maximum(spread, 1e-9), -count, axis=1)[:, -count:]
