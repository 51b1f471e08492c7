"""Draws square crops, with their faces' boxes, from whole photos."""

import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from mnemoface_core import boxes as box_math
from mnemoface_core.resampling import shrink
from mnemoface_datasets import warps
from mnemoface_datasets.catalog import Example
from mnemoface_datasets.randomness import Random
from mnemoface_ops import extract_patches

_BOXES_PER_CROP = 64
_SMALLEST_SUBJECT = 12
_ZOOM = (0.55, 2.6)  # Bilinear sampling aliases below this range, and blurs above it.
_SHRUNKEN = 1 / 3


def _shrunken(scene: Example) -> Example:
    """The scene as a higher level of a pyramid shows it, where whole things are a face's size."""
    image = shrink(scene["image"], _SHRUNKEN)
    scale = np.tile(np.divide(image.shape[1::-1], scene["image"].shape[1::-1]), 2)
    return {**scene, "image": image, "boxes": (scene["boxes"] + 0.5) * scale - 0.5}


class SceneSampler:
    def __init__(self, scenes: Sequence[Example]) -> None:
        scenes = [*scenes, *map(_shrunken, scenes)]
        images = [scene["image"] for scene in scenes]
        # Each photo's boxes as centre, size and whether the face is clear, padded with zeros.
        most = max(_BOXES_PER_CROP, *(len(scene["boxes"]) for scene in scenes))
        table = np.zeros((len(scenes), most, 5), np.float32)
        for row, scene in zip(table, scenes, strict=True):
            boxes = scene["boxes"]
            centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, box_math.sides(boxes).clip(0)
            row[: len(boxes)] = np.hstack([centres, sides, scene["clear"][:, None]])
        sizes = np.sqrt(table[..., 2] * table[..., 3])
        # A face is drawn less often the more neighbours it has, since each crop shows several.
        subject = (sizes >= _SMALLEST_SUBJECT) & (table[..., 4] > 0)
        if not subject.any():
            raise ValueError("the scenes hold no clear face; add wider_face to --scenes")
        subject[len(scenes) // 2 :] = False
        weights = (subject * sizes / np.sqrt(subject.sum(1, keepdims=True).clip(1)))[subject]
        with tf.device("CPU"):
            pixels = np.concatenate([image.ravel() for image in images])
            self._pixels = tf.Variable(pixels, trainable=False)
            self._starts = tf.constant(np.cumsum([0] + [image.size for image in images]), tf.int64)
            self._shapes = tf.constant([image.shape for image in images])
            self._table = tf.Variable(table, trainable=False)
            self._subjects = tf.constant(np.argwhere(subject), tf.int32)
            self._ladder = tf.constant(np.cumsum(weights)[:-1] / weights.sum(), tf.float32)

    def draw(
        self, rng: Random, around_faces: tf.Tensor, side: int, sizes: tuple[float, float]
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """One crop for each of `around_faces`: near a face scaled to within `sizes`, or anywhere.

        Returns:
            [batch, side, side, 3] crops, black outside the photo, and [batch, boxes, 5] as
            centre, from the crop's centre, size, and 1 for a clear face. Padding has size 0.
        """
        count = around_faces.shape[0]
        subjects = tf.gather(self._subjects, tf.searchsorted(self._ladder, rng.uniform([count])))
        subject = tf.gather_nd(self._table, subjects)
        photos = tf.where(around_faces, subjects[:, 0], rng.integers([count], len(self._shapes)))
        boxes = tf.gather(self._table, photos)
        extents = tf.cast(tf.gather(self._shapes, photos)[:, 1::-1], tf.float32)

        to_size = rng.log_uniform([count], *sizes) * tf.math.rsqrt(subject[:, 2] * subject[:, 3])
        zoom = tf.where(around_faces, to_size, rng.log_uniform([count], _ZOOM[0], 2.0))
        zoom = tf.clip_by_value(zoom, *_ZOOM)
        near = subject[:, :2] + rng.uniform([count, 2], -0.42, 0.42) * side / zoom[:, None]
        centres = tf.where(around_faces[:, None], near, extents * rng.uniform([count, 2], 0.2, 0.8))
        # A photo without faces is a new one at every angle.
        spin = (tf.reduce_max(boxes[..., 2], 1) == 0) & rng.chance([count], 0.4)
        roll = tf.where(spin, rng.uniform([count], -math.pi, math.pi), rng.normal([count], 0.12))
        mirror = warps.affine(tf.where(rng.chance([count], 0.5), -1.0, 1.0), 0, 0, 0, 1, 0)
        matrices = warps.similarity(1 / zoom, roll, centres) @ mirror

        grids = tf.reshape(warps.grid(matrices, warps.pixel_axis(side, 1.0)), [count, 1, -1, 2])
        pixels = self._pixels.value()
        crops = []
        for photo, grid in zip(tf.unstack(photos), tf.unstack(grids), strict=True):
            image = tf.reshape(
                pixels[self._starts[photo] : self._starts[photo + 1]], self._shapes[photo]
            )
            crops.append(extract_patches(image[None], grid, 1))

        placed = warps.transform(tf.linalg.inv(matrices), boxes[..., :2])
        boxes = tf.concat([placed, boxes[..., 2:4] * zoom[:, None, None], boxes[..., 4:]], -1)
        distance = tf.where(boxes[..., 2] > 0, tf.reduce_max(tf.abs(placed), -1), math.inf)
        nearest = tf.math.top_k(-distance, _BOXES_PER_CROP).indices
        crops = tf.reshape(tf.concat(crops, 0), [count, side, side, 3])
        return crops, tf.gather(boxes, nearest, batch_dims=1)
