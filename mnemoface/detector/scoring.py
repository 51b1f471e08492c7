"""Scores found faces against labelled scenes."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from mnemoface_core import boxes as box_math

_MATCH = 0.5
_LOOSE_MATCH = 0.3


@dataclasses.dataclass(frozen=True)
class Tally:
    """Every find that counts, best first: its score and whether it is right."""

    scores: np.ndarray
    right: np.ndarray
    wanted: int

    @property
    def recall(self) -> float:
        return float(self.right.sum() / max(1, self.wanted))

    @property
    def precision(self) -> float:
        return float(self.right.sum() / max(1, len(self.right)))

    @property
    def average_precision(self) -> float:
        precisions = np.cumsum(self.right) / np.arange(1, len(self.right) + 1)
        return float(precisions[self.right].sum() / max(1, self.wanted))


def tally(
    scenes: Sequence[dict[str, Any]],
    finds: Sequence[tuple[np.ndarray, np.ndarray]],
    min_width: float,
) -> Tally:
    """Matches each scene's (boxes, scores) to its clear faces that are at least `min_width` wide.

    The first find on any other labelled face does not count. All else is a false find, a second
    find on the same face too.
    """
    scores, right, wanted_count = [], [], 0
    for scene, (boxes, found_scores) in zip(scenes, finds, strict=True):
        wanted = scene["clear"] & (box_math.sides(scene["boxes"])[:, 0] >= min_width)
        wanted_count += int(wanted.sum())
        overlaps = box_math.overlap(boxes, scene["boxes"])
        overlaps[overlaps < np.where(wanted, _MATCH, _LOOSE_MATCH)] = 0
        for i in np.argsort(-found_scores):
            matched = overlaps[i].any()
            if matched:
                face = overlaps[i].argmax()
                overlaps[:, face] = 0
                if not wanted[face]:
                    continue
            scores.append(found_scores[i])
            right.append(matched)
    order = np.argsort(scores)[::-1]
    return Tally(np.array(scores)[order], np.array(right, bool)[order], wanted_count)
