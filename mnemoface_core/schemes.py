"""Landmark schemes: what the numbered points mean. Left and right are the subject's."""

import dataclasses

import numpy as np


@dataclasses.dataclass(frozen=True)
class Scheme:
    """Attributes:
    mirror: For each point, the point that takes its place in a mirrored picture.
    outer_eye_corners: The two points whose distance normalises errors.
    strokes: Runs of points that a drawing joins with lines.
    """

    mirror: tuple[int, ...]
    outer_eye_corners: tuple[int, int]
    strokes: tuple[tuple[int, ...], ...]


def _run(first: int, last: int) -> tuple[int, ...]:
    return tuple(range(first, last + 1) if first <= last else range(first, last - 1, -1))


def _loop(first: int, last: int) -> tuple[int, ...]:
    return (*_run(first, last), first)


IBUG_68 = Scheme(
    mirror=(
        *_run(16, 0),  # jaw
        *_run(26, 17),  # brows
        *_run(27, 30),  # bridge of the nose
        *_run(35, 31),  # base of the nose
        *(*_run(45, 42), 47, 46, *_run(39, 36), 41, 40),  # eyes
        *(*_run(54, 48), *_run(59, 55)),  # outer lips
        *(*_run(64, 60), *_run(67, 65)),  # inner lips
    ),
    outer_eye_corners=(36, 45),
    strokes=(
        *(_run(0, 16), _run(17, 21), _run(22, 26), _run(27, 30), _run(31, 35)),
        *(_loop(36, 41), _loop(42, 47), _loop(48, 59), _loop(60, 67)),
    ),
)

# AFLW's 21 points that are also among the 68. The eye and mouth centres and ear lobes are not.
_AFLW_POINTS = (0, 1, 2, 3, 4, 5, 6, 8, 9, 11, 13, 14, 15, 17, 19, 20)
_AFLW_AS_IBUG = (17, 19, 21, 22, 24, 26, 36, 39, 42, 45, 31, 30, 35, 48, 54, 8)


def scheme_for(points: int) -> Scheme | None:
    """The scheme that has this many points, if it is a known one."""
    return IBUG_68 if points == 68 else None


def aflw_as_ibug(values: np.ndarray) -> np.ndarray:
    """Moves per-point values, [21, ...], to their places among 68. The other places hold 0."""
    result = np.zeros((68, *values.shape[1:]), values.dtype)
    result[list(_AFLW_AS_IBUG)] = values[list(_AFLW_POINTS)]
    return result
