"""How well a fit went: its score and its points' confidences, and their losses."""

import tensorflow as tf

from mnemoface_core.layers import Block, Dense, distances
from mnemoface_core.schemes import SEEN, UNLABELLED

# Errors, in face sizes, at which a point's confidence and a face's score should be one half.
_POINT_TOLERANCE = 0.05
_FACE_TOLERANCE = 0.11
_COVERED_CONFIDENCE = 0.3
_SCORE_WEIGHT = 0.02
_CONFIDENCE_WEIGHT = 0.03


class Quality(Block):
    """Reads the logits of the score and the confidences from the last step."""

    def __init__(self, inputs: int, points: int) -> None:
        super().__init__("quality")
        self.hidden = Dense("quality.hidden", inputs, 96, relu=True)
        self.head = Dense("quality.head", 96, 1 + points, gain=0.1)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return self.head(tf.cast(self.hidden(x), tf.float32))


def quality_losses(
    logits: tf.Tensor, predicted: tf.Tensor, truth: tf.Tensor, visibility: tf.Tensor
) -> dict[str, tf.Tensor]:
    """The losses of the score and of the confidences. A crop with no labelled point is no face."""
    errors = tf.stop_gradient(distances(predicted, truth))
    labelled = tf.cast(visibility != UNLABELLED, tf.float32)
    is_face = tf.reduce_max(labelled, 1)
    mean_error = tf.math.divide_no_nan(
        tf.reduce_sum(errors * labelled, 1), tf.reduce_sum(labelled, 1)
    )
    score = is_face * 0.5 ** ((mean_error / _FACE_TOLERANCE) ** 4)
    seen = tf.where(visibility == SEEN, 1.0, _COVERED_CONFIDENCE)
    confidence = is_face[:, None] * seen * 0.5 ** ((errors / _POINT_TOLERANCE) ** 2)
    # A nearly complete face lacks just the points that the head hides. In a sparse scheme a
    # missing label says nothing.
    telling = tf.cast((tf.reduce_mean(labelled, 1) > 0.4) | (is_face == 0), tf.float32)
    known = tf.maximum(labelled, telling[:, None])
    entropy = tf.nn.sigmoid_cross_entropy_with_logits
    return {
        "score": _SCORE_WEIGHT * tf.reduce_mean(entropy(score, logits[:, 0])),
        "confidence": _CONFIDENCE_WEIGHT
        * tf.reduce_mean(known * entropy(confidence, logits[:, 1:])),
    }
