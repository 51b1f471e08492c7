"""Shrinks pictures and cuts faces out of them, without aliasing."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from mnemoface_core import flow, pixels
from mnemoface_core.pixels import halve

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


def shrink(image: np.ndarray, scale: Any) -> np.ndarray:
    """The whole image at `scale`, which is at most 1, and at least 1 px on each side."""
    height, width = (np.maximum(1, np.rint(side * scale)) for side in image.shape[:2])

    # Halving is several times faster than averaging over fractions of pixels.
    def can_halve(image: np.ndarray, scale: Any) -> Any:
        return (scale <= 0.5) & (image.shape[0] % 2 + image.shape[1] % 2 == 0)

    def halved(image: np.ndarray, scale: Any) -> tuple[Any, ...]:
        half = halve(image)
        return can_halve(half, 2 * scale), half, 2 * scale

    image, scale = flow.repeated(halved, can_halve(image, scale), image, scale)
    return pixels.resize(image, height, width, averaging=scale < 0.6)


class _Window(NamedTuple):
    """The part of an image that a view samples, in px of the image after so many halvings."""

    halvings: Any
    bounds: Sequence[Any]  # Left, top, right and bottom. The last two may lie beyond the image.
    corner: Any  # The first sample's place in the part, as a complex number.
    step: Any  # From one sample to the next in its row.


def _window(centre: Any, axis: Any, view: View, max_step: float) -> _Window:
    """From a frame's two numbers, which are Python's or traced."""
    ratio = abs(axis) / view.face / max_step
    # NumPy's scalars would make all that follows several times slower.
    halvings = math.ceil(math.log2(ratio)) if isinstance(ratio, float) else np.ceil(np.log2(ratio))
    halvings = halvings * (halvings > 0)
    block = 2.0**halvings
    centre, step = (centre + (0.5 + 0.5j)) / block - (0.5 + 0.5j), axis / (view.face * block)
    reach = (abs(step.real) + abs(step.imag)) * view.size / 2 + 2
    edges = centre.real - reach, centre.imag - reach, centre.real + reach, centre.imag + reach
    bounds = [edge // 1 * (edge > 0) for edge in edges]
    corner = centre - (bounds[0] + 1j * bounds[1]) - step * ((1 + 1j) * (view.size - 1) / 2)
    return _Window(halvings, bounds, corner, step)


class Halvings:
    """An image with the halved copies that cutting has made of it, for the next cut to use."""

    def __init__(self, image: np.ndarray) -> None:
        self.levels = [image]


def cut(
    image: np.ndarray | Halvings,
    frame: np.ndarray | Sequence[complex],
    view: View,
    out: np.ndarray,
    max_step: float = _MAX_STEP,
) -> None:
    """Fills `out`, [size, size, 3] uint8, with the view of a frame. Outside the image is black."""
    window = _window(complex(frame[0]), complex(frame[1]), view, max_step)
    halvings, (left, top, right, bottom) = int(window.halvings), map(int, window.bounds)
    levels = image.levels if isinstance(image, Halvings) else [image]
    # Only the part under the view is halved. It starts on a whole block, so the averages do not
    # depend on where the view lies.
    part = levels[0][top << halvings : bottom << halvings, left << halvings : right << halvings]
    if min(part.shape[:2]) < 1 << halvings:
        out[:] = 0
        return
    if halvings < len(levels) or 2 * part.size > levels[0].size:
        while len(levels) <= halvings:
            levels.append(halve(levels[-1]))
        part = levels[halvings][top:bottom, left:right]
    else:
        for _ in range(halvings):
            part = halve(part)
    pixels.sample(part, window.corner, window.step, view.size, out)


def cut_traced(image: np.ndarray, frame: np.ndarray, view: View) -> np.ndarray:
    """What `cut` gives, for a traced image and frame."""
    window = _window(frame[0], frame[1], view, _MAX_STEP)
    left, top, right, bottom = (edge * 2.0**window.halvings for edge in window.bounds)
    part = image[top:bottom, left:right]
    inside = np.minimum(*part.shape[:2]) >= 2.0**window.halvings

    def halved(part: np.ndarray, count: Any) -> tuple[Any, ...]:
        return count > 1, halve(part), count - 1

    part, _ = flow.repeated(halved, inside & (window.halvings > 0), part, window.halvings)
    black = np.zeros((view.size, view.size, 3), np.uint8)
    return flow.when(
        inside, lambda: pixels.sample(part, window.corner, window.step, view.size), black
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
