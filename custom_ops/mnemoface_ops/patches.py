"""Bilinear patches around sub-pixel centres: the op, its gradients and its stock-op equal."""

import tensorflow as tf

from mnemoface_ops.library import compiled_ops

MAX_SIZE = 4096


def extract_patches(
    images: tf.Tensor, centres: tf.Tensor, size: int, spacing: float | tf.Tensor = 1.0
) -> tf.Tensor:
    """Cuts a square patch around each centre.

    Sample (row, column) lies at `centre + ((column, row) - (size - 1) / 2) * spacing`. The image
    is surrounded by zeros, and a position that is NaN or infinite counts as outside it.
    Gradients flow to float images and to the centres.

    Args:
        images: [batch, height, width, channels], uint8 or float32.
        centres: [batch, points, 2] as (x, y). The first pixel's centre is (0, 0).
        size: Samples on a patch's side.
        spacing: Pixels from one sample to the next.

    Returns:
        [batch, points, size, size, channels], float32.
    """
    images = tf.convert_to_tensor(images)
    centres = tf.cast(centres, tf.float32)
    spacing = tf.stop_gradient(tf.cast(spacing, tf.float32))
    if images.dtype not in (tf.uint8, tf.float32):
        raise TypeError(f"images must be uint8 or float32, not {images.dtype.name}")
    if not 1 <= size <= MAX_SIZE:
        raise ValueError(f"size must be 1 to {MAX_SIZE}, not {size}")
    if ops := compiled_ops():
        return ops.mnemoface_extract_patches(images, centres, spacing, tf.zeros([size, 0]))
    return _stock_patches(images, centres, size, spacing)


@tf.RegisterGradient("MnemofaceExtractPatches")
def _gradients(op: tf.Operation, gradient: tf.Tensor) -> list[tf.Tensor | None]:
    ops = compiled_ops()
    for_images = None
    if op.inputs[0].dtype.is_floating:
        for_images = ops.mnemoface_extract_patches_image_grad(*op.inputs, gradient)
    return [for_images, ops.mnemoface_extract_patches_centre_grad(*op.inputs, gradient), None, None]


def _taps(positions: tf.Tensor, length: tf.Tensor) -> list[tuple[tf.Tensor, tf.Tensor]]:
    """The (index, weight) of the pixel before each position, and of the pixel after it."""
    end = tf.cast(length, tf.float32)
    positions = tf.where((positions >= -1) & (positions < end), positions, -2.0)
    low = tf.floor(positions)
    fraction = positions - low
    return [
        (
            tf.cast(tf.clip_by_value(index, 0, end - 1), tf.int32),
            weight * tf.cast((index >= 0) & (index < end), tf.float32),
        )
        for index, weight in ((low, 1 - fraction), (low + 1, fraction))
    ]


def _stock_patches(
    images: tf.Tensor, centres: tf.Tensor, size: int, spacing: tf.Tensor
) -> tf.Tensor:
    checks = tf.debugging.assert_shapes(
        [(images, "BHWC"), (centres, ("B", "N", 2))],
        message="images must be [batch, height, width, channels] and centres [batch, points, 2]",
    )
    with tf.control_dependencies([] if checks is None else [checks]):
        batch, height, width, channels = tf.unstack(tf.shape(images), 4)
    offsets = (tf.range(size, dtype=tf.float32) - (size - 1) / 2) * tf.reshape(spacing, [])
    columns = _taps(centres[..., 0, None, None] + offsets, width)
    rows = _taps(centres[..., 1, None, None] + offsets[:, None], height)
    pixels = tf.reshape(images, [batch * height * width, images.shape[-1] or channels])
    first_row = tf.range(batch)[:, None, None, None] * height
    return tf.add_n(
        [
            (y_weight * x_weight)[..., None]
            * tf.cast(tf.gather(pixels, (first_row + y) * width + x), tf.float32)
            for y, y_weight in rows
            for x, x_weight in columns
        ]
    )
