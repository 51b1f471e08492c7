"""Hides parts of face crops: behind an object, or beyond the edge of the photo."""

import math

import tensorflow as tf

from mnemoface_datasets import warps
from mnemoface_datasets.randomness import Random

_FAR = 100.0


def _inside(regions: tf.Tensor, x: tf.Tensor, y: tf.Tensor, roundness: tf.Tensor) -> tf.Tensor:
    """Whether positions lie in each region: the unit square, or disc, of a [batch, 3, 3] map."""
    m = regions[:, None, None]
    u = tf.abs(m[..., 0, 0] * x + m[..., 0, 1] * y + m[..., 0, 2])
    v = tf.abs(m[..., 1, 0] * x + m[..., 1, 1] * y + m[..., 1, 2])
    return tf.where(roundness[:, None, None], u * u + v * v, tf.maximum(u, v)) < 1


def _regions(centre: tf.Tensor, reach: tf.Tensor, angle: tf.Tensor) -> tf.Tensor:
    turn = warps.similarity(tf.ones_like(angle), angle, centre)
    return tf.linalg.inv(turn @ warps.affine(reach[:, 0], 0.0, 0.0, 0.0, reach[:, 1], 0.0))


@tf.function(jit_compile=True)
def _fill(
    crops: tf.Tensor,
    texture: tf.Tensor,
    tone: tuple[tf.Tensor, tf.Tensor],
    mask: tf.Tensor,
) -> tf.Tensor:
    return tf.where(mask[..., None], texture * tone[0] + tone[1], crops)


_mask = tf.function(_inside, jit_compile=True)


def cover(
    rng: Random, crops: tf.Tensor, shapes: tf.Tensor, face: float, share: float
) -> tuple[tf.Tensor, tf.Tensor]:
    """Lays a plain or textured patch over about `share` of the faces.

    Args:
        crops: [batch, size, size, 3], in which a face measures `face` px.
        shapes: [batch, points, 2] in face units.

    Returns:
        The crops, and which points are now covered.
    """
    count, size = crops.shape[:2]
    centre = rng.uniform([count, 2], -0.45, 0.5)
    centre = tf.where(rng.chance([count, 1], share), centre, _FAR)
    reach = rng.log_uniform([count, 2], 0.07, 0.36)
    regions = _regions(centre, reach, rng.uniform([count], 0.0, math.pi))
    roundness = rng.chance([count], 0.5)
    # The texture is another crop on its side, so that it shows no upright face.
    texture = tf.transpose(tf.roll(crops, 1, 0), [0, 2, 1, 3])
    contrast = tf.maximum(0.0, rng.uniform([count, 1, 1, 1], -0.4, 1.0))
    colour = rng.uniform([count, 1, 1, 1], 0.0, 220.0) + rng.normal([count, 1, 1, 3], 25.0)
    axis = warps.pixel_axis(size, face)
    mask = _mask(regions, axis, axis[:, None], roundness)
    covered = _inside(regions, shapes[:, None, :, 0], shapes[:, None, :, 1], roundness)[:, 0]
    return _fill(crops, texture, (contrast, (1 - contrast) * colour), mask), covered


def cut_off(
    rng: Random, crops: tf.Tensor, shapes: tf.Tensor, face: float, share: float
) -> tuple[tf.Tensor, tf.Tensor]:
    """Blackens all but a window in about `share` of the crops, as a photo's edges do.

    The arguments and results are those of `cover`.
    """
    count, size = crops.shape[:2]
    # The distances to the left, top, right and bottom edges. Some edges run through the face.
    edges = rng.uniform([count, 4], 0.4, 1.1)
    deep = tf.one_hot(rng.integers([count], 8), 4) > 0
    edges = tf.where(deep, rng.uniform([count, 4], 0.0, 0.45), edges)
    edges = tf.where(rng.chance([count, 1], share), edges, _FAR)
    centre, reach = (edges[:, 2:] - edges[:, :2]) / 2, (edges[:, 2:] + edges[:, :2]) / 2
    regions = _regions(centre, reach, rng.normal([count], 0.2))
    square = tf.zeros([count], tf.bool)
    axis = warps.pixel_axis(size, face)
    kept = _mask(regions, axis, axis[:, None], square)
    seen = _inside(regions, shapes[:, None, :, 0], shapes[:, None, :, 1], square)[:, 0]
    return _fill(crops, 0.0, (0.0, 0.0), ~kept), ~seen
