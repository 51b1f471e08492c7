"""Shrinks pictures and cuts faces out of them, without aliasing."""

import dataclasses
import math

import cv2
import numpy as np

# Bilinear sampling may skip this many pixels from one sample to the next. Beyond it, the
# picture is halved first.
_MAX_STEP = 1.5


@dataclasses.dataclass(frozen=True)
class View:
    """A square crop of `size` px, in whose centre the face measures `face` px."""

    size: int
    face: float

    @property
    def batch_shape(self) -> tuple[None, int, int, int]:
        return (None, self.size, self.size, 3)


def halve(image: np.ndarray) -> np.ndarray:
    """Averages 2 x 2 blocks. An odd last row or column is dropped."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(
        image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA
    )


def shrink(image: np.ndarray, scale: float) -> np.ndarray:
    """The whole image at `scale`, which is at most 1, and at least 1 px on each side."""
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    # Halving is several times faster than averaging over fractions of pixels.
    while scale <= 0.5 and image.shape[0] % 2 == image.shape[1] % 2 == 0:
        image, scale = halve(image), 2 * scale
    return cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR
    )


class Halvings:
    """An image with the halved copies that cutting has made of it, for the next cut to use."""

    def __init__(self, image: np.ndarray) -> None:
        self.levels = [image]


def cut(
    image: np.ndarray | Halvings,
    frame: np.ndarray,
    view: View,
    out: np.ndarray,
    max_step: float = _MAX_STEP,
) -> None:
    """Fills `out`, [size, size, 3] uint8, with the view of a frame. Outside the image is black."""
    centre, step = complex(frame[0]), complex(frame[1]) / view.face
    halvings = max(0, math.ceil(math.log2(abs(step) / max_step)))
    block = 1 << halvings
    # Only the part under the view is halved. It starts on a whole block, so the averages do not
    # depend on where the view lies.
    reach = (abs(step.real) + abs(step.imag)) * view.size / 2 + 2 * block
    left = max(0, int(centre.real - reach) // block * block)
    top = max(0, int(centre.imag - reach) // block * block)
    levels = image.levels if isinstance(image, Halvings) else [image]
    bottom, right = (max(0, int(middle + reach)) for middle in (centre.imag, centre.real))
    part = levels[0][top:bottom, left:right]
    if min(part.shape[:2]) < block:
        out[:] = 0
        return
    if halvings < len(levels) or 2 * part.size > levels[0].size:
        while len(levels) <= halvings:
            levels.append(halve(levels[-1]))
        part = levels[halvings][top // block : bottom // block, left // block : right // block]
    else:
        for _ in range(halvings):
            part = halve(part)
    centre = (centre - complex(left, top) + 0.5 + 0.5j) / block - (0.5 + 0.5j)
    step /= block
    corner = centre - step * (1 + 1j) * (view.size - 1) / 2
    matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    cv2.warpAffine(
        part, matrix, (view.size, view.size), out, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )


@dataclasses.dataclass(frozen=True)
class Excerpt:
    """A part of a picture, perhaps shrunk, and the map from the picture's points into it."""

    image: np.ndarray
    scale: np.ndarray
    shift: np.ndarray

    def place(self, points: np.ndarray) -> np.ndarray:
        """[..., 2] in the picture -> the same in the excerpt."""
        return points * self.scale + self.shift


def excerpt(image: np.ndarray, frame: np.ndarray, view: View) -> Excerpt:
    """What the image has of an upright view. It is shrunk to the view's scale but not enlarged."""
    scale = min(1.0, view.face / abs(frame[1]))
    centre, end = np.array([frame[0].real, frame[0].imag]), np.array(image.shape[1::-1])
    reach = view.size / scale / 2
    low = np.clip(np.ceil(centre - reach), 0, end - 1).astype(int)
    high = np.clip(np.floor(centre + reach), low + 1, end).astype(int)
    size = np.maximum(1, np.round((high - low) * scale)).astype(int)
    part = image[low[1] : high[1], low[0] : high[0]]
    part = cv2.resize(part, size.tolist(), interpolation=cv2.INTER_AREA)
    scales = size / (high - low)
    return Excerpt(part, scales, (0.5 - low) * scales - 0.5)
