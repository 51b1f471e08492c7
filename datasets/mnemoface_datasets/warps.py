"""Affine maps, as [batch, 3, 3] matrices, and batched warps for augmentation."""

import numpy as np
import tensorflow as tf

from mnemoface_ops import extract_patches


def affine(*entries: tf.Tensor | float) -> tf.Tensor:
    """Matrices from the six entries of their first two rows. The first entry is [batch]."""
    zero = tf.zeros_like(entries[0])
    return tf.reshape(tf.stack([zero + e for e in (*entries, 0.0, 0.0, 1.0)], -1), [-1, 3, 3])


def similarity(scale: tf.Tensor, angle: tf.Tensor, shift: tf.Tensor) -> tf.Tensor:
    """[batch], [batch] radians and [batch, 2] -> matrices."""
    a, b = scale * tf.cos(angle), scale * tf.sin(angle)
    return affine(a, -b, shift[:, 0], b, a, shift[:, 1])


def frame_matrices(frames: np.ndarray) -> tf.Tensor:
    """[batch, 2] complex frames -> the matrices from face units to pixels."""
    centre, axis = frames.astype(np.complex64).T
    return affine(axis.real, -axis.imag, centre.real, axis.imag, axis.real, centre.imag)


def transform(matrices: tf.Tensor, points: tf.Tensor) -> tf.Tensor:
    """[batch, points, 2] through the matrices."""
    return tf.matmul(points, matrices[:, :2, :2], transpose_b=True) + matrices[:, None, :2, 2]


def pixel_axis(size: int, unit: float) -> tf.Tensor:
    """The positions of a crop's columns or rows, from its centre, in steps of `unit` px."""
    return (tf.range(size, dtype=tf.float32) - (size - 1) / 2) / unit


@tf.function(jit_compile=True)
def grid(matrices: tf.Tensor, axis: tf.Tensor) -> tf.Tensor:
    """[batch, rows, columns, 2]: where the matrices take each pixel of a square crop."""
    m = matrices[:, None, None]
    return m[..., :2, 0] * axis[:, None] + m[..., :2, 1] * axis[:, None, None] + m[..., :2, 2]


@tf.function(jit_compile=True)
def _reflected_grid(matrices: tf.Tensor, extents: tf.Tensor, axis: tf.Tensor) -> tf.Tensor:
    last = extents[:, None, None] - 1
    return tf.abs(last - tf.abs(last - tf.abs(grid(matrices, axis))))


def warp(
    canvases: tf.Tensor, extents: tf.Tensor, matrices: tf.Tensor, size: int, unit: float
) -> tf.Tensor:
    """[batch, size, size, 3] float crops.

    The matrices map `pixel_axis(size, unit)` positions onto the canvases. Beyond its [batch, 2]
    extent a picture is reflected: a black edge would tell a network where the face is.
    """
    centres = _reflected_grid(matrices, extents, pixel_axis(size, unit))
    samples = extract_patches(canvases, tf.reshape(centres, [-1, size**2, 2]), 1)
    return tf.reshape(samples, [-1, size, size, 3])
