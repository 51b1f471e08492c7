"""Checks the boxes that users and their detectors give."""

import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from mnemoface.defaults import MOST_FACES

Boxes = Sequence[Sequence[float] | np.ndarray] | np.ndarray

FORMAT = "(x0, y0, x1, y1) in pixels, with x1 - x0 and y1 - y0 at least 1"
_FARTHEST = 1e7
_NONE = np.zeros((0, 4))


def are_valid(x0: Any, y0: Any, x1: Any, y1: Any) -> Any:
    """For numbers or for arrays."""
    near = (x0 > -_FARTHEST) & (y0 > -_FARTHEST) & (x1 - 1 < _FARTHEST) & (y1 - 1 < _FARTHEST)
    return near & (x0 <= x1 - 1) & (y0 <= y1 - 1)


def checked_boxes(boxes: Any) -> np.ndarray:
    """[boxes, 4] floats, or a ValueError that names the format."""
    try:
        array = np.array(boxes, float)
    except (TypeError, ValueError):
        array = np.zeros(())
    if array.shape == (0,):
        return _NONE
    if array.ndim != 2 or array.shape[1] != 4:
        raise ValueError(f"boxes must be a list of boxes, each {FORMAT}, not {reprlib.repr(boxes)}")
    if len(array) > MOST_FACES:
        raise ValueError(f"{len(array)} boxes exceed the limit of {MOST_FACES} faces in an image")
    for box in array.tolist():
        if not are_valid(*box):
            raise ValueError(f"a box must be {FORMAT}, not {tuple(box)}")
    return array
