"""Runs the detector's network over a picture of any size."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from mnemoface.detector.network import BOX_UNIT, SIDE_MULTIPLE, STRIDE, DetectorNetwork
from mnemoface_core import boxes as box_math
from mnemoface_core.graphs import ImageGraph
from mnemoface_core.resampling import shrink

MIN_FACE = 20  # The first level is scaled so that the smallest wanted face is this wide.
_LEVEL_FACTOR = 3
_LEVEL_TOP = MIN_FACE * _LEVEL_FACTOR
# A large level runs in tiles, which bounds the memory. Each sees a margin of its neighbours.
_TILE, _MARGIN = 768, 48
_SAME_FACE = 0.35
_WITHIN, _LEAST_PART = 0.8, 0.15
_MOST_HITS = 25


class Finder:
    def __init__(self, network: DetectorNetwork) -> None:
        self._network = ImageGraph(network, [1, None, None, 3])

    def find(
        self, image: np.ndarray, min_face: float, min_score: float, most: float = np.inf
    ) -> tuple[np.ndarray, np.ndarray]:
        """[faces, 4] boxes and their scores, best first. More than `most` faces are an error."""
        threshold = np.log(min_score / (1 - min_score))
        found = [np.zeros((0, 5))]
        for level in _pyramid(image, min_face):
            scale = np.array(image.shape[1::-1]) / level.shape[1::-1]
            cells = self._cells(level)
            rows, columns = np.nonzero(cells[..., 0] > threshold)
            hits = cells[rows, columns]
            centres = (np.stack([columns, rows], -1) + 0.5) * STRIDE + hits[:, 1:3] * BOX_UNIT
            centres, reach = centres * scale - 0.5, np.exp(hits[:, 3:]) * (scale * BOX_UNIT / 2)
            scores = 1 / (1 + np.exp(-hits[:, :1]))
            found.append(np.hstack([centres - reach, centres + reach, scores]))
        joined = np.concatenate(found)
        return _merge(joined[:, :4], joined[:, 4], most)

    def _cells(self, level: np.ndarray) -> np.ndarray:
        height, width = level.shape[:2]
        cells = np.empty((-(-height // STRIDE), -(-width // STRIDE), 5), np.float32)
        for y, x in itertools.product(range(0, height, _TILE), range(0, width, _TILE)):
            top, left = max(0, y - _MARGIN), max(0, x - _MARGIN)
            tile = level[top : y + _TILE + _MARGIN, left : x + _TILE + _MARGIN]
            below, right = (-side % SIDE_MULTIPLE for side in tile.shape[:2])
            tile = cv2.copyMakeBorder(tile, 0, below, 0, right, cv2.BORDER_CONSTANT)
            output = self._network(tile[None])[0]
            own = cells[y // STRIDE : (y + _TILE) // STRIDE, x // STRIDE : (x + _TILE) // STRIDE]
            own[:] = output[(y - top) // STRIDE :, (x - left) // STRIDE :][
                : len(own), : own.shape[1]
            ]
        return cells


def _pyramid(image: np.ndarray, min_face: float) -> Iterator[np.ndarray]:
    """Ever smaller copies, down to one in which a face that fills the frame is small enough."""
    scale = MIN_FACE / min_face
    if min(image.shape[:2]) * scale < MIN_FACE / 2:
        return
    while True:
        image = shrink(image, scale)
        yield image
        side = min(image.shape[:2])
        if side < _LEVEL_TOP:
            return
        scale = 1 / _LEVEL_FACTOR


def _merge(boxes: np.ndarray, scores: np.ndarray, most: float) -> tuple[np.ndarray, np.ndarray]:
    """Averages the boxes of each face by their scores. A face takes its best box's score."""
    order = np.argsort(-scores, kind="stable")
    boxes, scores = boxes[order], scores[order]
    merged: list[np.ndarray] = []
    best = []
    while len(boxes):
        # A face is hit by the cells near its centre, which are never more than this.
        if len(merged) + len(boxes) / _MOST_HITS > most:
            raise ValueError(f"the image exceeds the limit of {most} faces; cut it into parts")
        same = box_math.overlap(boxes[:1], boxes)[0] > _SAME_FACE
        same[0] = True
        weights = scores[same] ** 6
        merged.append(weights @ boxes[same] / weights.sum())
        best.append(scores[0])
        # A face too large for its level gives finds on its parts, which are no faces of their own.
        areas, shared = box_math.area(boxes), box_math.intersection(boxes[:1], boxes)[0]
        rest = ~same & ~((shared > _WITHIN * areas) & (areas > _LEAST_PART * areas[0]))
        boxes, scores = boxes[rest], scores[rest]
    return np.reshape(merged, (-1, 4)), np.array(best)
