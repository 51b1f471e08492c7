"""Reads an encoded image's EXIF orientation with stock ops, since TensorFlow's decoders do not."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

_ORIENTATION = 0x0112
_ENTRY = 12


class Container(NamedTuple):
    """How a file format lays out its chunks, in bytes from a chunk's start."""

    first: int  # Where the first chunk starts in the file.
    length: tuple[int, int]  # The place and the size of a chunk's length.
    big_endian: bool
    uncounted: int  # Bytes of a chunk that its length leaves out.
    even: bool  # Whether a chunk is padded to an even length.
    data: int
    name: tuple[int, bytes]  # The place and the text that mark the EXIF chunk.


JPEG = Container(2, (2, 2), True, 2, False, 4, (4, b"Exif\0\0"))
PNG = Container(8, (0, 4), True, 12, False, 8, (4, b"eXIf"))
WEBP = Container(12, (4, 4), False, 8, True, 8, (0, b"EXIF"))


def _part(data: tf.Tensor, start: tf.Tensor | int, length: tf.Tensor | int) -> tf.Tensor:
    """So many bytes, or fewer at the end."""
    start = tf.minimum(tf.cast(start, tf.int64), tf.cast(tf.strings.length(data), tf.int64))
    return tf.strings.substr(data, start, tf.cast(length, tf.int64))


def _numbers(raw: tf.Tensor, big_endian: tf.Tensor | bool) -> tf.Tensor:
    """[..., bytes] -> [...]."""
    powers = 256 ** np.arange(raw.shape[-1], dtype=np.int64)
    return tf.reduce_sum(tf.cast(raw, tf.int64) * tf.where(big_endian, powers[::-1], powers), -1)


def _number(
    data: tf.Tensor, start: tf.Tensor, size: int, big_endian: tf.Tensor | bool
) -> tf.Tensor:
    raw = tf.io.decode_raw(_part(data, start, size), tf.uint8, fixed_length=size)
    return _numbers(tf.reshape(raw, [size]), big_endian)


def _exif(data: tf.Tensor, kind: Container) -> tf.Tensor:
    """The EXIF chunk's data, or nothing."""
    end = tf.cast(tf.strings.length(data), tf.int64)

    def size_of(start: tf.Tensor) -> tf.Tensor:
        length = _number(data, start + kind.length[0], kind.length[1], kind.big_endian)
        return length + kind.uncounted + length % 2 * int(kind.even)

    def is_other(start: tf.Tensor) -> tf.Tensor:
        return (start < end) & (
            _part(data, start + kind.name[0], len(kind.name[1])) != kind.name[1]
        )

    def following(start: tf.Tensor) -> list[tf.Tensor]:
        if kind is not JPEG:
            return [start + size_of(start)]
        marker = _part(data, start, 2)  # The pixels' marker ends the chunks, and one may be padded.
        after = tf.where(marker == b"\xff\xda", end, start + size_of(start))
        return [tf.where(marker == b"\xff\xff", start + 1, after)]

    (start,) = tf.while_loop(is_other, following, [tf.constant(kind.first, tf.int64)])
    chunk = _part(data, start + kind.data, size_of(start))
    return tf.where(_part(chunk, 0, 6) == b"Exif\0\0", _part(chunk, 6, end), chunk)


def orientation(data: tf.Tensor, kind: Container) -> tf.Tensor:
    """From 1 to 8. It is 1 for a file with no such tag, or a damaged one."""
    tiff = _exif(data, kind)
    big_endian = _part(tiff, 0, 2) == b"MM"
    directory = _number(tiff, tf.constant(4, tf.int64), 4, big_endian)
    table = _part(tiff, directory + 2, _number(tiff, directory, 2, big_endian) * _ENTRY)
    whole = tf.strings.length(table) // _ENTRY
    entries = tf.reshape(tf.io.decode_raw(table, tf.uint8)[: whole * _ENTRY], [whole, _ENTRY])
    tags, types, short = (_numbers(entries[:, i : i + 2], big_endian) for i in (0, 2, 8))
    values = tf.where(types == 4, _numbers(entries[:, 8:], big_endian), short)
    return tf.reduce_max(tf.concat([[1], values[(tags == _ORIENTATION) & (values <= 8)]], 0))
