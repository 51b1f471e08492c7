"""The Muon optimiser."""

from typing import Any

import keras
import tensorflow as tf

_MOMENTUM = 0.9
_SQUARE_MOMENTUM = 0.99
# Jordan et al.'s quintic, which pushes every singular value toward 1 in five rounds.
_QUINTIC = (3.4445, -4.7750, 2.0315)
# Matrices with a shorter side than this are output layers, and take Adam's step.
_MIN_RANK = 12


def orthogonalize(matrices: tf.Tensor) -> tf.Tensor:
    """[..., rows, columns] -> matrices of the same singular vectors and singular values near 1."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return tf.linalg.matrix_transpose(orthogonalize(tf.linalg.matrix_transpose(matrices)))
    a, b, c = _QUINTIC
    x = matrices
    identity = tf.eye(x.shape[-2], dtype=x.dtype)
    for _ in range(5):
        gram = tf.matmul(x, x, transpose_b=True)
        x = tf.matmul(a * identity + b * gram + c * tf.matmul(gram, gram), x)
    return x


class Muon(keras.optimizers.Optimizer):
    """Orthogonalised momentum for kernels, and Adam for the rest, at one learning rate.

    Keras's Muon leaves convolutions and stacks of matrices to Adam; here they are most weights.
    """

    def __init__(self, learning_rate: Any, compute_type: str, **kwargs: Any) -> None:
        super().__init__(learning_rate, **kwargs)
        self.compute_type = compute_type

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._first = [self.add_variable_from_reference(v, "first") for v in variables]
        self._second = {
            v.name: self.add_variable_from_reference(v, "second")
            for v in variables
            if _matrix_shape(v) is None
        }

    def update_step(self, gradient: tf.Tensor, variable: Any, learning_rate: tf.Tensor) -> None:
        index = self._get_variable_index(variable)
        stored = self._trainable_variables[index]
        first = _MOMENTUM * self._first[index] + (1 - _MOMENTUM) * gradient
        self.assign(self._first[index], first)
        if shape := _matrix_shape(stored):
            ahead = tf.reshape(_MOMENTUM * first + (1 - _MOMENTUM) * gradient, shape)
            ahead = tf.math.l2_normalize(ahead, axis=[-2, -1], epsilon=1e-24)
            step = tf.cast(orthogonalize(tf.cast(ahead, self.compute_type)), tf.float32)
            # This gives the step the root mean square of a usual Adam step.
            step = tf.reshape(step, stored.shape) * (learning_rate * 0.2 * max(shape[-2:]) ** 0.5)
        else:
            slot = self._second[stored.name]
            second = _SQUARE_MOMENTUM * slot + (1 - _SQUARE_MOMENTUM) * tf.square(gradient)
            self.assign(slot, second)
            count = tf.cast(self.iterations + 1, tf.float32)
            rate = learning_rate * tf.sqrt(1 - _SQUARE_MOMENTUM**count) / (1 - _MOMENTUM**count)
            step = rate * first / (tf.sqrt(second) + 1e-9)
        self.assign_sub(variable, step)


def is_kernel(variable: keras.Variable) -> bool:
    return str(variable.name).endswith("kernel")


def _matrix_shape(variable: keras.Variable) -> tuple[int, ...] | None:
    shape = tuple(variable.shape)
    if len(shape) == 4:
        shape = (shape[0] * shape[1] * shape[2], shape[3])
    return shape if is_kernel(variable) and min(shape[-2:]) >= _MIN_RANK else None
