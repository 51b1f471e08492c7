"""Draws faces from banks, mirrors and stretches them, and crops them in any frame."""

import copy
import dataclasses
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from mnemoface_core.morphable import geometry
from mnemoface_core.pixels import halve
from mnemoface_core.resampling import View
from mnemoface_datasets import warps
from mnemoface_datasets.face_banks import FaceBank
from mnemoface_datasets.randomness import Random

# From a canvas's pixels to those of the halved canvas.
_HALVING = ((0.5, 0.0, -0.25), (0.0, 0.5, -0.25), (0.0, 0.0, 1.0))


def batch_counts(shares: Sequence[float], batch_size: int) -> list[int]:
    """Whole numbers near the shares, which add up to `batch_size`. Each is at least 1."""
    if batch_size < len(shares):
        raise ValueError(f"--batch_size must be {len(shares)} or more: one for each data set")
    counts = np.ones(len(shares), int)
    for _ in range(batch_size - len(shares)):
        counts[np.argmax(np.multiply(shares, batch_size) - counts)] += 1
    return [int(count) for count in counts]


@dataclasses.dataclass(frozen=True)
class Faces:
    """A drawn batch. `matrices` map face units to canvases; `rows` index each bank."""

    rows: list[tf.Tensor]
    matrices: tf.Tensor
    shapes: tf.Tensor
    visibility: tf.Tensor
    parameters: tf.Tensor | None


class FaceSampler:
    """Each batch holds `counts[i]` faces of `banks[i]`, in that order.

    Faces are mirrored if there is a `mirror` map of their points. Those with parameters also need
    the map of their coefficients.
    """

    def __init__(
        self,
        banks: Sequence[FaceBank],
        counts: Sequence[int],
        mirror: tuple[int, ...] | None,
        coefficient_mirror: np.ndarray | None = None,
    ) -> None:
        self._coefficient_mirror = coefficient_mirror
        self._counts = counts
        self._mirror = mirror
        # Variables, since tf.data would copy constants of this size into its graph.
        with tf.device("CPU"):
            self._canvases = [tf.Variable(bank.canvases, trainable=False) for bank in banks]
            self._halved = [
                tf.Variable(np.stack([halve(canvas) for canvas in bank.canvases]), trainable=False)
                for bank in banks
            ]
            self._extents = [tf.constant(bank.extents, tf.float32) for bank in banks]
            self._matrices = [warps.frame_matrices(bank.frames) for bank in banks]
            self._shapes = [tf.Variable(bank.shapes, trainable=False) for bank in banks]
            self._visibility = [tf.Variable(bank.visibility, trainable=False) for bank in banks]
            self._parameters = [tf.Variable(bank.parameters, trainable=False) for bank in banks]

    def with_counts(self, counts: Sequence[int]) -> "FaceSampler":
        """A sampler that shares this one's memory."""
        other = copy.copy(self)
        other._counts = counts
        return other

    def replace(self, index: int, bank: FaceBank) -> None:
        """Puts another bank in the place of one, for data sets that are made from now on."""
        other = FaceSampler([bank], [1], self._mirror)
        for name, tables in vars(other).items():
            if name != "_counts" and isinstance(tables, list):
                getattr(self, name)[index] = tables[0]

    def draw(self, rng: Random, stretch: float) -> Faces:
        """Random faces, stretched and sheared by about `stretch`, and half of them mirrored."""
        rows = [
            rng.integers([count], canvases.shape[0])
            for count, canvases in zip(self._counts, self._canvases, strict=True)
        ]

        def gather(tables: Sequence[tf.Tensor]) -> tf.Tensor:
            return tf.concat([tf.gather(*pair) for pair in zip(tables, rows, strict=True)], 0)

        count = sum(self._counts)
        shapes, visibility = gather(self._shapes), gather(self._visibility)
        parameters = gather(self._parameters) if self._parameters[0].shape[1] else None
        sign = tf.ones([count])
        if self._mirror:
            flip = rng.chance([count], 0.5)
            sign = tf.where(flip, -1.0, 1.0)
            shapes = tf.where(flip[:, None, None], tf.gather(shapes, self._mirror, axis=1), shapes)
            visibility = tf.where(
                flip[:, None], tf.gather(visibility, self._mirror, axis=1), visibility
            )
            if parameters is not None and self._coefficient_mirror is not None:
                others = geometry.mirrored(parameters, self._coefficient_mirror)
                parameters = tf.where(flip[:, None], others, parameters)
        wider, shear = tf.exp(rng.normal([count], stretch)), rng.normal([count], stretch)
        change = warps.affine(sign * wider, shear, 0.0, 0.0, 1 / wider, 0.0)
        shapes = warps.transform(tf.linalg.inv(change), shapes)
        return Faces(rows, gather(self._matrices) @ change, shapes, visibility, parameters)

    def crop(self, faces: Faces, frames: tf.Tensor, view: View, halved: bool = False) -> tf.Tensor:
        """The views of [batch, 3, 3] frames, which are given in the faces' units.

        A view that would shrink the canvases by more than half should be `halved`.
        """
        matrices = faces.matrices @ frames
        if halved:
            matrices = tf.constant(_HALVING) @ matrices
        crops = []
        for bank, part in enumerate(tf.split(matrices, self._counts)):
            rows = faces.rows[bank]
            canvases = tf.gather((self._halved if halved else self._canvases)[bank], rows)
            extents = tf.gather(self._extents[bank], rows) // (2 if halved else 1)
            crops.append(warps.warp(canvases, extents, part, view.size, view.face))
        return tf.ensure_shape(tf.concat(crops, 0), [sum(self._counts), view.size, view.size, 3])
