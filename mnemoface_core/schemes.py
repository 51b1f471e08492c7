"""Landmark schemes: what the numbered points mean. Left and right are the subject's."""

import dataclasses
import re

import numpy as np

# A label's visibility, as COCO numbers it.
UNLABELLED, COVERED, SEEN = 0, 1, 2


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

REGIONS = {
    "jaw": slice(0, 17),
    "right_brow": slice(17, 22),
    "left_brow": slice(22, 27),
    "nose": slice(27, 36),
    "right_eye": slice(36, 42),
    "left_eye": slice(42, 48),
    "mouth": slice(48, 68),
    "outer_lips": slice(48, 60),
    "inner_lips": slice(60, 68),
}

# Each of AFLW's 21 points lies at the mean of these of the 68. The ear lobes only lie near theirs.
AFLW_FROM_IBUG = (
    *((17,), (19,), (21,), (22,), (24,), (26,)),
    *((36,), (37, 38, 40, 41), (39,), (42,), (43, 44, 46, 47), (45,)),
    *((1, 2), (31,), (30,), (35,), (14, 15), (48,), (62, 66), (54,), (8,)),
)
AFLW_EAR_LOBES = (12, 16)


def scheme_for(points: int) -> Scheme | None:
    """The scheme that has this many points, if it is a known one."""
    return IBUG_68 if points == 68 else None


def parse_mirror(pairs: str, points: int) -> tuple[int, ...] | None:
    """The mirror map of pairs such as "0:5,1:4". The other points keep their places.

    Without pairs it is the known scheme's map, if there is one. "none" is no map.
    """
    if pairs in ("", "none"):
        return scheme.mirror if not pairs and (scheme := scheme_for(points)) else None
    found = [re.fullmatch(r"\s*(\d+)\s*:\s*(\d+)\s*", pair) for pair in pairs.split(",")]
    indices = [int(index) for pair in found if pair for index in pair.groups()]
    if not all(found) or len(set(indices)) < len(indices) or max(indices) >= points:
        raise ValueError(
            f"--mirror must be pairs such as 0:5,1:4, of points from 0 to {points - 1} that each "
            f"appear once, not {pairs!r}"
        )
    partners = {index: indices[place ^ 1] for place, index in enumerate(indices)}
    return tuple(partners.get(index, index) for index in range(points))


def aflw_as_ibug(values: np.ndarray) -> np.ndarray:
    """Moves per-point values, [21, ...], to their places among 68. The other places hold 0."""
    result = np.zeros((68, *values.shape[1:]), values.dtype)
    for value, sources in zip(values, AFLW_FROM_IBUG, strict=True):
        if len(sources) == 1:
            result[sources[0]] = value
    return result
