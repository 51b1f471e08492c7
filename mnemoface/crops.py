"""Aligned crops, framed as face recognisers and generators expect them."""

from typing import NamedTuple

import cv2
import numpy as np

from mnemoface.picture import Picture
from mnemoface_core import frames, resampling
from mnemoface_core.pixels import halve
from mnemoface_core.schemes import REGIONS

_MAX_SIZE = 8192
# The eyes' centres, the nose's tip and the mouth's corners in ArcFace's crop of 112 px.
ARCFACE_POINTS = np.array(
    [[38.2946, 73.5318, 56.0252, 41.5493, 70.7299], [51.6963, 51.5014, 71.7366, 92.3655, 92.2041]]
).T


class Crop(NamedTuple):
    image: np.ndarray  # [size, size, 3] uint8 RGB, and black outside the photo.
    matrix: np.ndarray  # [2, 3]: takes the photo's (x, y, 1) into the crop.

    @property
    def inverse(self) -> np.ndarray:
        """[2, 3]: takes the crop's (x, y, 1) back into the photo."""
        return np.linalg.inv(np.vstack([self.matrix, [0, 0, 1]]))[:2]


def five_points(landmarks: np.ndarray) -> np.ndarray:
    eyes = [landmarks[REGIONS[name]].mean(0) for name in ("right_eye", "left_eye")]
    return np.array([*eyes, *landmarks[[30, 48, 54]]])


def _arcface(points: np.ndarray) -> np.ndarray:
    centre, axis = frames.between(points, (ARCFACE_POINTS - 55.5) / 112, np.ones(5, bool))
    return np.array([-centre, 1]) / axis


def _ffhq(points: np.ndarray) -> np.ndarray:
    right_eye, left_eye, _, *mouth = frames.to_complex(points)
    eyes, across = (right_eye + left_eye) / 2, left_eye - right_eye
    down = np.mean(mouth) - eyes
    side = 2 * max(2.0 * abs(across), 1.8 * abs(down))
    return np.array([eyes + 0.1 * down, side * np.exp(1j * np.angle(across - 1j * down))])


# Each style's frame, in which the crop has a size of 1, and its usual size in px.
_STYLES = {"arcface": (_arcface, 112), "ffhq": (_ffhq, 1024)}


def check_style(style: str, size: int | None) -> None:
    if style not in _STYLES:
        raise ValueError(f"a crop's style must be one of {tuple(_STYLES)}, not {style!r}")
    if size is not None and not (1 <= size <= _MAX_SIZE and size == int(size)):
        raise ValueError(
            f"a crop's size must be a whole number from 1 to {_MAX_SIZE}, not {size!r}"
        )


def aligned_crop(image: np.ndarray, landmarks: np.ndarray, style: str, size: int | None) -> Crop:
    check_style(style, size)
    if len(landmarks) != 68:
        raise ValueError(f"a crop needs the 68 points, and this face has {len(landmarks)}")
    framing, usual = _STYLES[style]
    frame, size = framing(five_points(landmarks)), int(size or usual)
    # A crop that shrinks the photo is cut at twice its size and halved, so that no pixel is missed.
    side = 2 * size if abs(frame[1]) > size else size
    pixels: np.ndarray = np.empty((side, side, 3), np.uint8)
    resampling.cut(image, frame, resampling.View(side, side), pixels, max_step=1)
    if side > size:
        pixels = halve(cv2.GaussianBlur(pixels, (3, 3), 0))
    axis = size / frame[1]
    shift = (size - 1) / 2 * (1 + 1j) - axis * frame[0]
    matrix = np.array([[axis.real, -axis.imag, shift.real], [axis.imag, axis.real, shift.imag]])
    return Crop(pixels.view(Picture), matrix)
