"""Runs the detector's network over a picture of any size."""

from typing import Any

import numpy as np

from mnemoface.detector.network import BOX_UNIT, SIDE_MULTIPLE, STRIDE, DetectorNetwork
from mnemoface_core import boxes as box_math
from mnemoface_core import flow, pixels
from mnemoface_core.graphs import ImageGraph
from mnemoface_core.resampling import shrink

MIN_FACE = 20  # The first level is scaled so that the smallest wanted face is this wide.

_LEVEL_FACTOR = 3
_LEVEL_TOP = 72
# A large level runs in tiles, which bounds the memory. Each sees a margin of its neighbours.
_TILE, _MARGIN = 768, 48
_SAME_FACE = 0.35
_WITHIN, _LEAST_PART = 0.8, 0.15
_MOST_HITS = 25
_TO_CENTRES = np.array([0.5, 0.5, 0.5, 0.5, 0])


class Finder:
    def __init__(self, network: DetectorNetwork) -> None:
        self._network = ImageGraph(network, [1, None, None, 3])

    def find(
        self, image: np.ndarray, min_face: float, min_score: float, most: float = np.inf
    ) -> tuple[np.ndarray, np.ndarray]:
        """[faces, 4] boxes and their scores, best first. More than `most` faces are an error."""
        threshold = float(np.log(min_score / (1 - min_score)))

        # Ever smaller copies, down to one in which a face that fills the frame is small enough.
        def search(larger: np.ndarray, scale: float, found: np.ndarray) -> tuple[Any, ...]:
            level = shrink(larger, scale)
            rows, columns = (-(-side // _TILE) for side in level.shape[:2])
            hits = flow.gathered(
                lambda i: self._hits(level, i // columns * _TILE, i % columns * _TILE, threshold),
                rows * columns,
            )
            down, across = (image.shape[i] / level.shape[i] for i in (0, 1))
            hits = hits * np.stack([across, down, across, down, 1.0]) - _TO_CENTRES
            going = np.minimum(*level.shape[:2]) >= _LEVEL_TOP
            return going, level, 1 / _LEVEL_FACTOR, np.concatenate([found, hits])

        scale = MIN_FACE / min_face
        going = np.minimum(*image.shape[:2]) * scale >= MIN_FACE / 2
        *_, found = flow.repeated(search, going, image, scale, np.zeros((0, 5)))
        merged = _merged(found, most)
        return merged[:, :4], merged[:, 4]

    def _hits(self, level: np.ndarray, y: int, x: int, threshold: float) -> np.ndarray:
        """[hits, 5] in the tile that starts there: boxes from the level's corner, and scores."""
        above, before = _MARGIN * (y > 0), _MARGIN * (x > 0)
        tile = level[y - above : y + _TILE + _MARGIN, x - before : x + _TILE + _MARGIN]
        rows = -(-np.minimum(tile.shape[0] - above, _TILE) // STRIDE)
        columns = -(-np.minimum(tile.shape[1] - before, _TILE) // STRIDE)
        tile = pixels.pad(tile, *(-side % SIDE_MULTIPLE for side in tile.shape[:2]))
        cells = self._network(tile[None])[0, above // STRIDE :, before // STRIDE :]
        cells = cells[:rows, :columns].reshape(-1, 5)
        places = np.flatnonzero(cells[:, 0] > threshold)

        def decoded() -> np.ndarray:
            hits = cells[places]
            centres = np.stack([x + places % columns * STRIDE, y + places // columns * STRIDE], -1)
            centres = centres + STRIDE / 2 + hits[:, 1:3] * BOX_UNIT
            reach, scores = np.exp(hits[:, 3:]) * (BOX_UNIT / 2), 1 / (1 + np.exp(-hits[:, :1]))
            return np.concatenate([centres - reach, centres + reach, scores], 1)

        return flow.when(places.shape[0] > 0, decoded, np.zeros((0, 5)))


def _merged(hits: np.ndarray, most: float) -> np.ndarray:
    """Averages the boxes of each face by their scores. A face takes its best box's score."""
    too_many = f"the image exceeds the limit of {most} faces; cut it into parts"

    def merge_best(hits: np.ndarray, faces: np.ndarray) -> tuple[Any, ...]:
        # A face is hit by the cells near its centre, which are never more than this.
        flow.require(faces.shape[0] + hits.shape[0] / _MOST_HITS <= most, too_many)
        best, others = hits[:1], hits[1:]
        same = box_math.paired_overlap(best[:, :4], others[:, :4]) > _SAME_FACE
        own = np.concatenate([best, others[same]])
        weights = own[:, 4] ** 4
        face = np.concatenate([weights @ own[:, :4] / weights.sum(), best[0, 4:]])
        # A face too large for its level gives finds on its parts, which are no faces of their own.
        areas = box_math.area(hits[:, :4])
        shared = box_math.intersection(best[:, :4], others[:, :4])
        parts = (shared > _WITHIN * areas[1:]) & (areas[1:] > _LEAST_PART * areas[0])
        rest = others[~(same | parts)]
        return rest.shape[0] > 0, rest, np.concatenate([faces, face[None]])

    hits = hits[np.argsort(-hits[:, 4], kind="stable")]
    return flow.repeated(merge_best, hits.shape[0] > 0, hits, np.zeros((0, 5)))[1]
