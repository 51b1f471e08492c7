"""Fused layers for inference, and their stock-op equals.

The compiled kernels have no gradient and want their weights packed, so they serve where the
weights are NumPy arrays, which are packed once, as the graph is traced. With tensors for weights
the stock ops run.
"""

from typing import TypeAlias

import numpy as np
import tensorflow as tf

from mnemoface_ops.library import compiled_ops
from mnemoface_ops.patches import extract_patches

Weights: TypeAlias = np.ndarray | tf.Tensor

_PANEL = 16


def _pack(kernel: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[..., size, size, inputs, outputs] -> [..., panels, size, size, inputs, 16]; the bias."""
    kernel, bias = (
        np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, -array.shape[-1] % _PANEL)])
        for array in (kernel, bias)
    )
    return np.moveaxis(kernel.reshape(*kernel.shape[:-1], -1, _PANEL), -2, -5), bias


def _unpadded(x: tf.Tensor, outputs: int) -> tf.Tensor:
    return x if outputs % _PANEL == 0 else x[..., :outputs]


def add_map(x: tf.Tensor, add: tf.Tensor | None, coarser: bool) -> tf.Tensor:
    """`x + add`. A `coarser` map has half the rows and columns, and each cell serves four."""
    if add is None:
        return x
    return x + (tf.nn.depth_to_space(tf.concat([add] * 4, -1), 2) if coarser else add)


def conv(
    images: tf.Tensor,
    kernel: Weights,
    bias: Weights,
    stride: int = 1,
    relu: bool = False,
    add: tf.Tensor | None = None,
    coarser: bool = False,
) -> tf.Tensor:
    """A convolution with "SAME" padding, its bias, `add_map` and an optional ReLU.

    Args:
        images: [batch, height, width, inputs] float32.
        kernel: [size, size, inputs, outputs].
        bias: [outputs].
    """
    outputs = kernel.shape[-1]
    ops = compiled_ops() if isinstance(kernel, np.ndarray) else None
    if ops is None or (add is not None and outputs % _PANEL):
        x = add_map(
            tf.nn.bias_add(tf.nn.conv2d(images, kernel, stride, "SAME"), bias), add, coarser
        )
        return tf.nn.relu(x) if relu else x
    x = ops.mnemoface_fused_conv(
        images, *_pack(kernel, bias), [] if add is None else [add], stride, relu, coarser
    )
    x.set_shape([None, *(side and -(-side // stride) for side in images.shape[1:3]), None])
    return _unpadded(x, outputs)


def dense(x: tf.Tensor, kernel: Weights, bias: Weights, relu: bool = False) -> tf.Tensor:
    """[batch, inputs] times [inputs, outputs], plus the bias, with an optional ReLU."""
    if isinstance(kernel, np.ndarray) and compiled_ops():
        row = conv(tf.reshape(x, [1, 1, -1, len(kernel)]), kernel[None, None], bias, relu=relu)
        return tf.reshape(row, [-1, kernel.shape[1]])
    x = tf.matmul(x, kernel) + bias
    return tf.nn.relu(x) if relu else x


def project_patches(
    maps: tf.Tensor, centres: tf.Tensor, size: int, kernel: Weights, bias: Weights
) -> tf.Tensor:
    """Cuts patches as `extract_patches` does, and gives each point its own dense ReLU layer.

    Args:
        maps: [batch, height, width, channels] float32.
        centres: [batch, points, 2].
        kernel: [points, size * size * channels, outputs].
        bias: [points, outputs].

    Returns:
        [batch, points, outputs], of the weights' type.
    """
    points, inputs, outputs = kernel.shape
    if isinstance(kernel, np.ndarray) and (ops := compiled_ops()):
        packed = _pack(kernel.reshape(points, size, size, -1, outputs), bias)
        return _unpadded(ops.mnemoface_project_patches(maps, centres, *packed), outputs)
    patches = tf.reshape(extract_patches(maps, centres, size), [-1, points, inputs])
    features = tf.transpose(tf.cast(patches, kernel.dtype), [1, 0, 2]) @ kernel
    return tf.nn.relu(tf.transpose(features, [1, 0, 2]) + bias)
