"""Places in scenes that show no face.

A place is a row of five: the scene's index, and a frame's centre and axis as x and y each.
"""

from collections.abc import Callable, Sequence

import numpy as np

from mnemoface_core import boxes, frames
from mnemoface_core.resampling import View
from mnemoface_datasets.catalog import Example
from mnemoface_datasets.face_banks import FaceBank, make_bank

_SMALLEST = 24
_TRIES = 20
_HARD_PER_PHOTO = 2

# Images and one frame in each -> the frames that a model moves those to, and its scores.
Judge = Callable[[list[np.ndarray], np.ndarray], tuple[np.ndarray, np.ndarray]]


def random_places(scenes: Sequence[Example], per_photo: int, seed: int | list[int]) -> np.ndarray:
    """Up to `per_photo` upright places in each scene."""
    random = np.random.default_rng(seed)
    places = []
    for index, scene in enumerate(scenes):
        extent = np.array(scene["image"].shape[1::-1])
        largest = max(extent.min() * 0.8, _SMALLEST)
        side = np.exp(random.uniform(np.log(_SMALLEST), np.log(largest), (10 * per_photo, 1)))
        corner = random.uniform(size=(len(side), 2)) * (extent - side)
        tries = frames.from_boxes(np.hstack([corner, corner + side]))
        free = tries[_is_free(tries, scene)][:per_photo]
        places.append(_places(np.full(len(free), index), free))
    return np.concatenate(places)


def hard_places(
    scenes: Sequence[Example], judge: Judge, count: int, seed: int | list[int]
) -> np.ndarray:
    """Up to `count` places that the judge takes most for faces."""
    owners, tries = _parts(random_places(scenes, _TRIES, seed))
    moved, scores = judge([scenes[owner]["image"] for owner in owners], tries)
    chosen = []
    for index, scene in enumerate(scenes):
        own = np.flatnonzero(owners == index)
        own = own[_is_free(moved[own], scene)]
        chosen.extend(own[np.argsort(-scores[own])[:_HARD_PER_PHOTO]])
    hardest = sorted(chosen, key=lambda row: -scores[row])[:count]
    return _places(owners[hardest], moved[hardest])


def bank(
    scenes: Sequence[Example], places: np.ndarray, view: View, points: int, parameters: int = 0
) -> FaceBank:
    """The places as faces with no point labelled."""
    owners, placed = _parts(places)
    nothing = np.zeros((len(places), points), np.int32)
    images = [scenes[owner]["image"] for owner in owners]
    fits = np.eye(1, parameters).repeat(len(places), 0)
    return make_bank(images, placed, np.zeros((*nothing.shape, 2)), nothing, view, fits)


def _is_free(placed: np.ndarray, scene: Example) -> np.ndarray:
    """Whether each frame lies in the scene, well away from its faces."""
    centres, reach = frames.to_points(placed[:, 0]), 0.8 * np.abs(placed[:, 1:])
    overlaps = boxes.overlap(np.hstack([centres - reach, centres + reach]), scene["boxes"])
    inside = (centres >= 0) & (centres < scene["image"].shape[1::-1])
    return inside.all(1) & (overlaps < 0.025).all(1)


def _places(owners: np.ndarray, placed: np.ndarray) -> np.ndarray:
    return np.column_stack([owners, frames.to_points(placed).reshape(-1, 4)]).astype(np.float32)


def _parts(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    placed = frames.to_complex(places[:, 1:].astype(float).reshape(-1, 2, 2))
    return places[:, 0].astype(int), placed
