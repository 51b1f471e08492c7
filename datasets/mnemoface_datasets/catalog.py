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
_LABEL_FILES = {".json": builders.MnemofaceCocoKeypoints, ".xml": builders.MnemofaceDlibXml}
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
    """Loads a public data set, a label file or a folder, by its name."""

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
                self._builders[name] = self._own_builder(name)
        return self._load(name, split)

    def scenes(self, name: str, split: str) -> list[Example]:
        """Examples with `image`, `boxes`, `invalid`, `clear` and `name`."""
        if name not in self._builders:
            if name == "wider_face":
                self._builders[name] = builders.MnemofaceWiderFace(self._root, self._tfds_dir)
            else:
                self._builders[name] = builders.MnemofaceFaceFree(self._root, name, self._tfds_dir)
        return self._load(name, split)

    def cache(self, name: str) -> Path:
        """A folder beside the prepared data sets, for what is slow to compute from them."""
        root = self._tfds_dir or os.environ.get("TFDS_DATA_DIR") or tfds.core.constants.DATA_DIR
        return Path(root, f"mnemoface_{name}").expanduser()

    def _own_builder(self, name: str) -> Any:
        if (builder := _LABEL_FILES.get(Path(name).suffix.lower())) is None:
            if not (self._root / name).is_dir():
                raise ValueError(
                    f"a face data set is {', '.join(_NAMED_FACES)}, a COCO .json file, a dlib .xml "
                    f"file, or a folder in {self._root} of images and .pts files, not {name!r}"
                )
            return builders.MnemofacePtsFolder(self._root / name, self._tfds_dir)
        found = [self._root / name]
        if not found[0].is_file():
            parts = Path(name).parts
            found = [path for path in walk(self._root) if path.parts[-len(parts) :] == parts]
        if not found:
            raise FileNotFoundError(
                f"{self._root} holds no {name}. Put that label file there, with its images."
            )
        if len(found) > 1:
            raise ValueError(f"{name} could be {found[0]} or {found[1]}; add its folder's name")
        return builder(found[0], self._tfds_dir)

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
