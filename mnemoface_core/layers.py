"""The Keras layers that the networks are built of."""

import functools

import keras
import tensorflow as tf

from mnemoface_core import replicas
from mnemoface_core.graphs import value
from mnemoface_ops import fused

_MOMENTUM = 0.98
_EPSILON = 1e-3


class Block(keras.layers.Layer):
    """A layer whose weights exist from the start, and whose name prefixes theirs.

    It computes in the type of its input, and keeps float32 weights.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name=name, dtype="float32", autocast=False)
        self.built = True
        self.supports_jit = False  # Keras turns XLA on by itself on a GPU, and custom ops fail.

    def weight(
        self, name: str, shape: tuple[int, ...], start: float = 0.0, trainable: bool = True
    ) -> keras.Variable:
        """A weight that starts at a constant."""
        initializer = keras.initializers.Constant(start)
        return self.add_weight(shape, initializer, trainable=trainable, name=f"{self.name}.{name}")

    def kernel_weight(self, shape: tuple[int, ...], fan_in: int, gain: float) -> keras.Variable:
        """A random weight that scales the size of its input by about `gain`."""
        initializer = keras.initializers.RandomNormal(stddev=gain / fan_in**0.5)
        return self.add_weight(shape, initializer, name=f"{self.name}.kernel")


class Dense(Block):
    """[batch, inputs] -> [batch, outputs], with an optional ReLU."""

    def __init__(
        self, name: str, inputs: int, outputs: int, gain: float = 1.0, relu: bool = False
    ) -> None:
        super().__init__(name)
        self.relu = relu
        self.kernel = self.kernel_weight((inputs, outputs), inputs, gain)
        self.bias = self.weight("bias", (outputs,))

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return fused.dense(x, value(self.kernel, x.dtype), value(self.bias, x.dtype), self.relu)


class Conv(Block):
    """A padded convolution, batch normalisation, an optional added map, and an optional ReLU.

    `in_bytes` is `fused.conv`'s.
    """

    def __init__(
        self,
        name: str,
        inputs: int,
        outputs: int,
        size: int,
        stride: int = 1,
        relu: bool = True,
        in_bytes: bool = False,
    ) -> None:
        super().__init__(name)
        self.in_bytes = in_bytes
        self.stride = stride
        self.relu = relu
        self.kernel = self.kernel_weight((size, size, inputs, outputs), size * size * inputs, 1.0)
        self.scale = self.weight("scale", (outputs,), 1.0)
        self.bias = self.weight("bias", (outputs,))
        self.mean = self.weight("mean", (outputs,), trainable=False)
        self.variance = self.weight("variance", (outputs,), 1.0, trainable=False)

    def call(
        self,
        x: tf.Tensor,
        add: tf.Tensor | None = None,
        coarser: bool = False,
        training: bool = False,
    ) -> tf.Tensor:
        """`add` has the output's shape or, if `coarser`, half its rows and columns."""
        if not training:
            scale = value(self.scale) * (value(self.variance) + _EPSILON) ** -0.5
            kernel, bias = value(self.kernel) * scale, value(self.bias) - value(self.mean) * scale
            return fused.conv(x, kernel, bias, self.stride, self.relu, add, coarser, self.in_bytes)
        x = tf.nn.conv2d(x, value(self.kernel, x.dtype), self.stride, "SAME")
        x, mean, variance = _normalized(x, value(self.scale), value(self.bias))
        self.mean.assign_add((1 - _MOMENTUM) * (mean - self.mean))
        self.variance.assign_add((1 - _MOMENTUM) * (variance - self.variance))
        x = fused.add_map(x, add, coarser)
        return tf.nn.relu(x) if self.relu else x


# For a layer that reads a ReLU's output, and whose result bears a little noise.
ByteConv = functools.partial(Conv, in_bytes=True)


def _normalized(x: tf.Tensor, scale: tf.Tensor, bias: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """Batch normalisation over all replicas, with the batch's mean and unbiased variance."""
    if replicas.count() == 1:
        return tf.compat.v1.nn.fused_batch_norm(x, scale, bias, epsilon=_EPSILON)
    wide = tf.cast(x, tf.float32)
    count = tf.cast(tf.size(x) // x.shape[-1] * replicas.count(), tf.float32)
    sums = tf.stack([tf.reduce_sum(power, [0, 1, 2]) for power in (wide, tf.square(wide))])
    mean, square = tf.unstack(replicas.total(sums) / count)
    variance = tf.maximum(square - tf.square(mean), 0.0)
    wide = tf.nn.batch_normalization(wide, mean, variance, bias, scale, _EPSILON)
    return tf.cast(wide, x.dtype), mean, variance * count / (count - 1)


def distances(predicted: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(tf.reduce_sum(tf.square(predicted - truth), -1) + 1e-6)
