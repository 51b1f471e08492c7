"""Faces at any size, place and roll, and photos with none."""

import cv2
import numpy as np
import pytest

from helpers import (
    error,
    group_photo,
    moved_points,
    resized,
    scaled_points,
    wall,
    warped,
)
from mnemoface import Aligner, selection
from mnemoface_core import boxes
from mnemoface_core.schemes import IBUG_68


def test_the_points_lie_on_the_portraits_face(face):
    # Model-labelled by looking at the enlarged photo: pupils, the tip of the nose, and the chin.
    found = [face.landmarks[36:42].mean(0), face.landmarks[42:48].mean(0), *face.landmarks[[30, 8]]]
    np.testing.assert_allclose(found, [(224, 194), (305, 190), (267, 232), (268, 331)], atol=8)
    assert face.score > 0.8
    assert face.fit is None
    assert face.confidence.shape == (68,)
    assert 0.5 < np.median(face.confidence) <= face.confidence.max() <= 1


@pytest.mark.parametrize("shape", [(1, 1), (10, 800), (800, 10), (33, 33), (480, 640)])
def test_blank_and_tiny_pictures_have_no_face(aligner, shape):
    assert aligner(np.full((*shape, 3), 128, np.uint8)) == []


def test_a_box_that_misses_its_face_is_replaced(face):
    box = np.array(face.box)
    off = box + 0.6 * (box[2] - box[0])
    kept, replaced = selection.corrected(np.stack([box + 5, off]), np.stack([face.landmarks] * 2))
    np.testing.assert_array_equal(kept, box + 5)
    assert boxes.paired_overlap(replaced, box) > 0.75


def test_the_points_follow_a_quarter_of_a_pixel(aligner, portrait, face):
    shifts = np.arange(9) / 4
    centres = [
        aligner(warped(portrait, [[1, 0, shift], [0, 1, 0]]))[0].landmarks[:, 0].mean()
        for shift in shifts
    ]
    np.testing.assert_allclose(centres - shifts, np.mean(centres - shifts), atol=0.6)
    frames = [warped(portrait, [[1, 0, shift], [0, 1, 0]]) for shift in shifts]
    boxed = [found.landmarks[:, 0].mean() for (found,) in aligner.batch(frames, [[face.box]] * 9)]
    np.testing.assert_allclose(np.diff(boxed), 0.25, atol=0.2)
    assert np.polyfit(shifts, centres, 1)[0] == pytest.approx(1, abs=0.25)
    assert len(set(centres)) == len(shifts)


def test_a_mixed_batch_equals_one_at_a_time(aligner, portrait):
    images = [portrait, wall(), group_photo(portrait), resized(portrait, 0.4)]
    together = aligner.batch(images)
    assert [len(faces) for faces in together] == [1, 0, 3, 1]
    for image, faces in zip(images, together, strict=True):
        for alone, batched in zip(aligner(image), faces, strict=True):
            np.testing.assert_allclose(batched.landmarks, alone.landmarks, atol=1e-3)
    assert aligner.batch([]) == []


def test_the_largest_faces_come_first(aligner, portrait):
    faces = aligner(group_photo(portrait))
    assert np.argsort([face.box[0] for face in faces]).tolist() == [1, 0, 2]
    two = Aligner(max_faces=2)(group_photo(portrait))
    assert [face.box for face in two] == [face.box for face in faces[:2]]


@pytest.mark.parametrize("side", ["left", "right", "bottom"])
def test_a_face_that_is_40_percent_outside_the_frame(aligner, portrait, face, side):
    x0, y0, x1, y1 = boxes.around(face.landmarks)
    left = round(x0 + 0.4 * (x1 - x0)) if side == "left" else 0
    right = round(x1 - 0.4 * (x1 - x0)) if side == "right" else None
    bottom = round(y1 - 0.4 * (y1 - y0)) if side == "bottom" else None
    image = portrait[:bottom, left:right]
    (found,) = aligner(image)
    outside = ((found.landmarks < 0) | (found.landmarks > image.shape[1::-1])).any(1)
    assert outside.sum() >= 15
    assert found.confidence[outside].mean() < 0.5
    assert error(found.landmarks + np.array([left, 0]), face.landmarks) < 0.1


@pytest.mark.parametrize("width", [34, 40, 64, 100, 256, 900])
def test_a_face_at_any_size(aligner, portrait, face, width):
    scale = width / np.ptp(face.landmarks[:, 0])
    (found,) = aligner(resized(portrait, scale))
    assert error(scaled_points(found.landmarks, 1 / scale), face.landmarks) < 0.035


def test_a_face_that_fills_the_frame(aligner, portrait, face):
    x0, y0, x1, y1 = boxes.around(face.landmarks).astype(int)
    (found,) = aligner(portrait[y0:y1, x0:x1])
    assert error(found.landmarks + np.array([x0, y0]), face.landmarks) < 0.05


def test_a_6000_px_photo_with_fine_stripes(aligner, portrait, face):
    image = resized(portrait, 10)
    image[:, ::2] //= 2
    (found,) = aligner(image)
    assert error(scaled_points(found.landmarks, 0.1), face.landmarks) < 0.02


@pytest.mark.parametrize("degrees", [-30, 30, -60, 60, -90, 90, 180])
def test_a_rolled_head_is_followed_or_scores_low(aligner, portrait, face, degrees):
    centre = face.landmarks.mean(0)
    matrix = cv2.getRotationMatrix2D(centre.tolist(), degrees, 1)
    image, truth = warped(portrait, matrix), moved_points(face.landmarks, matrix)
    found = aligner(image)
    assert found or abs(degrees) > 60
    for fit in [*found, *aligner(image, [boxes.around(truth)])]:
        assert error(fit.landmarks, truth) < 0.04 or fit.score < 0.5


@pytest.mark.parametrize(
    ("shift", "scale"),
    [((0.1, 0.1), 1), ((-0.1, 0.1), 0.8), ((0, -0.1), 1.3), ((0, 0), (0.8, 1.3))],
)
def test_the_fit_barely_moves_with_its_box(aligner, portrait, face, shift, scale):
    low, high = boxes.around(face.landmarks).reshape(2, 2)
    centre, reach = (low + high) / 2 + shift * (high - low), (high - low) * scale / 2
    box = (*(centre - reach), *(centre + reach))
    (found,) = aligner(portrait, [box])
    assert found.box == pytest.approx(box)
    assert error(found.landmarks, face.landmarks) < 0.018


@pytest.mark.parametrize(
    "bad",
    [[(9, 9, 0, 20)], [(5, 5, 5, 5)], [(0, 0, np.nan, 9)], [(0, 0, np.inf, 9)], (0, 0, 9, 9), "ab"],
)
def test_a_bad_box_is_refused(aligner, portrait, bad):
    with pytest.raises(ValueError, match=r"\(x0, y0, x1, y1\)"):
        aligner(portrait, bad)


def test_boxes_keep_their_order_and_those_on_nothing_score_low(aligner, portrait, face):
    given = [(20, 20, 120, 120), face.box, (900, 900, 990, 990), (0, 0, 1, 1), (-9e5, 0, 9e5, 9e5)]
    faces = aligner(portrait, given)
    assert [found.score > 0.5 for found in faces] == [False, True, False, False, False]
    assert all(np.isfinite(found.landmarks).all() for found in faces)
    assert aligner(wall(), [(100, 60, 220, 180)])[0].score < 0.1
    assert aligner(portrait, []) == []
    with pytest.raises(ValueError, match="2 images need as many lists"):
        aligner.batch([portrait, portrait], [[face.box]])


def test_a_covered_mouth_has_low_confidence(aligner, portrait, face):
    x0, y0, x1, y1 = boxes.around(face.landmarks[48:]).astype(int)
    image = portrait.copy()
    image[y0 - 10 : y1 + 12, x0 - 15 : x1 + 15] = (70, 110, 160)
    (found,) = aligner(image)
    assert found.confidence[48:].max() < 0.5 < found.confidence[36:48].min()


def test_a_mirrored_photo_gives_mirrored_points(aligner, portrait, face):
    (found,) = aligner(portrait[:, ::-1])
    points = found.landmarks[list(IBUG_68.mirror)] * [-1, 1] + [portrait.shape[1] - 1, 0]
    assert error(points, face.landmarks) < 0.025


def test_a_detector_of_ones_own(portrait, face):
    finds = [face.box, np.add(face.box, 6), (20, 20, 120, 120)]
    (found,) = Aligner(detector=lambda image: finds)(portrait)
    assert error(found.landmarks, face.landmarks) < 0.018


@pytest.mark.parametrize(
    "setting", [{"mode": "4d"}, {"min_face": 19}, {"min_score": 2}, {"max_faces": 0}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Aligner(**setting)
