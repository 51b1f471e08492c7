"""The pictures that a batch of faces lies in, and their crops."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from mnemoface_core import flow
from mnemoface_core.resampling import Halvings, View, cut, cut_traced
from mnemoface_core.tracing import Traced


class Pictures(Protocol):
    def __getitem__(self, rows: Any) -> "Pictures":
        """Those of some of the faces."""

    def crops(self, placed: np.ndarray, view: View) -> np.ndarray:
        """[faces, size, size, 3]: the view of each face's frame."""


Images = Sequence[np.ndarray] | Pictures


class _Arrays:
    def __init__(self, images: list[Halvings]) -> None:
        self._images = images

    def __getitem__(self, rows: Any) -> Pictures:
        images = self._images
        return _Arrays(images[rows] if isinstance(rows, slice) else [images[i] for i in rows])

    def crops(self, placed: np.ndarray, view: View) -> np.ndarray:
        crops = np.empty((len(placed), view.size, view.size, 3), np.uint8)
        for image, frame, crop in zip(self._images, placed.tolist(), crops, strict=True):
            cut(image, frame, view, crop)
        return crops


class _OneTraced:
    def __init__(self, image: Any) -> None:
        self._image = image

    def __getitem__(self, rows: Any) -> Pictures:
        return self

    def crops(self, placed: np.ndarray, view: View) -> np.ndarray:
        def crop(row: Any) -> np.ndarray:
            return cut_traced(self._image, placed[row], view)[None]

        return flow.gathered(crop, placed.shape[0])


def pictures_of(images: Images) -> Pictures:
    """From one image for each face. Faces in one image share its halved copies."""
    if not isinstance(images, Sequence):
        return images
    shared = {id(image): Halvings(image) for image in images}
    return _Arrays([shared[id(image)] for image in images])


def all_in(image: np.ndarray, boxes: np.ndarray) -> Pictures:
    """For faces that are all in one image, which may be traced."""
    return _OneTraced(image) if isinstance(image, Traced) else pictures_of([image] * len(boxes))
