"""Initialisation regeneration: later stages learn from the errors on held-out faces."""

import keras
import numpy as np
import tensorflow as tf

_NEIGHBOURS = 8


class Regeneration:
    """Holds each held-out face's pose, and what each stage but the last left of its error."""

    def __init__(self, faces: int, stages: int, parameters: int) -> None:
        self._poses, self._residuals = self.helpers = [
            keras.Variable("zeros", shape, trainable=False, name=f"regeneration.{name}")
            for name, shape in (
                ("poses", (faces, 4)),
                ("residuals", (stages - 1, faces, parameters)),
            )
        ]

    def record(self, truth: np.ndarray, results: np.ndarray) -> None:
        """From [faces, parameters] and the cascade's [faces, stages, parameters]."""
        self._poses.assign(truth[:, :4] / np.linalg.norm(truth[:, :4], axis=1, keepdims=True))
        self._residuals.assign(truth - results[:, :-1].swapaxes(0, 1))

    def start(self, stage: int, truth: tf.Tensor, last: tf.Tensor, draws: tf.Tensor) -> tf.Tensor:
        """The truth less the residual of a held-out face of similar pose, chosen by `draws`.

        Until residuals have been recorded it is the `last` stage's result.
        """
        likeness = tf.matmul(truth[:, :4], self._poses, transpose_b=True)
        count = min(_NEIGHBOURS, self._poses.shape[0])
        nearest = tf.math.top_k(likeness, count).indices
        chosen = tf.gather(nearest, tf.cast(draws * count, tf.int32), batch_dims=1)
        regenerated = truth - tf.gather(self._residuals[stage - 1], chosen)
        recorded = tf.reduce_any(self._poses != 0)
        return tf.stop_gradient(tf.where(recorded, regenerated, last))
