"""Steadies a face's fit from frame to frame.

The last fit is carried along with the head, and is then drawn toward the new one: gently where the
two differ by no more than noise does, and all the way where a part of the face has really moved.
"""

import dataclasses

import numpy as np

from mnemoface.methods import Results
from mnemoface_core import frames
from mnemoface_core.morphable import geometry
from mnemoface_core.schemes import REGIONS

_LEAST_GAIN = 0.08
_REAL_CHANGE = 0.009  # A part that moves this far, in face sizes, is followed half way.

_PARTS = [name for name in REGIONS if name != "mouth"]
_STARTS = [REGIONS[name].start for name in _PARTS]
_COUNTS = np.diff([*_STARTS, 68])
# Labellers, and so the networks, are less sure of the jaw and the brows.
_NOISE = np.array([{"jaw": 1.6, "left_brow": 1.3, "right_brow": 1.3}.get(n, 1) for n in _PARTS])
_RIGID = [_PARTS.index("jaw"), _PARTS.index("nose")]


def carried(last: Results, motion: np.ndarray) -> Results:
    """One face's results, moved by a frame."""
    parameters = last.parameters
    if parameters.size:
        parameters = geometry.moved(parameters, *frames.to_points(motion).astype(np.float32))
    landmarks = frames.to_picture(motion, last.landmarks)
    return dataclasses.replace(last, landmarks=landmarks, parameters=parameters)


def smoothed(expected: Results, measured: Results, size: float, expressions: int) -> Results:
    """Both are of one face, which measures `size` px. Its last parameters are `expressions`."""
    change = measured.landmarks - expected.landmarks
    squares = np.square(change[0]).sum(-1) / (size * _REAL_CHANGE) ** 2
    in_parts = len(squares) == 68
    if in_parts:
        squares = np.add.reduceat(squares, _STARTS) / _COUNTS / _NOISE**2
    gains = 1 - (1 - _LEAST_GAIN) / (1 + squares**3)
    landmarks = (
        expected.landmarks + change * (gains.repeat(_COUNTS) if in_parts else gains)[:, None]
    )
    parameters = measured.parameters
    if parameters.size:
        shares = np.full(parameters.shape[1], gains[_RIGID].max(), np.float32)
        shares[-expressions:] = gains.max()
        start = expected.parameters.copy()
        start[:, :4] *= np.copysign(1, start[0, :4] @ parameters[0, :4])  # q and -q are one pose.
        parameters = start + shares * (parameters - start)
    return dataclasses.replace(measured, landmarks=landmarks, parameters=parameters)
