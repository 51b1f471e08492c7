import numpy as np
import pytest

from mnemoface_core import boxes, frames, metrics, resampling, schemes
from mnemoface_core.shape_completion import complete_shapes
from small_data import SHAPE

MIRROR = list(schemes.IBUG_68.mirror)


def test_the_mirror_map_takes_a_symmetric_face_to_itself():
    np.testing.assert_allclose(SHAPE[MIRROR] * [-1, 1], SHAPE, atol=1e-9)


def test_a_frame_is_recovered_from_its_shape():
    frame = np.array([40 + 70j, 120 * np.exp(2.5j)])
    points = frames.to_picture(frame, SHAPE)
    np.testing.assert_allclose(frames.from_shapes(points, SHAPE), frame)
    np.testing.assert_allclose(frames.to_face(frame, points), SHAPE, atol=1e-9)


def test_composed_frames_place_points_as_both_do_in_turn():
    outer, inner = np.array([5 + 3j, 2j]), np.array([0.5 - 1j, 1 + 1j])
    np.testing.assert_allclose(
        frames.to_picture(frames.compose(outer, inner), SHAPE),
        frames.to_picture(outer, frames.to_picture(inner, SHAPE)),
    )


def test_overlap_of_known_boxes():
    others = np.array([[0, 0, 2, 2], [1, 0, 3, 2], [5, 5, 6, 6]], float)
    np.testing.assert_allclose(boxes.overlap(others[:1], others), [[1, 1 / 3, 0]])


def test_known_errors():
    eyes = np.linalg.norm(SHAPE[36] - SHAPE[45])
    assert metrics.nme(SHAPE + np.array([0.03, 0.04]), SHAPE) == pytest.approx(0.05 / eyes)
    errors = np.array([0.0, 0.04, 0.2, 0.06])
    assert metrics.auc(errors) == pytest.approx((1 + 0.5 + 0 + 0.25) / 4)
    assert metrics.failure_rate(errors) == 0.25


def cut(image, frame, view):
    crop = np.empty((view.size, view.size, 3), np.uint8)
    resampling.cut(image, np.array(frame), view, crop)
    return crop


@pytest.mark.parametrize("axis", [16, 40j, 100 - 30j])
def test_a_crop_shows_each_position_where_its_frame_says(axis):
    y, x = np.mgrid[:256, :256]
    crop = cut(np.dstack([x, y, y]).astype(np.uint8), [120.5 + 131j, axis], resampling.View(16, 16))
    units = np.dstack(np.mgrid[:16, :16][::-1]) / 16 - 7.5 / 16
    expected = frames.to_picture(np.array([120.5 + 131j, axis]), units.reshape(-1, 2))
    np.testing.assert_allclose(crop[..., :2].reshape(-1, 2), expected, atol=2)


def test_shrinking_does_not_alias():
    stripes = np.zeros((1500, 1500, 3), np.uint8)
    stripes[:, ::2] = 255
    assert np.ptp(cut(stripes, [750 + 750j, 1001], resampling.View(64, 64))) <= 2
    assert np.ptp(resampling.shrink(stripes, 0.0613)) <= 2


def test_a_view_outside_the_image_is_black():
    white = np.full((50, 50, 3), 255, np.uint8)
    assert not cut(white, [-900 + 20j, 30], resampling.View(8, 8)).any()


def test_missing_points_are_guessed_from_the_labelled_ones():
    random = np.random.default_rng(0)
    placed = np.stack([random.uniform(0, 99, 30) + 50j, random.uniform(50, 99, 30)], -1)
    truth = frames.to_picture(placed, SHAPE)
    labelled = np.ones((30, 68), bool)
    labelled[:10, :8] = False
    shapes, _ = complete_shapes(truth * labelled[..., None], labelled, schemes.IBUG_68.mirror)
    np.testing.assert_allclose(shapes, truth, atol=0.5)
