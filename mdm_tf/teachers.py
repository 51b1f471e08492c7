"""Slow and careful fits, for labelling: the mean of several models, each in several views."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdm_tf.fitter import Fitter
from mnemoface_core import boxes as box_math
from mnemoface_core import frames
from mnemoface_core.pictures import Pictures, pictures_of

_ROLLS = np.exp(1j * np.radians([-45, 45, -90, 90, 180]))
_SURE = 0.9
_IN_BOX = 0.35
# Frames about a face's own: centres, and axes. Every second one is mirrored.
_VIEWS = np.array(
    [
        [0.012, -0.012j, -0.012, 0.012j, 0.008 + 0.008j, -0.008 - 0.008j],
        [0.92, 0.94, 0.97 + 0.06j, 0.99 + 0.06j, 0.97 - 0.06j, 0.95 - 0.06j],
    ]
).T


class Verdict(NamedTuple):
    landmarks: np.ndarray  # [faces, points, 2] in pixels.
    confidences: np.ndarray  # [faces, points]
    scores: np.ndarray  # [faces]. It is 0 for a fit that has left its box.
    spreads: np.ndarray  # [faces]: the views' mean distance from their mean, in face sizes.


def consult(fitters: Sequence[Fitter], images: Sequence[np.ndarray], boxes: np.ndarray) -> Verdict:
    """Fits the face in `boxes[i]` of `images[i]`. The first fitter finds it, at any roll."""
    pictures = pictures_of(images)
    found = _at_any_roll(fitters[0], pictures, boxes)
    views = [
        fitter.fit_in_frames(pictures, frames.compose(fitter.frames_of(found), view), i % 2 == 1)
        for fitter in fitters
        for i, view in enumerate(_VIEWS)
    ]
    landmarks, confidences, scores = (
        np.array([getattr(view, name) for view in views])
        for name in ("landmarks", "confidences", "scores")
    )
    weights = (scores + 1e-6) / (scores + 1e-6).sum(0)
    mean = (weights[..., None, None] * landmarks).sum(0)
    spreads = np.linalg.norm(landmarks - mean, axis=-1).mean((0, 2))
    sizes = np.abs(fitters[0].frames_of(mean)[:, 1])
    return Verdict(mean, confidences.mean(0), scores.mean(0) * _stays(mean, boxes), spreads / sizes)


def _at_any_roll(fitter: Fitter, pictures: Pictures, boxes: np.ndarray) -> np.ndarray:
    first = fitter.fit(pictures, boxes)
    landmarks, best = first.landmarks, first.scores * _stays(first.landmarks, boxes)
    for roll in _ROLLS:
        if (rows := np.flatnonzero(best < _SURE)).size:
            start = frames.from_boxes(boxes[rows]) * [1, roll]
            fits = fitter.follow(pictures[rows], fitter.locate(pictures[rows], start))
            better = fits.scores * _stays(fits.landmarks, boxes[rows]) > best[rows]
            landmarks[rows[better]], best[rows[better]] = (
                fits.landmarks[better],
                fits.scores[better],
            )
    return landmarks


def _stays(landmarks: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    return box_math.paired_overlap(box_math.around(landmarks), boxes) > _IN_BOX
