import numpy as np
import pytest
import tensorflow as tf

from mnemoface_ops import fused, stock_ops
from mnemoface_ops.library import compiled_ops


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def assert_equals_stock(function, *arguments):
    compiled = function(*arguments)
    with stock_ops():
        stock = function(*arguments)
    np.testing.assert_allclose(compiled, stock, atol=3e-3 * np.abs(stock).max(initial=0))


@pytest.mark.parametrize(("size", "stride"), [(1, 1), (3, 1), (3, 2), (4, 2)])
@pytest.mark.parametrize(("inputs", "outputs"), [(3, 16), (16, 5), (20, 48), (8, 80)])
@pytest.mark.parametrize("sides", [(1, 1), (7, 9), (12, 34)])
def test_conv(size, stride, inputs, outputs, sides):
    images, kernel = tf.constant(normal(3, *sides, inputs)), normal(size, size, inputs, outputs)
    assert_equals_stock(fused.conv, images, kernel, normal(outputs), stride, size == 3)


@pytest.mark.parametrize("coarser", [False, True])
def test_conv_with_an_added_map(coarser):
    images, kernel = tf.constant(normal(2, 6, 10, 8)), normal(3, 3, 8, 32)
    add = tf.constant(normal(2, 3, 5, 32) if coarser else normal(2, 6, 10, 32))
    assert_equals_stock(fused.conv, images, kernel, normal(32), 1, True, add, coarser)


@pytest.mark.parametrize("batch", [0, 1, 33])
def test_dense(batch):
    assert_equals_stock(fused.dense, tf.constant(normal(batch, 50)), normal(50, 69), normal(69))


@pytest.mark.parametrize("size", [1, 3])
def test_the_largest_sums_do_not_overflow(size):
    kernel = np.ones((size, size, 200, 16), np.float32)
    assert_equals_stock(fused.conv, tf.fill([1, 5, 6, 200], -7e4), kernel, normal(16))


def test_a_dense_row_does_not_depend_on_the_others():
    rows = normal(9, 400) * np.logspace(-3, 3, 9, dtype=np.float32)[:, None]
    together = fused.dense(tf.constant(rows), normal(400, 32), normal(32))
    alone = fused.dense(tf.constant(rows[:1]), normal(400, 32), normal(32))
    np.testing.assert_array_equal(together[:1], alone)


@pytest.mark.parametrize(("batch", "channels", "outputs"), [(1, 16, 16), (19, 16, 24), (4, 3, 8)])
def test_project_patches(batch, channels, outputs):
    centres = 5 + 5 * normal(batch, 7, 2)
    centres[0, 0] = np.nan
    maps, kernel = tf.constant(normal(batch, 12, 11, channels)), normal(7, 16 * channels, outputs)
    assert_equals_stock(fused.project_patches, maps, centres, 4, kernel, normal(7, outputs))


@pytest.mark.parametrize("shape", [(3, 5, 7, 3), (2, 200, 200, 3)])
def test_standardize(shape):
    crops = np.random.default_rng(0).integers(100, 256, shape, np.uint8)
    crops[0] = 255
    assert_equals_stock(fused.standardize, tf.constant(crops))


def test_kernels_refuse_weights_of_the_wrong_shape():
    ops, images = compiled_ops(), tf.zeros([1, 4, 4, 8])
    with pytest.raises(tf.errors.InvalidArgumentError, match="must have shape"):
        ops.mnemoface_fused_conv(
            images,
            tf.zeros([1, 3, 3, 7, 16]),
            tf.zeros(16),
            np.zeros((0, 0, 16), np.int32),
            [],
            [],
            1,
            False,
            False,
        )
    with pytest.raises(tf.errors.InvalidArgumentError, match="must have shape"):
        ops.mnemoface_project_patches(
            images, tf.zeros([1, 3, 2]), tf.zeros([2, 1, 4, 4, 8, 16]), tf.zeros([2, 16]), [], []
        )


@pytest.mark.parametrize(("size", "stride"), [(1, 1), (3, 1), (3, 2)])
@pytest.mark.parametrize(("inputs", "outputs"), [(16, 32), (20, 5), (48, 48), (7, 16)])
@pytest.mark.parametrize("sides", [(1, 1), (7, 9), (70, 90)])
def test_conv_in_bytes(size, stride, inputs, outputs, sides):
    images, kernel = tf.nn.relu(normal(3, *sides, inputs)), normal(size, size, inputs, outputs)
    exact = tf.nn.conv2d(images, kernel, stride, "SAME") + normal(outputs)
    rounded = fused.conv(images, kernel, normal(outputs), stride, in_bytes=True)
    assert np.linalg.norm(rounded - exact) < 0.015 * np.linalg.norm(exact)


def test_bytes_do_not_overflow_and_an_image_does_not_depend_on_the_others():
    images = np.ones((3, 5, 6, 200), np.float32) * np.float32([1e-3, 0, 7e4])[:, None, None, None]
    kernel, bias = -np.ones((3, 3, 200, 16), np.float32), np.zeros(16, np.float32)
    rounded = fused.conv(tf.constant(images), kernel, bias, in_bytes=True)
    np.testing.assert_allclose(rounded, tf.nn.conv2d(images, kernel, 1, "SAME"), rtol=1e-4)


def test_rounded_weights_keep_their_response_to_a_flat_map():
    kernel = normal(3, 3, 16, 16)
    flat = fused.conv(tf.ones([1, 3, 3, 16]), kernel, 0 * normal(16), in_bytes=True)[0, 1, 1]
    step = np.abs(kernel).max() / 126
    np.testing.assert_allclose(flat, kernel.sum((0, 1, 2)), atol=3 * step)
