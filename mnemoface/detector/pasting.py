"""Pastes faces, and face-free crops, onto scenes: scenes alone hold too few, and few large ones."""

import math

import tensorflow as tf

from mnemoface.detector.network import FOREHEAD
from mnemoface_core.resampling import View
from mnemoface_datasets import occlusion, warps
from mnemoface_datasets.face_sampler import FaceSampler
from mnemoface_datasets.randomness import Random

_SOFT_EDGE = 0.08


@tf.function(jit_compile=True)
def _opacity(frames: tf.Tensor, reach: tf.Tensor, axis: tf.Tensor) -> tf.Tensor:
    m, reach = frames[:, None, None], reach[:, None, None]
    u = m[..., 0, 0] * axis + m[..., 0, 1] * axis[:, None] + m[..., 0, 2]
    v = m[..., 1, 0] * axis + m[..., 1, 1] * axis[:, None] + m[..., 1, 2]
    inside = tf.minimum(reach[..., 0] - tf.abs(u), reach[..., 1] - tf.abs(v + 0.05))
    return tf.clip_by_value(inside / _SOFT_EDGE, 0.0, 1.0)


def face_tiles(
    rng: Random, sampler: FaceSampler, side: int, sizes: tf.Tensor, halved: bool
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """One tile for each of the sampler's faces, which measure `sizes` px.

    Returns:
        [tiles, side, side, 3] pictures, [tiles, side, side] opacities, and [tiles, 4] boxes as
        centre, from the tile's centre, and size. The box of a face-free tile has size 0.
    """
    faces = sampler.draw(rng, stretch=0.05)
    count = faces.shapes.shape[0]
    steep = rng.uniform([count], -math.radians(115), math.radians(115))
    roll = tf.where(rng.chance([count], 0.18), steep, rng.normal([count], 0.28))
    room = tf.maximum(side / 2 - 0.55 * sizes, 0.12 * side)
    to_tile = warps.similarity(sizes, roll, rng.uniform([count, 2], -1.0, 1.0) * room[:, None])
    frames = tf.linalg.inv(to_tile)
    tiles = sampler.crop(faces, frames, View(side, 1.0), halved)
    tiles, _ = occlusion.cover(rng, tiles, faces.shapes, side * 0.55, share=0.25)
    opacity = _opacity(frames, rng.uniform([count, 2], 0.66, 0.88), warps.pixel_axis(side, 1.0))

    low = tf.reduce_min(faces.shapes, 1) - [0.0, FOREHEAD]
    high = tf.reduce_max(faces.shapes, 1)
    centres = warps.transform(to_tile, (low + high)[:, None] / 2)[:, 0]
    upright = (high - low) * sizes[:, None]
    lying = tf.square(tf.sin(roll))[:, None]
    is_face = tf.cast(tf.reduce_any(faces.visibility > 0, 1, keepdims=True), tf.float32)
    boxes = tf.concat([centres, is_face * ((1 - lying) * upright + lying * upright[:, ::-1])], -1)
    order = tf.argsort(rng.uniform([count]))  # The sampler gives one data set after another.
    return tf.gather(tiles, order), tf.gather(opacity, order), tf.gather(boxes, order)


def in_quarters(
    tiles: tf.Tensor, opacity: tf.Tensor, boxes: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Joins each four of `face_tiles` into a picture of twice the side, with [4, 4] boxes."""
    side = tiles.shape[1]

    def join(parts: tf.Tensor, channels: int) -> tf.Tensor:
        rows = tf.transpose(tf.reshape(parts, [-1, 2, 2, side, side * channels]), [0, 1, 3, 2, 4])
        return tf.reshape(rows, [-1, 2 * side, 2 * side, channels])

    corners = [[x * side / 2, y * side / 2, 0.0, 0.0] for y in (-1, 1) for x in (-1, 1)]
    return join(tiles, 3), join(opacity, 1)[..., 0], tf.reshape(boxes, [-1, 4, 4]) + corners
