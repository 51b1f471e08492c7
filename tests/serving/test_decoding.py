import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from mnemoface import read_image
from mnemoface.exporting.decoding import decode


@pytest.fixture(scope="module")
def decoded():
    function = tf.function(decode, autograph=False)
    return lambda data: function(tf.constant(data), tf.constant(3)).numpy()


@pytest.fixture(scope="module")
def small(portrait):
    return Image.fromarray(portrait).resize((50, 61))


def saved(image, kind, orientation=None, endian=">", **options):
    exif, file = Image.Exif(), io.BytesIO()
    exif.endian = endian
    exif.update({0x010F: "A maker", **({0x0112: orientation} if orientation else {})})
    image.save(file, kind, exif=exif, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("endian", "<>")
def test_each_orientation_is_read_as_the_api_reads_it(decoded, small, kind, endian):
    for orientation in range(10):
        data = saved(small, kind, orientation, endian, icc_profile=b"x" * 70_001)
        np.testing.assert_array_equal(decoded(data), read_image(data), f"{orientation}")
    assert decoded(saved(small, kind, 6, endian)).shape == (50, 61, 3)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *(("JPEG", mode) for mode in ("L", "CMYK")),
        *(("PNG", mode) for mode in ("1", "L", "LA", "P", "RGBA", "I;16")),
        ("WEBP", "RGBA"),
    ],
)
def test_each_kind_of_pixel_is_read_as_the_api_reads_it(decoded, small, kind, mode):
    deep = Image.fromarray(np.asarray(small)[..., 1].astype(np.uint16) * 257)
    image = deep if mode == "I;16" else small.convert(mode)
    if "A" in mode:
        image.putalpha(200)
    data = saved(image, kind, progressive=True)
    assert np.abs(decoded(data).astype(int) - read_image(data)).max() <= 1


def test_only_the_photos_own_tag_counts(decoded, small):
    file = io.BytesIO()
    small.save(file, "JPEG", comment=saved(small, "JPEG", 6))  # As a thumbnail would lie there.
    assert decoded(file.getvalue() + saved(small, "JPEG", 6)).shape == (61, 50, 3)


@pytest.mark.parametrize(
    "tiff", [b"", b"MM\0*\xff\xff\xff\xff", b"II*\0\x08\0\0\0\xff\xff\x12\x01"]
)
def test_damaged_exif_is_passed_over(decoded, small, tiff):
    file = io.BytesIO()
    small.save(file, "JPEG", exif=b"Exif\0\0" + tiff)
    assert decoded(file.getvalue()).shape == (61, 50, 3)


def test_other_files_are_refused(decoded, small):
    for data in (b"", b"some text", saved(small, "TIFF")):
        with pytest.raises(tf.errors.InvalidArgumentError, match="image 3 is no JPEG, PNG or WebP"):
            decoded(data)
    with pytest.raises(tf.errors.InvalidArgumentError):
        decoded(saved(small, "JPEG")[:-300])


def test_a_header_that_claims_a_huge_image_is_refused(decoded, small):
    data = saved(small, "JPEG").replace(bytes([0, 61, 0, 50]), (50_000).to_bytes(2) * 2, 1)
    with pytest.raises(tf.errors.InvalidArgumentError):
        decoded(data)
