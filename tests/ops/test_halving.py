import numpy as np
import pytest

from mnemoface_ops.halving import halve

PHOTO = np.random.default_rng(0).integers(0, 256, (45, 131, 3), np.uint8)
FORMS = {
    "whole": PHOTO,
    "smallest": PHOTO[:2, :2],
    "one block of the kernel": PHOTO[3:9, -20:],
    "upside down": PHOTO[::-1],
    "mirrored": PHOTO[:, ::-1],
    "blue first": PHOTO[..., ::-1],
    "grey": PHOTO[..., 0],
    "white": PHOTO | 255,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_pixel_is_the_rounded_mean_of_its_block(form, either):
    image = FORMS[form]
    height, width = (side // 2 for side in image.shape[:2])
    blocks = image[: 2 * height, : 2 * width].reshape(height, 2, width, 2, *image.shape[2:])
    np.testing.assert_array_equal(halve(image), (blocks.sum((1, 3)) + 2) // 4)
