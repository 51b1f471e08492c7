"""Finds data sets by name under one folder, prepares them, and loads their splits."""

import dataclasses
import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from mnemoface_core.files import walk
from mnemoface_core.flags import require, setting
from mnemoface_datasets import builders

Example = dict[str, Any]

_NAMED_FACES: dict[str, Any] = {
    "300w": builders.Mnemoface300w,
    "300w_lp": builders.Mnemoface300wLp,
    "300w_lp_whole": functools.partial(builders.Mnemoface300wLp, whole=True),
    "aflw2000": builders.MnemofaceAflw2000,
}
_READ = tfds.ReadConfig(try_autocache=False)


@dataclasses.dataclass(frozen=True)
class DataSettings:
    data_dir: str = setting("", "A folder that holds the data sets, at any depth.")
    tfds_dir: str = setting("", "Where prepared data sets are kept. By default, where TFDS does.")

    def __post_init__(self) -> None:
        require(os.path.isdir(self.data_dir), self, "data_dir", "a folder that holds the data sets")


def column(examples: Sequence[Example], key: str) -> np.ndarray:
    return np.array([example[key] for example in examples])


def complete_faces(examples: Sequence[Example]) -> list[Example]:
    """The examples that have all of 68 points labelled."""
    complete = [example for example in examples if np.count_nonzero(example["visibility"]) == 68]
    if not complete or len(complete[0]["points"]) != 68:
        raise ValueError("the data set has no face with all of 68 points labelled")
    return complete


def parse_shares(text: str) -> dict[str, float]:
    """ "a:3,b:1" -> {"a": 0.75, "b": 0.25}. A name without a number counts 1."""
    weights = {}
    for item in filter(None, map(str.strip, text.split(","))):
        name, _, number = item.rpartition(":")
        if not number.replace(".", "", 1).isdigit():
            name, number = item, "1"
        if not float(number):
            raise ValueError(f"the share of the data set {name} must be above 0")
        weights[name] = float(number)
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


class Catalog:
    """Loads a public data set, a COCO file or a face-free folder, by its name."""

    def __init__(self, settings: DataSettings) -> None:
        self._root = Path(settings.data_dir)
        self._tfds_dir = settings.tfds_dir or None
        self._builders: dict[str, Any] = {}

    def faces(self, name: str, split: str) -> list[Example]:
        """Examples with `image`, `box`, `points`, `visibility`, `name`, `subset` and any extras."""
        if name not in self._builders:
            if name in _NAMED_FACES:
                self._builders[name] = _NAMED_FACES[name](self._root, self._tfds_dir)
            else:
                path = self._find_coco(name)
                self._builders[name] = builders.MnemofaceCocoKeypoints(path, self._tfds_dir)
        return self._load(name, split)

    def scenes(self, name: str, split: str) -> list[Example]:
        """Examples with `image`, `boxes`, `invalid`, `clear` and `name`."""
        if name not in self._builders:
            if name == "wider_face":
                self._builders[name] = builders.MnemofaceWiderFace(self._root, self._tfds_dir)
            else:
                self._builders[name] = builders.MnemofaceFaceFree(self._root, name, self._tfds_dir)
        return self._load(name, split)

    def _find_coco(self, name: str) -> Path:
        if not name.lower().endswith(".json"):
            known = ", ".join(_NAMED_FACES)
            raise ValueError(f"a face data set is {known} or a COCO .json file, not {name!r}")
        found = [path for path in walk(self._root.absolute()) if path.match(name)]
        if not found:
            raise FileNotFoundError(
                f"{self._root} holds no {name}. Put that COCO keypoint file there, with its images."
            )
        if len(found) > 1:
            raise ValueError(f"{name} could be {found[0]} or {found[1]}; add its folder's name")
        return found[0]

    def _load(self, name: str, split: str) -> list[Example]:
        builder = self._builders[name]
        builder.prepare()
        if split not in builder.info.splits:
            raise ValueError(
                f"{name} under {self._root} has no {split} photos, only "
                f"{' and '.join(builder.info.splits)} ones. Add the rest of the data set there."
            )
        examples = tfds.as_numpy(builder.as_dataset(split, read_config=_READ))
        return sorted(examples, key=lambda example: example["name"])
