"""Smooth random bends of a crop, which make new faces of the few that are labelled."""

import tensorflow as tf

from mnemoface_datasets.randomness import Random

_NODES = (-0.6, -0.3, 0.0, 0.3, 0.6)  # On each axis, in face units.
_REACH = 0.2


def _influence(positions: tf.Tensor) -> tf.Tensor:
    """[...] on one axis -> [..., nodes]."""
    return tf.exp(-0.5 * tf.square((positions[..., None] - _NODES) / _REACH))


class Bends:
    """A bent crop shows at p what the straight one shows at p + shift(p)."""

    def __init__(self, rng: Random, count: int, deviation: float) -> None:
        strengths = rng.uniform([count, 1, 1, 1], 0.0, 2 * deviation)
        self._weights = rng.normal([count, len(_NODES), len(_NODES), 2], strengths)

    def shifts(self, axis: tf.Tensor) -> tf.Tensor:
        """[count, rows, columns, 2] on the square grid of these positions."""
        influence = _influence(axis)
        rows = tf.einsum("xj,bijc->bixc", influence, self._weights)
        return tf.einsum("yi,bixc->byxc", influence, rows)

    def follow(self, points: tf.Tensor) -> tf.Tensor:
        """Where [count, points, 2] of the straight crops lie in the bent ones."""
        bent = points
        for _ in range(6):
            across, down = _influence(bent[..., 0]), _influence(bent[..., 1])
            rows = tf.einsum("bpi,bijc->bpjc", down, self._weights)
            bent = points - tf.reduce_sum(across[..., None] * rows, 2)
        return bent
