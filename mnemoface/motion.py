"""Measures how a head has moved between two frames, from the pixels.

This is far less noisy than the landmarks are, so smoothing can follow it without any lag.
"""

import cv2
import numpy as np

from mnemoface_core import frames
from mnemoface_core.resampling import View, cut

_VIEW = View(size=96, face=72.0)
_SPOTS = np.stack(np.meshgrid(*[np.linspace(-0.3, 0.3, 4)] * 2), -1).reshape(-1, 2)
_SPOT_PIXELS = (_SPOTS * _VIEW.face + (_VIEW.size - 1) / 2).astype(np.float32)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 0.003)
_STRAY = 0.002  # A spot that is this far from the others' motion, in face units, counts half.


def snapshot(image: np.ndarray, frame: np.ndarray) -> np.ndarray:
    crop = np.empty((_VIEW.size, _VIEW.size, 3), np.uint8)
    cut(image, frame, _VIEW, crop)
    return cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)


def motion(before: np.ndarray, image: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """The frame that takes the picture's old positions to their new ones.

    `before` is the snapshot of the face's `frame` in the last image.
    """
    spots, found, _ = cv2.calcOpticalFlowPyrLK(
        *(before, snapshot(image, frame), _SPOT_PIXELS, _SPOT_PIXELS.copy()),
        winSize=(17, 17),
        maxLevel=2,
        criteria=_STOP,
    )
    if found.sum() < 4:
        return np.array([0j, 1])
    source, target = _SPOTS, _SPOTS + (spots - _SPOT_PIXELS) / _VIEW.face
    weights = found.ravel().astype(float)
    for _ in range(4):  # A blink or a word moves some spots, and not the head.
        moved = frames.between(source, target, weights)
        strays = np.abs(frames.to_complex(frames.to_picture(moved, source) - target))
        weights = found.ravel() / (1 + (strays / _STRAY) ** 2)
    centre, axis = frames.compose(frame, moved)
    return np.array([centre - moved[1] * frame[0], axis / frame[1]])
