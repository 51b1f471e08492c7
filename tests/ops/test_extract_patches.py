import keras
import numpy as np
import pytest
import tensorflow as tf

from mnemoface_ops import ExtractPatches, extract_patches, stock_ops


def random_inputs(channels, dtype=np.float32, points=9):
    random = np.random.default_rng(channels)
    images = random.integers(0, 256, (3, 17, 23, channels)).astype(dtype)
    return images, random.uniform(-6, 28, (3, points, 2)).astype(np.float32)


def test_a_whole_centre_gives_the_pixels_around_it(either):
    image = np.arange(35, dtype=np.uint8).reshape(1, 5, 7, 1)
    patch = extract_patches(image, [[[4, 2]]], 3)
    np.testing.assert_array_equal(patch[0, 0], image[0, 1:4, 3:6])


def test_samples_of_a_ramp_are_their_own_positions(either):
    ramp = np.stack(np.mgrid[:20, :30][::-1], -1)[None].astype(np.float32)
    patch = extract_patches(ramp, [[[10.25, 7.5]]], 2, spacing=3.0)[0, 0]
    np.testing.assert_allclose(patch, [[[8.75, 6], [11.75, 6]], [[8.75, 9], [11.75, 9]]])


def test_the_image_fades_to_zero_over_one_pixel(either):
    centres = [[[-0.25, 1], [-1, 1], [3.5, 3.5], [40, 1]]]
    samples = extract_patches(np.ones((1, 4, 4, 1), np.float32), centres, 1)
    np.testing.assert_allclose(np.ravel(samples), [0.75, 0, 0.25, 0])


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 3e38, -3e38, 2.0**31, 2.0**63])
def test_wild_positions_give_zeros_and_no_gradient(either, wild):
    images, centres = tf.ones([1, 8, 8, 3]), tf.constant([[[wild, 3.0], [3.0, wild]]])
    with tf.GradientTape() as tape:
        tape.watch([images, centres])
        patches = extract_patches(images, centres, 4)
    assert not np.any(patches)
    for gradient in tape.gradient(patches, [images, centres]):
        assert not np.any(tf.convert_to_tensor(gradient))
    assert not np.any(extract_patches(images, [[[3.0, 3.0]]], 4, spacing=wild))


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 16, 21])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(("size", "spacing"), [(1, 1.0), (4, 1.0), (7, 0.6), (24, 1.0), (5, -2.5)])
def test_the_compiled_op_equals_the_stock_one(channels, dtype, size, spacing):
    images, centres = random_inputs(channels, dtype)
    compiled = extract_patches(images, centres, size, spacing)
    with stock_ops():
        stock = extract_patches(images, centres, size, spacing)
    np.testing.assert_allclose(compiled, stock, atol=2e-3)


def gradients(images, centres, size, spacing):
    images, centres = tf.constant(images), tf.constant(centres)
    sources = [centres, images] if images.dtype.is_floating else [centres]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        patches = extract_patches(images, centres, size, spacing)
        loss = patches * tf.random.stateless_normal(patches.shape, [1, 2])
    return [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, sources)]


@pytest.mark.parametrize("channels", [1, 3, 16])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("spacing", [1.0, 1.7])
def test_the_compiled_gradients_equal_automatic_ones(channels, dtype, spacing):
    inputs = (*random_inputs(channels, dtype), 5, spacing)
    compiled = gradients(*inputs)
    with stock_ops():
        for ours, theirs in zip(compiled, gradients(*inputs), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max())


def test_gradients_agree_with_finite_differences(either):
    images = tf.random.stateless_uniform([1, 6, 7, 2], [3, 4])
    centres = tf.constant([[[2.3, 3.4], [-0.4, 5.3]]])
    exact, numeric = tf.test.compute_gradient(
        lambda i, c: extract_patches(i, c, 3), [images, centres], delta=0.05
    )
    for ours, theirs in zip(exact, numeric, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_a_job_large_enough_for_threads_is_right_and_repeatable():
    inputs = (*random_inputs(16, points=2000), 6, 1.0)
    compiled = [extract_patches(*inputs), *gradients(*inputs)]
    for first, second in zip(compiled[1:], gradients(*inputs), strict=True):
        np.testing.assert_array_equal(first, second)
    with stock_ops():
        np.testing.assert_allclose(compiled[0], extract_patches(*inputs), atol=2e-3)


@pytest.mark.parametrize(("batch", "points"), [(0, 3), (2, 0)])
def test_empty_inputs_give_empty_patches(either, batch, points):
    patches = extract_patches(tf.zeros([batch, 4, 4, 3]), tf.zeros([batch, points, 2]), 2)
    assert patches.shape == (batch, points, 2, 2, 3)


@pytest.mark.parametrize(
    ("images", "centres"),
    [([4, 4, 3], [1, 2, 2]), ([1, 4, 4, 3], [2, 2]), ([1, 4, 4, 3], [1, 2, 3]),
     ([2, 4, 4, 3], [1, 2, 2]), ([1, 0, 4, 3], [1, 2, 2])],
)  # fmt: skip
def test_bad_shapes_are_errors(either, images, centres):
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError)):
        extract_patches(tf.zeros(images), tf.zeros(centres), 2)


def test_bad_sizes_and_types_are_named():
    with pytest.raises(ValueError, match="size must be 1 to 4096, not 0"):
        extract_patches(tf.zeros([1, 4, 4, 3]), tf.zeros([1, 1, 2]), 0)
    with pytest.raises(TypeError, match="not int32"):
        extract_patches(tf.zeros([1, 4, 4, 3], tf.int32), tf.zeros([1, 1, 2]), 2)


def test_shapes_are_known_while_tracing(either):
    trace = tf.function(lambda i, c: extract_patches(i, c, 5)).get_concrete_function
    images = tf.TensorSpec([None, None, None, 3], tf.uint8)
    assert trace(images, tf.TensorSpec([None, 68, 2])).output_shapes == [None, 68, 5, 5, 3]
    with pytest.raises(ValueError, match="centres"):
        trace(images, tf.TensorSpec([None, 68, 3]))


def test_the_layer_survives_saving(tmp_path):
    inputs = [keras.Input((17, 23, 3)), keras.Input((9, 2))]
    keras.Model(inputs, ExtractPatches(4, spacing=2.0)(*inputs)).save(tmp_path / "model.keras")
    model = keras.saving.load_model(tmp_path / "model.keras")
    images, centres = random_inputs(3)
    assert model.output_shape == (None, 9, 4, 4, 3)
    np.testing.assert_array_equal(model([images, centres]), extract_patches(images, centres, 4, 2))
