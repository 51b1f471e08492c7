"""Turns whatever a user calls an image into an upright RGB uint8 array."""

import io
import os
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

ImageLike = str | os.PathLike[str] | bytes | BinaryIO | Image.Image | np.ndarray

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp"})

_ARRAY_RULE = (
    "an image array must be height x width, with no third axis or one of 1 to 4 channels "
    "(grey, grey and alpha, RGB, RGBA), and hold uint8, uint16, or floats from 0 to 1"
)
# Resampling a float image overshoots 0..1 a little.
_FLOAT_RANGE = (-0.1, 1.25)


class ImageError(ValueError):
    """An image cannot be read. The message names the image and the cause."""


def read_image(source: ImageLike) -> np.ndarray:
    """A [height, width, 3] uint8 array, turned upright by its EXIF orientation.

    An array that already has this form is returned as it is, not copied.
    """
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
    elif isinstance(source, bytes | bytearray | memoryview):
        name, source = f"an image of {len(source)} bytes", io.BytesIO(source)
    elif isinstance(source, Image.Image):
        name = getattr(source, "filename", "") or "a Pillow image"
    elif hasattr(source, "read"):
        name = str(getattr(source, "name", "an open file"))
    else:
        raise TypeError(
            "an image must be a path, encoded bytes, an open file, a Pillow image or a NumPy "
            f"array, not {type(source).__name__}"
        )
    try:
        if isinstance(source, Image.Image):
            return _from_pillow(ImageOps.exif_transpose(source))
        with Image.open(source) as image:
            ImageOps.exif_transpose(image, in_place=True)
            return _from_pillow(image)
    except Image.UnidentifiedImageError as error:
        raise ImageError(f"cannot read {name}: it is empty or not an image") from error
    except Exception as error:  # Pillow's decoders raise many kinds on a damaged file.
        reason = getattr(error, "strerror", None) or error
        raise ImageError(f"cannot read {name}: {reason}") from error


def _from_pillow(image: Image.Image) -> np.ndarray:
    # Pillow's conversion to RGB clips deep grey images, where they need scaling.
    if image.mode.startswith("I"):
        return _from_array(np.asarray(image).clip(0, 65535).astype(np.uint16))
    if image.mode == "F":
        return _from_array(np.asarray(image))
    if image.mode == "P":
        image = image.convert("RGBA")
    return _from_array(np.asarray(image if image.mode in ("RGB", "RGBA") else image.convert("RGB")))


def _from_array(array: np.ndarray) -> np.ndarray:
    shape = array.shape
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4 or array.size == 0:
        raise ImageError(f"cannot read an array of shape {shape}: {_ARRAY_RULE}")
    if array.shape[2] != 3:
        array = array[..., :3] if array.shape[2] == 4 else array[..., :1]
    if array.dtype != np.uint8:
        array = _to_bytes(array)
    return np.ascontiguousarray(array if array.shape[2] == 3 else array.repeat(3, axis=2))


def _to_bytes(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "u" and array.dtype.itemsize == 2:
        return (array >> 8).astype(np.uint8)
    if array.dtype.kind != "f":
        raise ImageError(f"cannot read an array of {array.dtype}: {_ARRAY_RULE}")
    low, high = array.min(), array.max()
    if not _FLOAT_RANGE[0] <= low <= high <= _FLOAT_RANGE[1]:
        raise ImageError(f"cannot read an array of floats from {low:g} to {high:g}: {_ARRAY_RULE}")
    return (array.clip(0, 1).astype(np.float32, copy=False) * 255 + 0.5).astype(np.uint8)
