"""Traces networks into graphs for inference, with their weights as constants."""

import contextvars
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from mnemoface_core.tracing import Traced, as_array

_freezing = contextvars.ContextVar("freezing", default=False)


def value(variable: keras.Variable, dtype: Any = tf.float32) -> Any:
    """What a layer computes with: an array while a graph is frozen, and otherwise a tensor."""
    if not _freezing.get():
        return tf.cast(variable, dtype)
    with tf.init_scope():
        return variable.numpy()


def concrete(function: Callable[..., Any], *inputs: tf.TensorSpec, shared: bool = False) -> Any:
    """A graph holds a `shared` function once, and not a copy of it for each call."""
    attributes = {"_noinline": True} if shared else None
    traced = tf.function(function, autograph=False, experimental_attributes=attributes)
    return traced.get_concrete_function(*inputs)


def freeze(function: Callable[..., Any], *inputs: tf.TensorSpec, shared: bool = False) -> Any:
    """A concrete function that holds today's weights, and so can use the fused ops."""
    token = _freezing.set(True)
    try:
        frozen = concrete(function, *inputs, shared=shared)
    finally:
        _freezing.reset(token)
    frozen.graph.variables = []  # It has only read their values, and may outlive them.
    return frozen


class ImageGraph:
    """A frozen function from one uint8 array to one array. Any thread may call it."""

    def __init__(self, function: Callable[[tf.Tensor], tf.Tensor], shape: Sequence[int | None]):
        # The compiled ops are the CPU's, and a host's GPU memory is not ours to take.
        with tf.device("CPU"):
            pixels = tf.TensorSpec(shape, tf.uint8)
            self._function = freeze(lambda x: function(x), pixels, shared=True)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        if isinstance(pixels, Traced):
            return as_array(self._function(pixels.tensor))
        with tf.device("CPU"):
            # A usual call spends longer on binding its arguments than a small network runs.
            (output,) = self._function.inference_fn.call_flat(tf.constant(pixels))
        return output.numpy()
