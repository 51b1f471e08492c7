"""MDM's training losses. Shapes are in face units."""

import dataclasses

import tensorflow as tf

from mnemoface_core.flags import setting
from mnemoface_core.layers import distances
from mnemoface_core.schemes import IBUG_68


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
    learn_leans: bool = setting(
        False, "Learn how far to one side each data set's labels lie, and do not follow that."
    )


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
