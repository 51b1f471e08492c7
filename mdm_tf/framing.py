"""Decides how much of the picture the network sees around a scheme of a user's own.

Five points span far less than a face, and than any detector's box. So the frame is not the
points' extent, but lies about them as the face's own does on average.
"""

from collections.abc import Sequence

import numpy as np

import mdm_tf
from mdm_tf.fitter import Fitter
from mdm_tf.model import Mdm
from mnemoface_core import frames
from mnemoface_core.schemes import UNLABELLED
from mnemoface_datasets.catalog import Example, column

_MOST_FACES = 100
_WIDENINGS = (1.0, 1.5, 2.25)
_SURE = 0.8
_UNLIKE = 1.35


def face_frames(examples: Sequence[Example]) -> np.ndarray:
    """[faces, 2], with NaN where unknown: the shipped model's frames, or else the boxes'.

    The boxes serve where that model sees no human face in most of them.
    """
    rows = np.arange(len(examples))[:: -(-len(examples) // _MOST_FACES)]
    boxed = frames.from_boxes(column(examples, "box"))
    fitter = Fitter(Mdm.from_folder(mdm_tf.SHIPPED_WEIGHTS))
    images = [examples[row]["image"] for row in rows]
    found, scores = np.full_like(boxed, np.nan), np.full(len(rows), _SURE)
    for widening in _WIDENINGS:
        fits = fitter.follow(images, fitter.locate(images, boxed[rows] * [1, widening]))
        better = fits.scores > scores
        found[rows[better]] = fitter.frames_of(fits.landmarks[better])
        scores[better] = fits.scores[better]
    return found if (scores > _SURE).mean() > 0.5 else boxed


def starting_boxes(examples: Sequence[Example], mean_shape: np.ndarray) -> np.ndarray:
    """The labels' boxes; or, if the model frames faces far wider, its frames about their points."""
    boxes, labelled = column(examples, "box"), column(examples, "visibility") != UNLABELLED
    own = frames.between(mean_shape, column(examples, "points"), labelled)
    sizes = np.abs(own[:, 1:])
    if np.median(sizes / np.abs(frames.from_boxes(boxes)[:, 1:])) < _UNLIKE:
        return boxes
    return np.tile(frames.to_points(own[:, 0]), 2) + sizes * [-0.5, -0.5, 0.5, 0.5]
