"""Decodes an image with stock ops, as `read_image` does."""

from collections.abc import Callable

import tensorflow as tf

from mnemoface.exporting import exif


def _jpeg(data: tf.Tensor) -> tf.Tensor:
    return tf.io.decode_jpeg(data, 3, dct_method="INTEGER_ACCURATE")


def _png(data: tf.Tensor) -> tf.Tensor:
    return tf.io.decode_png(data, 3)


def _webp(data: tf.Tensor) -> tf.Tensor:
    return tf.io.decode_image(data, expand_animations=False)[..., :3]


_FORMATS = (
    (0, b"\xff\xd8\xff", _jpeg, exif.JPEG),
    (0, b"\x89PNG", _png, exif.PNG),
    (8, b"WEBP", _webp, exif.WEBP),
)


def _upright(image: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
    def turned() -> tf.Tensor:
        across = tf.cond(orientation > 4, lambda: tf.transpose(image, [1, 0, 2]), lambda: image)
        # Whether to reverse the rows and the columns, for the orientations from 1.
        flips = tf.constant([[0, 0], [0, 1], [1, 1], [1, 0]] * 2)[orientation - 1]
        return tf.reverse(across, tf.where(flips)[:, 0])

    return tf.cond(orientation > 1, turned, lambda: image)


def decode(data: tf.Tensor, index: tf.Tensor) -> tf.Tensor:
    """The image at this index of a request -> [height, width, 3] uint8, upright."""
    head = tf.strings.join([tf.strings.substr(data, 0, 12), " " * 12])
    matches = [tf.strings.substr(head, at, len(mark)) == mark for at, mark, *_ in _FORMATS]
    refusal = tf.strings.format("image {} is no JPEG, PNG or WebP file", index)

    def reader(
        read: Callable[[tf.Tensor], tf.Tensor], kind: exif.Container
    ) -> Callable[[], tf.Tensor]:
        return lambda: (tf.ensure_shape(read(data), [None, None, 3]), exif.orientation(data, kind))

    with tf.control_dependencies([tf.debugging.Assert(tf.reduce_any(matches), [refusal])]):
        chosen = tf.argmax(tf.cast(matches, tf.int32), output_type=tf.int32)
    image, orientation = tf.switch_case(chosen, [reader(*row[2:]) for row in _FORMATS])
    return tf.ensure_shape(_upright(image, orientation), [None, None, 3])
