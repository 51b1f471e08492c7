"""Runs an MDM on faces in whole pictures."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from mdm_tf.model import Mdm
from mdm_tf.settings import COARSE_VIEW
from mnemoface_core import frames
from mnemoface_core.graphs import ImageGraph
from mnemoface_core.resampling import View, cut

_CHUNK = 32

# How far a face may lie from the frame that it was fitted in, before it is fitted again in its
# own: the distance between the centres, and between the axes, in face units.
_REFIT_BEYOND = (0.09, 0.16)
# The coarse step is less exact on a face that is rolled this far, so it looks again.
_RELOCATE_BEYOND = np.radians(35)


@dataclasses.dataclass(frozen=True)
class Fits:
    steps: np.ndarray  # [faces, steps, points, 2] in pixels.
    scores: np.ndarray  # [faces]
    confidences: np.ndarray  # [faces, points]

    @property
    def landmarks(self) -> np.ndarray:
        return self.steps[:, -1]


class Fitter:
    def __init__(self, model: Mdm) -> None:
        self._model = model
        self._view = model.settings.view
        self._mean_shape = model.mean_shape.numpy()
        self._descend = ImageGraph(self._descend_graph, self._view.batch_shape)
        self._locate = ImageGraph(model.locate, COARSE_VIEW.batch_shape) if model.coarse else None

    def fit(self, images: Sequence[np.ndarray], boxes: np.ndarray) -> Fits:
        """Fits the face in `boxes[i]` of `images[i]`, for each i."""
        placed = frames.from_boxes(boxes)
        if self._locate is None:
            return self.fit_in_frames(images, placed)
        located = self.locate(images, placed)
        fits = self.fit_in_frames(images, located)
        own = frames.from_shapes(fits.landmarks, self._mean_shape)
        drift = np.abs((own - located) / located[:, 1:])
        if (again := np.flatnonzero((drift > _REFIT_BEYOND).any(1))).size:
            second = self.fit_in_frames([images[i] for i in again], own[again])
            fits.steps[again] = second.steps
            fits.scores[again] = second.scores
            fits.confidences[again] = second.confidences
        return fits

    def locate(self, images: Sequence[np.ndarray], placed: np.ndarray) -> np.ndarray:
        """The coarse step alone: rough [faces, 2] frames -> the faces' own."""
        if self._locate is None:
            return placed
        located = self._relocate(images, placed)
        if (rolled := np.flatnonzero(np.abs(np.angle(located[:, 1])) > _RELOCATE_BEYOND)).size:
            located[rolled] = self._relocate([images[i] for i in rolled], located[rolled])
        return located

    def fit_in_frames(self, images: Sequence[np.ndarray], placed: np.ndarray) -> Fits:
        """The descent alone, from the mean shape in each of the [faces, 2] frames."""
        output = _run(self._descend, images, placed, self._view)
        points = len(self._mean_shape)
        quality, shapes = output[:, : 1 + points], output[:, 1 + points :]
        steps = frames.to_picture(placed[:, None], shapes.reshape(len(placed), -1, points, 2))
        return Fits(steps, quality[:, 0], quality[:, 1:])

    def _relocate(self, images: Sequence[np.ndarray], placed: np.ndarray) -> np.ndarray:
        assert self._locate is not None
        x, y, log_size, cosine, sine = _run(self._locate, images, placed, COARSE_VIEW).T
        axis = np.exp(log_size + 1j * np.arctan2(sine, cosine))
        return frames.compose(placed, np.stack([x + 1j * y, axis], -1))

    def _descend_graph(self, crops: tf.Tensor) -> tf.Tensor:
        descent = self._model(crops)
        shapes = tf.reshape(descent.shapes, [-1, descent.shapes.shape[1:].num_elements()])
        return tf.concat([tf.sigmoid(descent.quality), shapes], -1)


def _run(
    graph: ImageGraph, images: Sequence[np.ndarray], placed: np.ndarray, view: View
) -> np.ndarray:
    outputs = []
    for start in range(0, len(placed), _CHUNK):
        chunk = placed[start : start + _CHUNK]
        crops = np.empty((len(chunk), view.size, view.size, 3), np.uint8)
        for i, frame in enumerate(chunk):
            cut(images[start + i], frame, view, crops[i])
        outputs.append(graph(crops))
    return np.concatenate(outputs)
