"""Frames: where a face lies in a picture, as a similarity transform.

A frame is two complex numbers, [..., 2]: the face's centre, and an axis whose length is the
face's size and whose angle is its roll. With points as x + iy, the point u in face units lies
at `centre + axis * u` in the picture. An upright face fills about -0.5..0.5 in face units.
"""

import numpy as np

_CENTRE, _AXIS = np.eye(2)


def to_complex(points: np.ndarray) -> np.ndarray:
    """[..., 2] -> [...]."""
    return points.astype(np.float64, order="C", copy=False).view(np.complex128)[..., 0]


def to_points(numbers: np.ndarray) -> np.ndarray:
    """[...] -> [..., 2]."""
    return numbers[..., None].astype(np.complex128, order="C", copy=False).view(np.float64)


def from_boxes(boxes: np.ndarray) -> np.ndarray:
    """Upright frames with the centres and areas of [..., 4] boxes."""
    first, last = to_complex(boxes[..., None, :2]), to_complex(boxes[..., None, 2:])
    extent = last - first
    return (first + extent / 2) * _CENTRE + np.sqrt(extent.real * extent.imag) * _AXIS


def from_shapes(shapes: np.ndarray, mean_shape: np.ndarray) -> np.ndarray:
    """The frames of [..., points, 2] shapes.

    The roll is the one that best turns `mean_shape` onto the shape. Centre and size are those of
    the shape's bounding box at that roll; the size is the root mean square of its sides.
    """
    points, mean = to_complex(shapes), to_complex(mean_shape)
    turn = np.exp(1j * np.angle(points @ (mean - mean.mean()).conj()))
    upright = points / turn[..., None]
    low = upright.real.min(-1) + 1j * upright.imag.min(-1)
    high = upright.real.max(-1) + 1j * upright.imag.max(-1)
    return np.stack([(low + high) / 2, np.abs(high - low) / np.sqrt(2)], -1) * turn[..., None]


def inverse(frames: np.ndarray) -> np.ndarray:
    """The frames that undo these."""
    return np.stack([-frames[..., 0] / frames[..., 1], 1 / frames[..., 1]], -1)


def to_picture(frames: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """[..., points, 2] in face units -> the same in pixels."""
    return to_points(frames[..., :1] + frames[..., 1:] * to_complex(shapes))


def to_face(frames: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """[..., points, 2] in pixels -> the same in face units."""
    return to_points((to_complex(shapes) - frames[..., :1]) / frames[..., 1:])


def compose(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The frames in the picture of `inner`, which are given in the face units of `outer`."""
    return outer[..., 1:] * inner + outer[..., :1] * _CENTRE


def centred(shapes: np.ndarray, used: np.ndarray) -> np.ndarray:
    """The used points as complex numbers about their centre, with 0 for the rest."""
    points = to_complex(shapes)
    centre = (points * used).sum(-1) / used.sum(-1)
    return (points - centre[..., None]) * used


def between(source: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The frames that best lay `source` onto `target`, with [..., points] weights or a mask."""
    source, target = to_complex(source), to_complex(target)
    first, second = ((p * weights).sum(-1) / weights.sum(-1) for p in (source, target))
    source = source - first[..., None]
    spread = (weights * np.square(np.abs(source))).sum(-1)
    axis = (weights * (target - second[..., None]) * source.conj()).sum(-1) / (spread + 1e-12)
    return np.stack([second - axis * first, axis], -1)
