import numpy as np
import pytest
import tensorflow as tf

from mdm_tf import losses, train
from mdm_tf.model import Mdm
from mdm_tf.settings import MdmSettings
from mnemoface_core.flags import parse_flags
from mnemoface_core.graphs import freeze
from small_data import SHAPE


def configured(name, *flags):
    arguments = [f"--config={name}", "--data_dir=.", "--train_dir=x", *flags]
    return parse_flags(arguments, "", train.GROUPS, train.CONFIGS)


def test_paper_flags_build_the_published_network():
    settings, _, _, loss, training, _ = configured("paper")
    shapes = {w.name: tuple(w.shape) for w in Mdm(settings).descent.weights if "kernel" in w.name}
    assert shapes == {
        "descent.conv1.kernel": (3, 3, 3, 32),
        "descent.conv2.kernel": (3, 3, 32, 32),
        "descent.recurrent.kernel": (68 * 4 * 4 * 64 + 512, 512),
        "descent.head.kernel": (512, 136),
    }
    assert (settings.steps, settings.patch_size, settings.coarse_step) == (4, 24, False)
    assert (loss.loss, loss.early_step_weight, training.optimizer) == ("squared", 0, "adam")


def test_the_authors_variant_is_a_few_flags_away():
    settings = configured("paper", "--patch_size=30", "--skip_from=second", "--hidden_units=8")[0]
    descent = Mdm(settings)(tf.zeros([1, 224, 224, 3]))
    assert descent.shapes.shape == (1, 4, 68, 2)


def test_the_steps_share_their_weights():
    few, many = (Mdm(MdmSettings(steps=steps)).count_params() for steps in (3, 6))
    assert many - few == 3 * 256  # Each step's number enters as a bias.


@pytest.mark.parametrize("source", ["maps", "picture"])
def test_the_last_shape_trains_every_weight_and_a_frozen_graph_equals_keras(source):
    model = Mdm(MdmSettings(patches_from=source, patch_size=10, hidden_units=24, coarse_step=False))
    model.mean_shape.assign(SHAPE)
    crops = tf.constant(np.random.default_rng(0).integers(0, 256, (3, 96, 96, 3), np.uint8))
    with tf.GradientTape() as tape:
        loss = tf.square(model(crops, training=True).shapes[:, -1])
    weights = model.descent.trainable_weights
    for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
        assert np.any(gradient), weight.name
    frozen = freeze(lambda x: model(x).shapes, tf.TensorSpec([None, 96, 96, 3], tf.uint8))
    np.testing.assert_allclose(frozen(crops), model(crops).shapes, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "expected"), [("distance", 0.05), ("squared", 25.0), ("interocular", 0.05 / 0.6)]
)
def test_known_losses_and_unlabelled_points_cost_nothing(name, expected):
    truth = tf.constant(SHAPE[None], tf.float32)
    predicted = (SHAPE + np.array([0.03, 0.04])).astype(np.float32)
    predicted[:17] = 99
    weights = tf.constant([[0.0] * 17 + [68 / 51] * 51])
    settings = losses.LossSettings(loss=name, early_step_weight=0.5)
    loss = losses.shape_loss(tf.stack([predicted] * 2)[None], truth, weights, settings, 100.0)
    assert float(loss) == pytest.approx(1.5 * expected, rel=1e-3)


@pytest.mark.parametrize(
    ("flag", "message"),
    [("--steps=0", "--steps must be"), ("--stesp=1", "stesp"), ("--loss=l7", "one of")],
)
def test_a_wrong_flag_is_named(flag, message):
    with pytest.raises(ValueError, match=message):
        configured("default", flag)
