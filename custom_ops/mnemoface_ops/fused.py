"""Fused layers for inference, and their stock-op equals.

The compiled kernels have no gradient and want their weights packed, so they serve where the
weights are NumPy arrays, which are packed once, as the graph is traced. With tensors for weights
the stock ops run.

Processors with AVX-512 VNNI multiply integers. With 16 bits that is twice as fast, and a layer's
outputs differ from those of floats by about a thousandth of their size. With bytes it is four times
as fast, and they differ by about a hundredth.
"""

from typing import TypeAlias

import numpy as np
import tensorflow as tf

from mnemoface_ops import packing
from mnemoface_ops.library import compiled_ops
from mnemoface_ops.patches import extract_patches

Weights: TypeAlias = np.ndarray | tf.Tensor

_VARIANCE_FLOOR = 16.0  # Keeps the noise of a blank crop small.


def _unpadded(x: tf.Tensor, outputs: int) -> tf.Tensor:
    return x if outputs % packing.PANEL == 0 else x[..., :outputs]


def standardize(crops: tf.Tensor) -> tf.Tensor:
    """Gives each of [batch, height, width, 3] crops a mean of 0 and a deviation of about 1."""
    if crops.dtype == tf.uint8 and (ops := compiled_ops()):
        return ops.mnemoface_standardize(crops, _VARIANCE_FLOOR)
    flat = tf.reshape(tf.cast(crops, tf.float32), [-1, crops.shape[1:].num_elements()])
    flat -= tf.reduce_mean(flat, 1, keepdims=True)
    flat *= tf.math.rsqrt(tf.reduce_mean(tf.square(flat), 1, keepdims=True) + _VARIANCE_FLOOR)
    return tf.reshape(flat, [-1, *crops.shape[1:]])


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
    in_bytes: bool = False,
) -> tf.Tensor:
    """A convolution with "SAME" padding, its bias, `add_map` and an optional ReLU.

    Args:
        images: [batch, height, width, inputs] float32.
        kernel: [size, size, inputs, outputs].
        bias: [outputs].
        in_bytes: No value of the images is negative, and they may be rounded to 256 levels.
    """
    outputs = kernel.shape[-1]
    ops = compiled_ops() if isinstance(kernel, np.ndarray) else None
    if ops is None or (add is not None and outputs % packing.PANEL):
        x = add_map(
            tf.nn.bias_add(tf.nn.conv2d(images, kernel, stride, "SAME"), bias), add, coarser
        )
        return tf.nn.relu(x) if relu else x
    packed, bias = packing.in_panels(kernel, bias)
    by_row = images.shape[1] == len(kernel) == 1
    rounded = packing.in_bytes(packed) if in_bytes else packing.in_shorts(packed, by_row)
    added = [] if add is None else [add]
    x = ops.mnemoface_fused_conv(
        images, packed, bias, *rounded, added, stride, relu, coarser, in_bytes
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
        packed, bias = packing.in_panels(kernel.reshape(points, size, size, -1, outputs), bias)
        rounded = packing.in_shorts(packed.reshape(-1, *packed.shape[2:]), by_row=True)
        lists = ([part] if part.size else [] for part in rounded)
        features = ops.mnemoface_project_patches(maps, centres, packed, bias, *lists)
        return _unpadded(features, outputs)
    patches = tf.reshape(extract_patches(maps, centres, size), [-1, points, inputs])
    features = tf.transpose(tf.cast(patches, kernel.dtype), [1, 0, 2]) @ kernel
    return tf.nn.relu(tf.transpose(features, [1, 0, 2]) + bias)
