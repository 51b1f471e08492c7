"""However a photo is stored or handed over, it gives the same points."""

import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from helpers import PORTRAIT
from mnemoface import ImageError, read_image

_STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def assert_near(points, face, pixels):
    assert np.linalg.norm(np.array(points) - face.landmarks, axis=1).mean() <= pixels


def assert_all_near(paths, aligner, command, face, pixels):
    outcome = command("align", paths[0].parent)
    assert (outcome.status, len(outcome.lines)) == (0, len(paths))
    for line in outcome.lines:
        (found,) = line["faces"]
        assert_near(found["landmarks"], face, pixels)
    for path in paths:
        with Image.open(path) as opened:
            for source in (path, opened):
                assert_near(aligner(source)[0].landmarks, face, pixels)


def test_every_exif_orientation(aligner, command, portrait, face, tmp_path):
    paths = []
    for orientation in range(1, 9):
        image, exif = Image.fromarray(portrait), Image.Exif()
        exif[0x0112] = orientation
        stored = image.transpose(_STORED_AS[orientation]) if orientation > 1 else image
        for suffix in ("jpg", "png", "tif", "webp"):
            paths.append(tmp_path / f"{orientation}.{suffix}")
            stored.save(paths[-1], exif=exif, **({} if suffix == "tif" else {"quality": 97}))
    assert_all_near(paths, aligner, command, face, 0.4)


def test_colour_modes_formats_and_names(aligner, command, portrait, face, tmp_path):
    image = Image.fromarray(portrait)
    files = {
        "grey.jpg": image.convert("L"),
        "grey alpha.png": image.convert("LA"),
        "rgba.png": image.convert("RGBA"),
        "palette.png": image.quantize(),
        "cmyk.jpg": image.convert("CMYK"),
        "cmyk.tiff": image.convert("CMYK"),
        "deep grey.png": Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257),
        "deep grey.tif": Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257),
        **dict.fromkeys(["a.webp", "b.bmp", "C.JPG", "Zoë à l'été.jpeg"], image),
    }
    for name, content in files.items():
        content.save(tmp_path / name)
    cv2.imwrite(str(tmp_path / "deep.png"), portrait[..., ::-1].astype(np.uint16) * 257)
    assert_all_near(list(tmp_path.iterdir()), aligner, command, face, 1.3)


@pytest.mark.parametrize(
    "change",
    [
        lambda a: np.dstack([a, np.full(a.shape[:2], 255, np.uint8)]),
        lambda a: a.astype(np.uint16) * 257,
        lambda a: (a.astype(np.uint16) * 257).astype(">u2"),
        lambda a: a / 255,
        lambda a: (a / 255).astype(np.float16),
        np.asfortranarray,
        lambda a: a[..., ::-1].copy()[..., ::-1],
    ],
)
def test_arrays(aligner, portrait, face, change):
    np.testing.assert_array_equal(aligner(change(portrait))[0].landmarks, face.landmarks)


def test_grey_arrays(aligner, portrait, face):
    grey = cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY)
    for array in (grey, grey[..., None]):
        assert_near(aligner(array)[0].landmarks, face, 1.3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a.astype(np.float32), "floats from 0 to 255"),
        (lambda a: a / 127.5 - 1, "floats from -1 to 1"),
        (lambda a: a * np.nan, "nan"),
        (lambda a: a.astype(np.int64), "int64"),
        (lambda a: a > 0, "bool"),
        (lambda a: a.transpose(2, 0, 1), r"shape \(3, 600, 512\)"),
        (lambda a: a[None], r"shape \(1, 600, 512, 3\)"),
        (lambda a: a[:0], r"shape \(0, 512, 3\)"),
    ],
)
def test_other_arrays_are_refused_by_name(aligner, portrait, change, message):
    with pytest.raises(ImageError, match=message):
        aligner(change(portrait))


def test_what_is_no_image_is_refused(aligner, portrait):
    with pytest.raises(TypeError, match="not NoneType"):
        aligner(None)
    for one in (str(PORTRAIT), portrait):
        with pytest.raises(TypeError, match="a list of images"):
            aligner.batch(one)


def test_paths_bytes_open_files_and_pillow_images(aligner, face):
    with PORTRAIT.open("rb") as file, Image.open(PORTRAIT) as image:
        for source in (str(PORTRAIT), PORTRAIT.read_bytes(), file, image):
            np.testing.assert_array_equal(aligner(source)[0].landmarks, face.landmarks)


def test_unreadable_files_are_named_and_the_rest_are_done(aligner, command, tmp_path):
    whole = PORTRAIT.read_bytes()
    bad = {"b empty.jpg": b"", "c cut.jpg": whole[: len(whole) // 2], "d text.jpg": b"<html>"}
    for name, content in {"a.jpg": whole, **bad, "e.jpg": whole}.items():
        (tmp_path / name).write_bytes(content)
    outcome = command("align", ".", "missing.jpg")
    assert outcome.status == 1
    assert ["faces" in line for line in outcome.lines] == [True, False, False, False, True, False]
    for line in outcome.lines[1:4] + outcome.lines[5:]:
        assert line["image"] in line["error"]
        with pytest.raises(ImageError, match=line["image"]):
            aligner(line["image"])


def test_a_header_that_claims_a_vast_image_is_refused(command, tmp_path):
    encoded = io.BytesIO()
    Image.new("RGB", (8, 8)).save(encoded, "PNG")
    content = bytearray(encoded.getvalue())
    content[16:24] = struct.pack(">II", 50_000, 50_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "vast.png").write_bytes(content)
    with pytest.raises(ImageError, match=r"vast\.png.*limit of \d+ pixels"):
        read_image(tmp_path / "vast.png")
    assert "limit" in command("align", "vast.png").lines[0]["error"]
