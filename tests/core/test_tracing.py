import numpy as np
import pytest
import tensorflow as tf

from mnemoface_core import flow, frames, resampling
from mnemoface_core.morphable import rotations
from mnemoface_core.tracing import Traced, as_tensor

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(5, 4)).astype(np.float32)
PHOTO = RANDOM.integers(0, 256, (242, 300, 3), np.uint8)


def traced(function, array, unknown=1):
    """The function's result from a graph that does not know the array's first sizes."""
    spec = tf.TensorSpec([None] * unknown + [*array.shape[unknown:]], array.dtype)
    graph = tf.function(lambda x: as_tensor(function(Traced(x))), [spec], autograph=False)
    return graph(array).numpy()


def countdown(x):
    def step(x, total):
        return x.shape[0] > 1, x[1:], total + x[0].astype(float)

    return flow.repeated(step, x.shape[0] > 0, x, np.zeros(4))[1]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (2 * x + np.arange(4)) // 0.5 % 3,
        lambda x: x[x[:, 0] > 0][:, None, 1:] ** 2,
        lambda x: x[:, (3, 0)].T.reshape(-1)[: x.shape[0]],
        lambda x: x[np.argsort(-x[:, 1], kind="stable")][::2],
        lambda x: np.where(~(x > 0) | (x > 1), 1.5, x).clip(-1, 1).sum(-1, keepdims=True),
        lambda x: frames.from_shapes(x.reshape(-1, 2, 2), ROWS[0].reshape(2, 2)),
        lambda x: frames.compose(frames.from_boxes(x + np.array([0, 0, 9, 9])), np.array([1j, 2])),
        lambda x: rotations.to_euler(rotations.unit_matrix(x)),
        lambda x: flow.revised(x.copy(), x[:, 2] > 0, lambda rows: -x[rows]),
        lambda x: flow.revised(x.copy(), x[:, 2] > 9, lambda rows: -x[rows]),
        lambda x: flow.gathered(lambda i: x[:i] * 2, x.shape[0]),
        countdown,
    ],
)
def test_traced_code_gives_numpys_values_and_types(function):
    expected, found = function(ROWS), traced(function, ROWS)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


def test_what_cannot_be_traced_is_refused():
    with pytest.raises(TypeError, match="no value yet"):
        traced(lambda x: x if x.sum() > 0 else -x, ROWS)
    with pytest.raises(TypeError, match="median"):
        traced(np.median, ROWS)
    with pytest.raises(tf.errors.InvalidArgumentError, match="too few"):
        traced(lambda x: flow.require(x.shape[0] > 5, "too few") or x, ROWS)


@pytest.mark.parametrize(
    "frame", [(150.3 + 99j, 20), (20 + 230j, 70j), (140 + 120j, 200 - 150j), (-900 + 9j, 99)]
)
def test_a_traced_crop_has_the_pixels_of_opencvs(frame):
    view, expected = resampling.View(32, 24), np.empty((32, 32, 3), np.uint8)
    resampling.cut(PHOTO, frame, view, expected)
    placed = Traced(tf.constant(frame, tf.complex128))
    found = traced(lambda image: resampling.cut_traced(image, placed, view), PHOTO, unknown=2)
    assert np.abs(found.astype(int) - expected).max() <= 1


@pytest.mark.parametrize("scale", [1.0, 0.625, 1 / 3, 0.07])
def test_a_traced_image_shrinks_as_an_array_does(scale):
    found = traced(lambda image: resampling.shrink(image, scale), PHOTO, unknown=2)
    assert np.abs(found.astype(int) - resampling.shrink(PHOTO, scale)).max() <= 1
