"""What `align --save` writes for a whole run: one COCO file, or one of dlib's XML files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mnemoface.saving import write_new
from mnemoface_core.schemes import COVERED, SEEN
from mnemoface_datasets.coco import format_coco
from mnemoface_datasets.dlib_xml import format_dlib_xml
from mnemoface_datasets.records import MODEL_LABELLED, LabelledImage

_FORMATS = {"coco": ("labels.json", format_coco), "dlib": ("labels.xml", format_dlib_xml)}


class LabelFiles:
    def __init__(self, out: Path, kinds: Sequence[str]) -> None:
        self._out = out
        self._formats = [_FORMATS[kind] for kind in _FORMATS if kind in kinds]
        self._images: list[LabelledImage] = []

    def __bool__(self) -> bool:
        return bool(self._formats)

    def add(self, path: Path, shape: Sequence[int], faces: Sequence[dict[str, Any]]) -> None:
        boxes, points, confidences = (
            np.array([face[key] for face in faces]) for key in ("box", "landmarks", "confidence")
        )
        # Both formats name an image from the label file's folder.
        name = Path(os.path.relpath(path.parent.resolve() / path.name, self._out.resolve()))
        visibility = np.where(confidences >= 0.5, SEEN, COVERED).astype(np.int8)
        self._images.append(
            LabelledImage(name.as_posix(), shape[1], shape[0], boxes, points, visibility)
        )

    def write(self) -> None:
        for name, formatted in self._formats:
            write_new(self._out / name, formatted(self._images, MODEL_LABELLED))
