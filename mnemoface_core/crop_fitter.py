"""Runs a network on faces in whole pictures: places a frame, crops it, and may look again."""

import abc
import dataclasses
from collections.abc import Callable, Sequence

import cv2
import numpy as np
import tensorflow as tf

from mnemoface_core import frames
from mnemoface_core.coarse import COARSE_VIEW, CoarseStep
from mnemoface_core.graphs import ImageGraph
from mnemoface_core.resampling import Halvings, View, cut

_CHUNK = 64

# How far a face may lie from the frame that it was fitted in, before it is fitted again in its
# own: the distance between the centres, and between the axes, in face units.
_REFIT_BEYOND = (0.09, 0.16)
# The coarse step is less exact on a face that is rolled this far, so it looks again.
_RELOCATE_BEYOND = np.radians(35)
_SURE = 0.9
_BOX_BONUS = 0.05  # Of two poor fits, the one from the box is seldom as far off.

Images = Sequence[np.ndarray | Halvings]


@dataclasses.dataclass(frozen=True)
class Fits:
    steps: np.ndarray  # [faces, steps, ...]: the shape, or the parameters, after each step.
    landmarks: np.ndarray  # [faces, points, 2] in pixels.
    scores: np.ndarray  # [faces]
    confidences: np.ndarray  # [faces, points]
    placed: np.ndarray  # [faces, 2]: the frames that the network looked through.

    def update(self, rows: np.ndarray, others: "Fits", chosen: np.ndarray | slice) -> None:
        """Puts the chosen ones of the other fits in the place of their `rows`."""
        for name, values in vars(others).items():
            getattr(self, name)[rows[chosen]] = values[chosen]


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
        shared = {id(i): Halvings(i) if isinstance(i, np.ndarray) else i for i in images}
        images, boxed = [shared[id(image)] for image in images], frames.from_boxes(boxes)
        if self._coarse is None:
            return self.fit_in_frames(images, boxed)
        fits = self.follow(images, self.locate(images, boxed))
        if (doubtful := np.flatnonzero(fits.scores < _SURE)).size:
            # The coarse step may have misled it. Try from the box itself.
            own = [images[i] for i in doubtful.tolist()]
            first = self.fit_in_frames(own, boxed[doubtful])
            second = self.follow(own, self.frames_of(first.landmarks))
            fits.update(doubtful, second, second.scores + _BOX_BONUS > fits.scores[doubtful])
        return fits

    def follow(self, images: Images, placed: np.ndarray) -> Fits:
        """Fits faces in frames that are nearly their own, and again where they were not."""
        fits = self.fit_in_frames(images, placed)
        own = self.frames_of(fits.landmarks)
        drift = np.abs((own - placed) / placed[:, 1:])
        if (again := np.flatnonzero((drift > _REFIT_BEYOND).any(1))).size:
            fits.update(
                again,
                self.fit_in_frames([images[i] for i in again.tolist()], own[again]),
                slice(None),
            )
        return fits

    def frames_of(self, landmarks: np.ndarray) -> np.ndarray:
        """The frames that lie about these shapes as the network's does about its mean shape."""
        return frames.compose(frames.from_shapes(landmarks, self._mean_shape), self._framing)

    def locate(self, images: Images, placed: np.ndarray) -> np.ndarray:
        """The coarse step alone: rough [faces, 2] frames -> the faces' own."""
        if self._coarse is None:
            return placed
        located = self._relocate(images, placed)
        if (rolled := np.flatnonzero(np.abs(np.angle(located[:, 1])) > _RELOCATE_BEYOND)).size:
            located[rolled] = self._relocate([images[i] for i in rolled.tolist()], located[rolled])
        return located

    def fit_in_frames(self, images: Images, placed: np.ndarray) -> Fits:
        """One pass of the network in each of the [faces, 2] frames."""
        quality, steps = self._look(images, placed)
        steps, landmarks = self._in_picture(steps, placed)
        return Fits(steps, landmarks, quality[:, 0], quality[:, 1:], placed.copy())

    def _look(
        self, images: Images, placed: np.ndarray, mirrored: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The network's quality and steps, for crops of the frames or for their mirror images."""
        output = _run(self._network, images, placed, self._view, mirrored)
        count = 1 + len(self._mean_shape)
        return output[:, :count], output[:, count:].reshape(-1, *self._step_shape)

    def _relocate(self, images: Images, placed: np.ndarray) -> np.ndarray:
        assert self._coarse is not None
        x, y, log_size, cosine, sine = _run(self._coarse, images, placed, COARSE_VIEW).T
        axis = np.exp(log_size + 1j * np.arctan2(sine, cosine))
        return frames.compose(placed, np.stack([x + 1j * y, axis], -1))


def _run(
    graph: ImageGraph, images: Images, placed: np.ndarray, view: View, mirrored: bool = False
) -> np.ndarray:
    outputs = []
    for start in range(0, len(placed), _CHUNK):
        chunk = placed[start : start + _CHUNK]
        crops = np.empty((len(chunk), view.size, view.size, 3), np.uint8)
        for i, frame in enumerate(chunk):
            cut(images[start + i], frame, view, crops[i])
            if mirrored:
                cv2.flip(crops[i], 1, crops[i])
        outputs.append(graph(crops))
    return np.concatenate(outputs)
