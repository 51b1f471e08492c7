"""MDM's training losses. Shapes are in face units."""

import dataclasses

import tensorflow as tf

from mnemoface_core.flags import setting
from mnemoface_core.schemes import IBUG_68
from mnemoface_datasets.records import SEEN, UNLABELLED

# Errors, in face sizes, at which a point's confidence and a face's score should be one half.
_POINT_TOLERANCE = 0.05
_FACE_TOLERANCE = 0.11
_COVERED_CONFIDENCE = 0.3


@dataclasses.dataclass(frozen=True)
class LossSettings:
    loss: str = setting(
        "distance",
        "Squared error in px; or distance, over the face's size or the eyes' distance.",
        ["squared", "distance", "interocular"],
    )
    early_step_weight: float = setting(0.4, "The weight of the loss at each step but the last.")
    guess_weight: float = setting(0.0, "The weight of guessed positions for points with no label.")
    convention_offsets: bool = setting(
        True, "Learn how each further data set places its points, and follow the first."
    )


def distances(predicted: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(tf.reduce_sum(tf.square(predicted - truth), -1) + 1e-6)


def shape_loss(
    predicted: tf.Tensor,
    truth: tf.Tensor,
    weights: tf.Tensor,
    settings: LossSettings,
    face_size: float,
) -> tf.Tensor:
    """[batch, steps, points, 2] against [batch, points, 2], with [batch, points] weights."""
    errors = distances(predicted, truth[:, None])
    if settings.loss == "squared":
        errors = tf.square(errors * face_size)
    elif settings.loss == "interocular":
        right, left = IBUG_68.outer_eye_corners
        eyes = distances(truth[:, right], truth[:, left])
        errors /= tf.maximum(eyes, 0.1)[:, None, None]
    steps = [settings.early_step_weight] * (predicted.shape[1] - 1) + [1.0]
    return tf.reduce_sum(tf.reduce_mean(errors * weights[:, None], [0, 2]) * steps)


def quality_losses(
    logits: tf.Tensor, predicted: tf.Tensor, truth: tf.Tensor, visibility: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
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
    return (
        tf.reduce_mean(entropy(score, logits[:, 0])),
        tf.reduce_mean(known * entropy(confidence, logits[:, 1:])),
    )


def coarse_loss(predicted: tf.Tensor, truth: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    """[batch, 5] outputs of the coarse step against the true ones, with [batch] weights."""
    centre = distances(predicted[:, :2], truth[:, :2])
    size = distances(predicted[:, 2:3], truth[:, 2:3])
    roll = distances(predicted[:, 3:], truth[:, 3:])
    return tf.reduce_mean(weights * (centre + 0.5 * size + 0.4 * roll))
