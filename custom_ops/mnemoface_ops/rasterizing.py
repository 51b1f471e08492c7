"""The Z-buffer: the op, its stock-op equal, and interpolation over what it finds."""

import math
from typing import NamedTuple

import tensorflow as tf

from mnemoface_ops.library import compiled_ops

MAX_SIDE = 16384
_SUBPIXELS = 256
_FARTHEST = 2.0**20

tf.no_gradient("MnemofaceRasterize")


class Raster(NamedTuple):
    triangle: tf.Tensor  # [batch, height, width] int32, and -1 where nothing is drawn.
    weights: tf.Tensor  # [batch, height, width, 3]: the barycentrics of the triangle's corners.
    depth: tf.Tensor  # [batch, height, width], and -inf where nothing is drawn.


def rasterize(vertices: tf.Tensor, triangles: tf.Tensor, height: int, width: int) -> Raster:
    """Finds the nearest triangle at each pixel's centre. Of equal depths, the first wins.

    Both sides of a triangle are drawn. A triangle draws nothing if it has no area, or a corner
    that is not finite or lies over 2^20 px away. No gradient flows.

    Args:
        vertices: [batch, vertices, 3]: x and y in pixels, and z growing toward the viewer.
        triangles: [triangles, 3] indices of vertices.
    """
    vertices = tf.stop_gradient(tf.cast(vertices, tf.float32))
    triangles = tf.cast(triangles, tf.int32)
    if not (1 <= height <= MAX_SIDE and 1 <= width <= MAX_SIDE):
        raise ValueError(f"height and width must be 1 to {MAX_SIDE}, not {height} and {width}")
    if ops := compiled_ops():
        return Raster(*ops.mnemoface_rasterize(vertices, triangles, tf.zeros([height, width, 0])))
    return _stock_raster(vertices, triangles, height, width)


def interpolate(raster: Raster, triangles: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """[vertices, channels] -> [batch, height, width, channels], with 0 where nothing is drawn."""
    corners = tf.gather(tf.cast(values, tf.float32), triangles)
    drawn = tf.maximum(raster.triangle, 0)
    return tf.add_n(
        [raster.weights[..., i, None] * tf.gather(corners[:, i], drawn) for i in range(3)]
    )


def _stock_raster(vertices: tf.Tensor, triangles: tf.Tensor, height: int, width: int) -> Raster:
    count = tf.shape(vertices)[1]
    checks = [
        tf.debugging.assert_shapes([(vertices, ("B", "N", 3)), (triangles, ("T", 3))]),
        tf.debugging.Assert(
            tf.reduce_all((triangles >= 0) & (triangles < count)),
            ["triangles hold an index that no vertex has"],
        ),
    ]
    with tf.control_dependencies([check for check in checks if check is not None]):
        corners = tf.reshape(tf.gather(vertices, triangles, axis=1), [-1, 3, 3])
    batch, faces = tf.shape(vertices, tf.int64)[0], tf.shape(triangles, tf.int64)[0]
    usable = tf.reduce_all(tf.abs(corners) <= [_FARTHEST, _FARTHEST, tf.float32.max], [1, 2])
    corners = tf.where(usable[:, None, None], corners, 0.0)
    snapped = tf.cast(tf.floor(corners[..., :2] * _SUBPIXELS + 0.5), tf.int64)

    # Every pixel of every triangle's bounding box is a candidate.
    first = tf.maximum(-(-tf.reduce_min(snapped, 1) // _SUBPIXELS), 0)
    last = tf.minimum(tf.reduce_max(snapped, 1) // _SUBPIXELS, [width - 1, height - 1])
    sides = tf.maximum(last - first + 1, 0)
    areas = tf.reduce_sum(_edge_areas(snapped, first), -1)
    candidates = tf.ragged.range(
        tf.where(areas != 0, sides[:, 0] * sides[:, 1], tf.zeros_like(areas))
    )
    owners, numbers = candidates.value_rowids(), candidates.flat_values
    across = tf.gather(sides[:, 0], owners)
    pixels = tf.gather(first, owners) + tf.stack([numbers % across, numbers // across], -1)
    weights = tf.cast(_edge_areas(tf.gather(snapped, owners), pixels), tf.float64)
    weights *= 1 / tf.cast(tf.gather(areas, owners), tf.float64)[:, None]
    inside = tf.where(tf.reduce_all(weights >= 0, -1))[:, 0]
    owners, pixels, weights = (tf.gather(part, inside) for part in (owners, pixels, weights))

    z = tf.cast(tf.gather(corners[..., 2], owners), tf.float64)
    depths = tf.cast(z[:, 0] + tf.reduce_sum(weights * (z - z[:, :1]), -1), tf.float32)
    cells = (owners // faces * height + pixels[:, 1]) * width + pixels[:, 0]
    total, end = batch * height * width, tf.size(owners, tf.int64)
    nearest = depths == tf.gather(tf.math.unsorted_segment_max(depths, cells, total), cells)
    rows = tf.math.unsorted_segment_min(tf.where(nearest, tf.range(end), end), cells, total)
    rows = tf.reshape(tf.minimum(rows, end), [-1, height, width])
    return Raster(
        tf.gather(tf.concat([tf.cast(owners % faces, tf.int32), [-1]], 0), rows),
        tf.gather(tf.concat([tf.cast(weights, tf.float32), [[0.0] * 3]], 0), rows),
        tf.gather(tf.concat([depths, [-math.inf]], 0), rows),
    )


def _edge_areas(snapped: tf.Tensor, pixels: tf.Tensor) -> tf.Tensor:
    """[n, 3, 2] and [n, 2] -> [n, 3]: twice the signed area from a pixel to each opposite edge."""
    start = tf.gather(snapped, [1, 2, 0], axis=1)
    edge, reach = (
        tf.gather(snapped, [2, 0, 1], axis=1) - start,
        pixels[:, None] * _SUBPIXELS - start,
    )
    return edge[..., 0] * reach[..., 1] - edge[..., 1] * reach[..., 0]
