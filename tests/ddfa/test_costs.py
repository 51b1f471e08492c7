import numpy as np
import pytest
import scipy.optimize
import tensorflow as tf

from ddfa_tf import costs
from ddfa_tf.regeneration import Regeneration
from helpers import random_parameters
from mnemoface_core.morphable import geometry

NAMES = ["pdc", "vdc", "wpdc", "owpdc", "distance"]


@pytest.fixture(scope="module")
def case(face_model):
    truth = random_parameters(face_model, [(10, 5, 0), (-60, 10, 20), (30, 0, 0)])
    deviation = np.concatenate([np.full(6, 0.1), face_model.deviations]).astype(np.float32)
    noise = np.random.default_rng(1).normal(size=truth.shape) * [[0.6], [0.3], [0.05]]
    space = costs.cost_space(face_model, costs.CostSettings("vdc", cost_vertices=50))
    return (truth + noise * deviation).astype(np.float32), truth, space, deviation


def flat(parameters, space):
    return geometry.project(parameters.astype(float), space)[..., :2].reshape(
        *parameters.shape[:-1], -1
    )


def test_pdc_and_vdc_of_a_shift(case):
    _, truth, space, deviation = case
    shifted = truth + np.eye(1, truth.shape[1], 4, np.float32) * 0.3
    for name, expected in (("pdc", 9), ("vdc", 0.09)):
        found = costs.cost(name, tf.constant(shifted), tf.constant(truth), space, deviation)
        np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_wpdc_weights_follow_their_definition(case):
    predicted, truth, space, _ = case
    one_wrong = np.where(np.eye(truth.shape[1], dtype=bool), predicted[:, None], truth[:, None])
    expected = np.linalg.norm(flat(one_wrong, space) - flat(truth, space)[:, None], axis=-1)
    found = costs.wpdc_weights(tf.constant(predicted), tf.constant(truth), space)
    np.testing.assert_allclose(found, expected / expected.max(1, keepdims=True), atol=1e-4)


def test_owpdc_weights_are_those_of_scipys_bounded_solver(case):
    predicted, truth, space, deviation = case
    found = costs.owpdc_weights(tf.constant(predicted), tf.constant(truth), space, deviation)
    for weights, guess, true in zip(found.numpy(), predicted, truth.astype(float), strict=True):
        errors, nudges = true - guess, 1e-4 * np.eye(len(true))
        moves = (flat(true + nudges, space) - flat(true - nudges, space)).T / 2e-4 * errors
        price = 0.17 * np.square(flat(guess, space) - flat(true, space)).sum()
        system = np.vstack([moves, np.diag(np.sqrt(price) * errors / deviation)])
        target = np.concatenate([moves.sum(1), 0 * errors])
        best = scipy.optimize.lsq_linear(system, target, (0, 1), method="bvls").x
        np.testing.assert_allclose(weights, best, atol=0.01)


@pytest.mark.parametrize("name", NAMES)
def test_a_cost_vanishes_at_the_truth_and_its_gradient_points_there(case, name):
    predicted, truth, space, deviation = case
    variable, truth = tf.Variable(predicted), tf.constant(truth)
    with tf.GradientTape() as tape:
        cost = costs.cost(name, tf.convert_to_tensor(variable), truth, space, deviation)
    assert (np.sum(tape.gradient(cost, variable) * (predicted - truth), 1) > 0).all()
    np.testing.assert_allclose(costs.cost(name, truth, truth, space, deviation), 0, atol=2e-3)


def test_regeneration_takes_the_residual_of_a_face_of_similar_pose(face_model):
    held_out = random_parameters(face_model, [(-60, 0, 0)] * 8 + [(60, 0, 0)] * 8)
    results = np.stack([held_out] * 2, 1)
    results[:8, 0, 4] += 0.25
    regeneration = Regeneration(16, 2, held_out.shape[1])
    truth = tf.constant(random_parameters(face_model, [(-50, 0, 0), (70, 0, 0)], seed=3))
    draws = tf.constant([0.99, 0.3])
    np.testing.assert_array_equal(regeneration.start(1, truth, 2 * truth, draws), 2 * truth)
    regeneration.record(held_out, results)
    change = regeneration.start(1, truth, 2 * truth, draws) - truth
    np.testing.assert_allclose(change, np.outer([0.25, 0], np.eye(1, truth.shape[1], 4)), atol=1e-6)
