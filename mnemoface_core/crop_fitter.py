"""Runs a network on faces in whole pictures: places a frame, crops it, and may look again."""

import abc
import dataclasses
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from mnemoface_core import flow, frames, pixels
from mnemoface_core.coarse import COARSE_VIEW, CoarseStep
from mnemoface_core.graphs import ImageGraph
from mnemoface_core.pictures import Images, Pictures, pictures_of
from mnemoface_core.resampling import View

_CHUNK = 64

# How far a face may lie from the frame that it was fitted in, before it is fitted again in its
# own: the distance between the centres, and between the axes, in face units.
_REFIT_BEYOND = (0.09, 0.16)
# The coarse step is less exact on a face that is rolled this far, so it looks again.
_RELOCATE_BEYOND = np.radians(35)
_SURE = 0.9
_BOX_BONUS = 0.05  # Of two poor fits, the one from the box is seldom as far off.


@dataclasses.dataclass(frozen=True)
class Fits:
    steps: np.ndarray  # [faces, steps, ...]: the shape, or the parameters, after each step.
    landmarks: np.ndarray  # [faces, points, 2] in pixels.
    scores: np.ndarray  # [faces]
    confidences: np.ndarray  # [faces, points]
    placed: np.ndarray  # [faces, 2]: the frames that the network looked through.


class CropFitter(abc.ABC):
    """`network` takes crops of the view to logits of quality and to [faces, steps, ...] values."""

    def __init__(
        self,
        network: Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]],
        coarse: CoarseStep | None,
        view: View,
        mean_shape: np.ndarray,
    ) -> None:
        def joined(crops: tf.Tensor) -> tf.Tensor:
            quality, steps = network(crops)
            self._step_shape = steps.shape[1:]
            flat = tf.reshape(steps, [-1, self._step_shape.num_elements()])
            return tf.concat([tf.sigmoid(quality), flat], -1)

        self._view = view
        self._mean_shape = mean_shape
        self._framing = frames.inverse(frames.from_shapes(mean_shape, mean_shape))
        self._network = ImageGraph(joined, view.batch_shape)
        self._coarse = ImageGraph(coarse, COARSE_VIEW.batch_shape) if coarse else None

    @abc.abstractmethod
    def _in_picture(self, steps: np.ndarray, placed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The steps, which are in their frames' units, in pixels; and the last one's landmarks."""

    def fit(self, images: Images, boxes: np.ndarray) -> Fits:
        """Fits the face in `boxes[i]` of `images[i]`, for each i."""
        pictures, boxed = pictures_of(images), frames.from_boxes(boxes)
        if self._coarse is None:
            return self.fit_in_frames(pictures, boxed)
        fits = self.follow(pictures, self.locate(pictures, boxed))

        def from_the_box(rows: np.ndarray) -> Fits:  # The coarse step may have misled the fit.
            first = self.fit_in_frames(pictures[rows], boxed[rows])
            second = self.follow(pictures[rows], self.frames_of(first.landmarks))
            better = second.scores + _BOX_BONUS > fits.scores[rows]
            return flow.revised(flow.taken(fits, rows), better, lambda k: flow.taken(second, k))

        return flow.revised(fits, fits.scores < _SURE, from_the_box)

    def follow(self, images: Images, placed: np.ndarray) -> Fits:
        """Fits faces in frames that are nearly their own, and again where they were not."""
        pictures = pictures_of(images)
        fits = self.fit_in_frames(pictures, placed)
        own = self.frames_of(fits.landmarks)
        drifted = (np.abs((own - placed) / placed[:, 1:]) > _REFIT_BEYOND).any(1)
        return flow.revised(fits, drifted, lambda k: self.fit_in_frames(pictures[k], own[k]))

    def frames_of(self, landmarks: np.ndarray) -> np.ndarray:
        """The frames that lie about these shapes as the network's does about its mean shape."""
        return frames.compose(frames.from_shapes(landmarks, self._mean_shape), self._framing)

    def locate(self, images: Images, placed: np.ndarray) -> np.ndarray:
        """The coarse step alone: rough [faces, 2] frames -> the faces' own."""
        if self._coarse is None:
            return placed
        pictures = pictures_of(images)
        located = self._relocate(pictures, placed)
        rolled = np.abs(np.angle(located[:, 1])) > _RELOCATE_BEYOND
        return flow.revised(located, rolled, lambda k: self._relocate(pictures[k], located[k]))

    def fit_in_frames(self, images: Images, placed: np.ndarray) -> Fits:
        """One pass of the network in each of the [faces, 2] frames."""
        quality, steps = self._look(pictures_of(images), placed)
        steps, landmarks = self._in_picture(steps, placed)
        return Fits(steps, landmarks, quality[:, 0], quality[:, 1:], placed.copy())

    def _look(
        self, pictures: Pictures, placed: np.ndarray, mirrored: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The network's quality and steps, for crops of the frames or for their mirror images."""
        output = _run(self._network, pictures, placed, self._view, mirrored)
        count = 1 + len(self._mean_shape)
        return output[:, :count], output[:, count:].reshape(-1, *self._step_shape)

    def _relocate(self, pictures: Pictures, placed: np.ndarray) -> np.ndarray:
        assert self._coarse is not None
        x, y, log_size, cosine, sine = _run(self._coarse, pictures, placed, COARSE_VIEW).T
        axis = np.exp(log_size + 1j * np.arctan2(sine, cosine))
        return frames.compose(placed, np.stack([x + 1j * y, axis], -1))


def _run(
    graph: ImageGraph, pictures: Pictures, placed: np.ndarray, view: View, mirrored: bool = False
) -> np.ndarray:
    def chunk(index: int) -> np.ndarray:
        rows = slice(index * _CHUNK, (index + 1) * _CHUNK)
        crops = pictures[rows].crops(placed[rows], view)
        return graph(pixels.mirrored(crops) if mirrored else crops)

    return flow.gathered(chunk, -(-placed.shape[0] // _CHUNK))
