import keras
import numpy as np
import pytest
import scipy.spatial
import tensorflow as tf

from mnemoface_ops import Rasterize, interpolate, rasterize, stock_ops

CORNER = np.array([[0, 0, 0], [4, 0, 8], [0, 4, 4]], np.float32)


def soup(batch=3, side=40):
    random = np.random.default_rng(1)
    vertices = random.uniform(-10, side + 10, (batch, 90, 3)).astype(np.float32)
    return vertices, random.integers(0, 90, (60, 3))


@pytest.mark.parametrize("order", [[0, 1, 2], [0, 2, 1]])
def test_one_triangle_from_either_side(either, order):
    raster = rasterize(CORNER[None], [order], 6, 7)
    y, x = np.mgrid[:6, :7]
    np.testing.assert_array_equal(raster.triangle[0], np.where(x + y <= 4, 0, -1))
    np.testing.assert_array_equal(raster.depth[0], np.where(x + y <= 4, 2 * x + y, -np.inf))
    np.testing.assert_array_equal(raster.weights[0, 2, 1], np.array([0.25, 0.25, 0.5])[order])
    positions = interpolate(raster, [order], CORNER[:, :2])[0]
    np.testing.assert_array_equal(positions, np.dstack([x, y]) * (x + y <= 4)[..., None])


def test_the_nearest_wins_and_the_first_of_equals(either):
    vertices = np.concatenate([CORNER * [1, 1, 0] + [0, 0, z] for z in (0.1, 0.7, 0.7, 0.3)])
    raster = rasterize(vertices[None], np.arange(12).reshape(4, 3), 5, 5)
    assert set(np.unique(raster.triangle)) == {-1, 1}


@pytest.mark.parametrize("on_pixels", [False, True])
def test_a_sheet_has_no_cracks(either, on_pixels):
    points = np.random.default_rng(0).uniform(0, 63, (900, 2))
    points = np.concatenate([points, [[0, 0], [63, 0], [0, 63], [63, 63]]])
    points = points.round() if on_pixels else points
    triangles = scipy.spatial.Delaunay(points).simplices
    raster = rasterize(np.pad(points, [(0, 0), (0, 1)])[None], triangles, 64, 64)
    assert np.min(raster.triangle) >= 0


@pytest.mark.parametrize(
    "third", [[2, 0, 0], [np.nan, 4, 0], [0, 4, np.nan], [0, 4, np.inf], [0, 3e38, 0], [0, -9, 0]]
)
def test_flat_wild_and_off_screen_triangles_draw_nothing(either, third):
    vertices = np.array([[*CORNER[:2], third]], np.float32) - [0, 0.5 * (third[1] < 0), 0]
    raster = rasterize(vertices, [[0, 1, 2], [0, 0, 1]], 5, 5)
    assert np.max(raster.triangle) == -1
    assert not np.any(raster.weights)


def test_a_vast_triangle_covers_the_picture(either):
    raster = rasterize([[[-1e6, -1e6, 1], [1e6, -1e6, 1], [0, 1e6, 1]]], [[0, 1, 2]], 4, 4)
    np.testing.assert_array_equal(raster.depth, 1)


@pytest.mark.parametrize("index", [-1, 3, 2**31 - 1])
def test_a_bad_index_is_an_error(either, index):
    with pytest.raises(tf.errors.InvalidArgumentError, match="index"):
        rasterize(CORNER[None], [[0, 1, index]], 5, 5)


def test_bad_shapes_are_errors_and_empty_inputs_are_not(either):
    for vertices, triangles in ((CORNER, [[0, 1, 2]]), (CORNER[None], [[0, 1]])):
        with pytest.raises((ValueError, tf.errors.InvalidArgumentError)):
            rasterize(vertices, triangles, 5, 5)
    with pytest.raises(ValueError, match="1 to 16384"):
        rasterize(CORNER[None], [[0, 1, 2]], 0, 5)
    assert np.max(rasterize(CORNER[None], np.zeros((0, 3)), 2, 2).triangle) == -1
    assert rasterize(np.zeros((0, 3, 3)), [[0, 1, 2]], 2, 2).weights.shape == (0, 2, 2, 3)


@pytest.mark.parametrize(("height", "width"), [(40, 37), (300, 120)])
def test_the_compiled_op_equals_the_stock_one_on_every_run(height, width):
    inputs = (*soup(side=height), height, width)
    compiled = rasterize(*inputs)
    np.testing.assert_equal([*map(np.array, compiled)], [*map(np.array, rasterize(*inputs))])
    with stock_ops():
        stock = rasterize(*inputs)
    np.testing.assert_array_equal(compiled.triangle, stock.triangle)
    np.testing.assert_allclose(compiled.weights, stock.weights, atol=1e-6)
    np.testing.assert_allclose(compiled.depth, stock.depth, atol=1e-4)


def test_the_layer_knows_its_shapes_and_survives_its_config(either):
    layer = keras.saving.deserialize_keras_object(
        keras.saving.serialize_keras_object(Rasterize(8, 9))
    )
    traced = tf.function(lambda vertices: layer(vertices, tf.constant([[0, 1, 2]])))
    outputs = traced.get_concrete_function(tf.TensorSpec([None, 3, 3])).structured_outputs
    assert [list(o.shape) for o in outputs] == [[None, 8, 9], [None, 8, 9, 3], [None, 8, 9]]
    assert traced(CORNER[None]).depth[0, 0, 4] == 8
