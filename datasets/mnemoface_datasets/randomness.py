"""Random numbers that depend on a seed and a step alone, so runs resume exactly."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf


class Random:
    """Draws from the stream of one step. Each call takes the next part of that stream."""

    def __init__(self, seed: int, step: tf.Tensor) -> None:
        self._seed = seed
        self._step = tf.cast(step, tf.int64)
        self._draws = 0

    def _key(self) -> tf.Tensor:
        self._draws += 1
        return tf.stack([tf.constant(self._seed * 4096 + self._draws, tf.int64), self._step])

    def uniform(self, shape: Sequence[int], low: Any = 0.0, high: Any = 1.0) -> tf.Tensor:
        return low + (high - low) * tf.random.stateless_uniform(shape, self._key(), alg="philox")

    def log_uniform(self, shape: Sequence[int], low: Any, high: Any) -> tf.Tensor:
        return low * (high / low) ** self.uniform(shape)

    def normal(self, shape: Sequence[int], deviation: Any = 1.0) -> tf.Tensor:
        return deviation * tf.random.stateless_normal(shape, self._key(), alg="philox")

    def chance(self, shape: Sequence[int], probability: float) -> tf.Tensor:
        return self.uniform(shape) < probability

    def integers(self, shape: Sequence[int], end: int) -> tf.Tensor:
        return tf.random.stateless_uniform(shape, self._key(), 0, end, tf.int32, alg="philox")


def seeded_batches(make: Callable[[Random], Any], seed: int, first_step: int) -> tf.data.Dataset:
    """An endless data set whose element for each step is `make` of that step's randomness."""
    steps = tf.data.Dataset.counter(first_step)
    batches = steps.map(lambda step: make(Random(seed, step)), num_parallel_calls=1)
    return batches.prefetch(2)
