"""The costs of [batch, parameters] against the true ones, in face units.

PDC, WPDC and OWPDC measure z-scored parameters. The vertices are a sample of the mesh.
"""

import dataclasses

import numpy as np
import tensorflow as tf

from mnemoface_core.flags import require, setting
from mnemoface_core.layers import distances
from mnemoface_core.morphable import geometry, rotations
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.morphable.geometry import POSE, ShapeSpace
from mnemoface_core.morphable.surface import SurfacePoints

_OWPDC_LAMBDA = 0.17
_ADMM_ROUNDS = 100
_DEPTH_WEIGHT = 0.4
_TURN_WEIGHT = 0.06
_COEFFICIENT_WEIGHT = 0.012


@dataclasses.dataclass(frozen=True)
class CostSettings:
    cost: str = setting(
        "distance",
        "One of the paper's four; or the landmarks' distance, with terms for pose and shape.",
        ["pdc", "vdc", "wpdc", "owpdc", "distance"],
    )
    cost_vertices: int = setting(200, "Vertices that the paper's costs use beside the landmarks.")
    early_stage_weight: float = setting(0.5, "The weight of the cost at each stage but the last.")
    quality_weight: float = setting(1.0, "The weight of the score's and the confidences' losses.")

    def __post_init__(self) -> None:
        require(self.cost_vertices >= 0, self, "cost_vertices", "0 or more")


def cost_space(model: FaceModel, settings: CostSettings) -> ShapeSpace:
    """The landmarks, and for the paper's costs an even sample of the vertices."""
    count = 0 if settings.cost == "distance" else settings.cost_vertices
    sample = np.linspace(0, len(model.vertices.mean) - 1, count).astype(int)
    return model.space(model.landmarks + SurfacePoints.at_vertices(sample))


def cost(
    name: str, predicted: tf.Tensor, truth: tf.Tensor, space: ShapeSpace, deviation: tf.Tensor
) -> tf.Tensor:
    """[batch] costs. `deviation` is the [parameters] by which they are z-scored."""
    errors = (truth - predicted) / deviation
    if name == "vdc":
        return tf.reduce_mean(_squared_distances(predicted, truth, space), -1)
    if name == "distance":
        misses = geometry.project(predicted, space) - geometry.project(truth, space)
        turn = rotations.unit_matrix(predicted[:, :4]) - rotations.unit_matrix(truth[:, :4])
        return (
            tf.reduce_mean(distances(misses * [1, 1, _DEPTH_WEIGHT], 0.0), -1)
            + _TURN_WEIGHT * distances(tf.reshape(turn, [-1, 9]), 0.0)
            + _COEFFICIENT_WEIGHT * tf.reduce_mean(tf.square(errors[:, POSE:]), -1)
        )
    weights, fixed = 1.0, tf.stop_gradient(predicted)
    if name == "wpdc":
        weights = wpdc_weights(fixed, truth, space)
    elif name == "owpdc":
        weights = owpdc_weights(fixed, truth, space, deviation)
    return tf.reduce_sum(weights * tf.square(errors), -1)


def wpdc_weights(predicted: tf.Tensor, truth: tf.Tensor, space: ShapeSpace) -> tf.Tensor:
    """How far the projection moves when one parameter alone is wrong, over the farthest."""
    shapes = space.shape(truth[:, POSE:])
    # The projection is linear in all but the quaternion, in which it is quadratic.
    slopes = geometry.jacobian(truth, shapes, space.basis)[:, 4:]
    linear = tf.norm(slopes, axis=[-2, -1]) * tf.abs(truth - predicted)[:, 4:]
    wrong = tf.where(tf.eye(4, dtype=tf.bool), predicted[:, None, :4], truth[:, None, :4])
    moves = geometry.turn(wrong, shapes[:, None]) - geometry.turn(truth, shapes)[:, None]
    weights = tf.concat([tf.norm(moves[..., :2], axis=[-2, -1]), linear], -1)
    return tf.math.divide_no_nan(weights, tf.reduce_max(weights, -1, keepdims=True))


def owpdc_weights(
    predicted: tf.Tensor, truth: tf.Tensor, space: ShapeSpace, deviation: tf.Tensor
) -> tf.Tensor:
    """The share of each error, from 0 to 1, that is best corrected if corrections have a price."""
    errors = (truth - predicted) / deviation
    slopes = geometry.jacobian(truth, space.shape(truth[:, POSE:]), space.basis)
    slopes = tf.reshape(slopes, [-1, errors.shape[1], 2 * len(space.mean)]) * deviation[:, None]
    gram = tf.matmul(slopes, slopes, transpose_b=True)
    price = _OWPDC_LAMBDA * tf.reduce_sum(_squared_distances(predicted, truth, space), -1) + 1e-6
    hessian = gram + price[:, None, None] * tf.eye(errors.shape[1])
    steps = _bounded_minimum(
        hessian, tf.linalg.matvec(gram, errors), tf.minimum(errors, 0), tf.maximum(errors, 0)
    )
    return tf.math.divide_no_nan(steps, errors)


def _squared_distances(predicted: tf.Tensor, truth: tf.Tensor, space: ShapeSpace) -> tf.Tensor:
    misses = geometry.project(predicted, space) - geometry.project(truth, space)
    return tf.reduce_sum(tf.square(misses[..., :2]), -1)


def _bounded_minimum(
    hessian: tf.Tensor, pull: tf.Tensor, low: tf.Tensor, high: tf.Tensor
) -> tf.Tensor:
    """The u between the bounds that minimises u'Hu - 2 pull'u, by ADMM."""
    stiffness = 0.5 * tf.linalg.diag_part(hessian)
    inverse = tf.linalg.inv(hessian + tf.linalg.diag(stiffness))
    bounded, excess = tf.zeros_like(pull), tf.zeros_like(pull)
    for _ in range(_ADMM_ROUNDS):
        free = tf.linalg.matvec(inverse, pull + stiffness * (bounded - excess))
        free = 1.6 * free - 0.6 * bounded + excess
        bounded = tf.clip_by_value(free, low, high)
        excess = free - bounded
    return bounded
