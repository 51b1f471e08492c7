"""Traces networks into graphs for inference, with their weights as constants."""

import contextvars
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import config_pb2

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
        self._function = freeze(lambda x: function(x), tf.TensorSpec(shape, tf.uint8), shared=True)
        # Calling a function takes longer than a small network runs. A session's callable, run on
        # the caller's thread, does not. The fused ops are the CPU's, and a GPU is not ours to take.
        graph = self._function.graph
        config = config_pb2.ConfigProto(
            device_count={"GPU": 0},
            inter_op_parallelism_threads=-1,
            intra_op_parallelism_threads=tf.config.threading.get_intra_op_parallelism_threads(),
        )
        ends = config_pb2.CallableOptions(
            feed=[graph.inputs[0].name], fetch=[graph.outputs[0].name]
        )
        session = tf.compat.v1.Session(graph=graph, config=config)
        self._run = session._make_callable_from_options(ends)
        weakref.finalize(self, session.close)  # Or the callable complains as Python exits.

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        if isinstance(pixels, Traced):
            return as_array(self._function(pixels.tensor))
        return self._run(pixels)[0]
