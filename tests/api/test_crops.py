"""Aligned crops, named regions, and drawing from Python."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

from helpers import PORTRAIT, moved_points, resized, warped
from mnemoface import REGIONS, crops, draw


@pytest.mark.parametrize("size", [None, 50, 448])
def test_an_arcface_crop_meets_the_template(portrait, face, size):
    crop, scale = face.crop(portrait, "arcface", size), (size or 112) / 112
    assert crop.image.shape == (size or 112, size or 112, 3)
    five = (moved_points(crops.five_points(face.landmarks), crop.matrix) + 0.5) / scale - 0.5
    assert np.linalg.norm(five - crops.ARCFACE_POINTS, axis=1).mean() < 5
    back = moved_points(moved_points(face.landmarks, crop.matrix), crop.inverse)
    np.testing.assert_allclose(back, face.landmarks, atol=1e-6)


def test_an_ffhq_crop_has_level_eyes_where_that_set_has_them(portrait, face):
    crop = face.crop(PORTRAIT, "ffhq")
    eyes = moved_points(crops.five_points(face.landmarks)[:2], crop.matrix)
    assert crop.image.shape == (1024, 1024, 3)
    np.testing.assert_allclose(eyes, [(388, 485), (636, 485)], atol=14)


@pytest.mark.parametrize(("style", "size"), [("arcface", 112), ("ffhq", 700)])
def test_the_pixels_lie_where_the_matrix_says_and_the_outside_is_black(portrait, face, style, size):
    image = cv2.GaussianBlur(portrait, None, 3)[:, :330]
    crop = face.crop(image, style, size)
    difference = np.abs(crop.image.astype(int) - warped(image, crop.matrix, (size, size)))
    assert np.median(difference) <= 1
    assert not crop.image[:, -3:].any()


@pytest.mark.parametrize("scale", [0.6, 0.8, 1, 1.3, 3.3])
def test_a_shrinking_crop_does_not_alias(aligner, portrait, scale):
    image = resized(portrait, scale)
    (face,) = aligner(image)
    stripes = np.zeros_like(image)
    stripes[:, ::2] = 255
    assert face.crop(stripes).image.std() < 30


def test_bad_styles_sizes_and_regions_are_named(portrait, face):
    for call in (
        lambda: face.crop(portrait, "vgg"),
        lambda: face.crop(portrait, size=0),
        lambda: face.region("ear"),
    ):
        with pytest.raises(ValueError, match="must be"):
            call()


def test_the_command_saves_the_apis_crop(command, portrait, face, tmp_path):
    assert (
        command("align", PORTRAIT, "--save=crop", "--crop-style=ffhq", "--crop-size=64").status == 0
    )
    saved = Image.open(tmp_path / "out/grace_hopper.crop.png")
    np.testing.assert_array_equal(saved, face.crop(portrait, "ffhq", 64).image)


def test_left_is_the_subjects(face):
    assert face.region("left_eye")[:, 0].min() > face.region("right_eye")[:, 0].max()
    np.testing.assert_array_equal(face.region("jaw"), face.landmarks[REGIONS["jaw"]])


def test_a_drawing_shows_itself_in_a_notebook(portrait, face):
    picture = draw(portrait, [face])
    assert (picture != portrait).any()
    np.testing.assert_array_equal(Image.open(io.BytesIO(picture._repr_png_())), picture)
    assert isinstance(picture.mean(), float)
