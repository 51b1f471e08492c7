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

_CHUNK = 72  # The fused ops work on nine faces at a time.

# How far a face may lie from the frame that it was fitted in, before it is fitted again in its
# own: the distance between the centres, and between the axes, in face units.
_REFIT_BEYOND = (0.09, 0.16)
# The coarse step is less exact on a face that is rolled this far, so it looks again.
_RELOCATE_BEYOND = np.radians(35)
_SURE, _HOPELESS = 0.9, 0.02
_BOX_BONUS = 0.05  # Of two poor fits, the one from the box is seldom as far off.


@dataclasses.dataclass(frozen=True)
class Fits:
    steps: np.ndarray  # [faces, steps, ...]: the shape, or the parameters, after each step.
    landmarks: np.ndarray  # [faces, points, 2] in pixels.
    scores: np.ndarray  # [faces]
    confidences: np.ndarray  # [faces, points]
    placed: np.ndarray  # [faces, 2]: the frames that the network looked through.


class CropFitter(abc.ABC):
    """`network` takes crops of the view to logits of quality and to [faces, steps, ...] values.

    With a `mirror` map of the points, a face in doubt is fitted in its mirror image too.
    """

    def __init__(
        self,
        network: Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]],
        coarse: CoarseStep | None,
        view: View,
        mean_shape: np.ndarray,
        mirror: tuple[int, ...] | None,
    ) -> None:
        def joined(crops: tf.Tensor) -> tf.Tensor:
            quality, steps = network(crops)
            self._step_shape = steps.shape[1:]
            flat = tf.reshape(steps, [-1, self._step_shape.num_elements()])
            return tf.concat([tf.sigmoid(quality), flat], -1)

        self._view, self._mirror = view, mirror
        self._mean_shape = mean_shape
        self._framing = frames.inverse(frames.from_shapes(mean_shape, mean_shape))
        self._network = ImageGraph(joined, view.batch_shape)
        self._coarse = ImageGraph(coarse, COARSE_VIEW.batch_shape) if coarse else None

    @abc.abstractmethod
    def _in_picture(self, steps: np.ndarray, placed: np.ndarray) -> np.ndarray:
        """The steps, which are in their frames' units, in pixels."""

    @abc.abstractmethod
    def _landmarks(self, steps: np.ndarray) -> np.ndarray:
        """Those of the last step."""

    @abc.abstractmethod
    def _mirrored(self, steps: np.ndarray) -> np.ndarray:
        """The steps, in face units, of the mirror image."""

    def _blended(self, steps: np.ndarray, others: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The steps, moved toward the others by [faces] shares of the way."""
        return steps + shares.reshape(-1, *[1] * (steps.ndim - 1)) * (others - steps)

    @abc.abstractmethod
    def _doubt(self, fits: Fits) -> np.ndarray:
        """[faces] from 0 to 1: how much a second, mirrored fit is worth its time."""

    def fit(self, images: Images, boxes: np.ndarray) -> Fits:
        """Fits the face in `boxes[i]` of `images[i]`, for each i."""
        pictures, boxed = pictures_of(images), frames.from_boxes(boxes)
        if self._coarse is None:
            return self.fit_in_frames(pictures, boxed)
        fits = self.follow(pictures, self.locate(pictures, boxed))

        def from_the_box(rows: np.ndarray) -> Fits:  # The coarse step may have misled the fit.
            first = self.fit_in_frames(pictures[rows], boxed[rows])

            def followed(k: np.ndarray) -> Fits:
                return self.follow(pictures[rows][k], self.frames_of(first.landmarks[k]))

            second = flow.revised(first, first.scores > _HOPELESS, followed)
            better = second.scores + _BOX_BONUS > fits.scores[rows]
            return flow.revised(flow.taken(fits, rows), better, lambda k: flow.taken(second, k))

        return flow.revised(fits, fits.scores < _SURE, from_the_box)

    def follow(self, images: Images, placed: np.ndarray) -> Fits:
        """Fits faces in frames that are nearly their own, and again where they were not."""
        pictures = pictures_of(images)
        fits = self.fit_in_frames(pictures, placed)
        own = self.frames_of(fits.landmarks)
        drifted = (np.abs((own - placed) / placed[:, 1:]) > _REFIT_BEYOND).any(1)
        fits = flow.revised(fits, drifted, lambda k: self.fit_in_frames(pictures[k], own[k]))
        if self._mirror is None:
            return fits
        doubt = self._doubt(fits)
        return flow.revised(
            fits, doubt > 0, lambda k: self._with_mirror(pictures[k], flow.taken(fits, k), doubt[k])
        )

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

    def fit_in_frames(self, images: Images, placed: np.ndarray, mirrored: bool = False) -> Fits:
        """One pass of the network in each of the [faces, 2] frames, or in their mirror images."""
        output = _run(self._network, pictures_of(images), placed, self._view, mirrored)
        count = 1 + len(self._mean_shape)
        confidences, steps = output[:, 1:count], output[:, count:].reshape(-1, *self._step_shape)
        if mirrored:
            confidences, steps = confidences[:, self._mirror], self._mirrored(steps)
        steps = self._in_picture(steps, placed)
        return Fits(steps, self._landmarks(steps), output[:, 0], confidences, placed.copy())

    def _with_mirror(self, pictures: Pictures, first: Fits, doubt: np.ndarray) -> Fits:
        """Averages the fits with those of the mirror images, in the first fits' own frames."""
        second = self.fit_in_frames(pictures, self.frames_of(first.landmarks), mirrored=True)
        # Each counts by its score, so that one bad fit does not spoil the other.
        shares = doubt * (second.scores + 1e-6) / (second.scores + first.scores + 2e-6)
        steps = self._blended(first.steps, second.steps, shares)
        scores = first.scores + doubt / 2 * (second.scores - first.scores)
        change = doubt[:, None] / 2 * (second.confidences - first.confidences)
        return Fits(steps, self._landmarks(steps), scores, first.confidences + change, first.placed)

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
