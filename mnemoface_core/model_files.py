"""The stored form of weights and checkpoints.

A stored file is a NumPy `.npz` archive without pickles. Its entry `header` is JSON that holds
`format_version`, the `kind` of file, and the settings that rebuild the model. The other
entries are named arrays.
"""

import dataclasses
import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import keras
import numpy as np

from mnemoface_core.files import atomic_writer

FORMAT_VERSION = 1
MODEL_FILE = "model.npz"


class ModelFileError(ValueError):
    """A stored file cannot be used. The message names it."""


def write(path: Path, kind: str, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, "kind": kind, **header})
    with atomic_writer(path) as file:
        np.savez(file, allow_pickle=False, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def read(path: Path, kind: str | None) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays of a file of this kind, or of any."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").tobytes())
        version, found = header["format_version"], header["kind"]
    except OSError as error:
        raise ModelFileError(f"cannot read {path}: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise ModelFileError(f"{path} is damaged or is not a Mnemoface file: {error}") from error
    if version != FORMAT_VERSION:
        raise ModelFileError(
            f"{path} has format version {version}; this release reads version {FORMAT_VERSION}"
        )
    if kind not in (None, found):
        raise ModelFileError(f"{path} is of the kind {found!r}, where {kind!r} is needed")
    return header, arrays


def assign(variables: Iterable[tuple[str, Any]], arrays: Mapping[str, Any], path: Path) -> None:
    """Sets each named variable from the array of that name, which was read from `path`."""
    for name, variable in variables:
        if name not in arrays or arrays[name].shape != tuple(variable.shape):
            raise ModelFileError(f"{path} holds no {name} of shape {tuple(variable.shape)}")
        variable.assign(arrays[name])


class StoredModel(keras.Model):
    """A Keras model that a dataclass of settings rebuilds.

    A subclass creates all its weights in `__init__`. Their names are unique, and are the keys in
    the stored file: renaming one needs a migration.
    """

    KIND: ClassVar[str]
    SETTINGS: ClassVar[type[Any]]

    def __init__(self, settings: Any) -> None:
        if (backend := keras.backend.backend()) != "tensorflow":
            raise RuntimeError(f"Keras runs on {backend}; set KERAS_BACKEND=tensorflow")
        super().__init__(name=self.KIND, dtype="float32", autocast=False)
        self.settings = settings
        self.built = True

    def named_weights(self) -> list[tuple[str, Any]]:
        return [(variable.name, variable) for variable in self.weights]

    def stored_arrays(self) -> dict[str, np.ndarray]:
        return {name: variable.numpy() for name, variable in self.named_weights()}

    @classmethod
    def rebuilt(cls, settings: Any, arrays: Mapping[str, np.ndarray]) -> Self:
        """A model for stored arrays to be assigned to."""
        return cls(settings)

    def take_weights(self, folder: str | os.PathLike[str]) -> int:
        """Takes another model's weights, of any kind, where name and shape agree. Counts them.

        Weights with no layer's name before theirs describe the data, and are not taken.
        """
        path = Path(folder, MODEL_FILE)
        _, arrays = read(path, None)
        shared = [
            (name, variable)
            for name, variable in self.named_weights()
            if name in arrays and arrays[name].shape == tuple(variable.shape) and "." in name
        ]
        if not any(name.endswith("kernel") for name, _ in shared):
            raise ModelFileError(f"{path} shares no layer with this network")
        assign(shared, arrays, path)
        return len(shared)

    def save_folder(self, folder: str | os.PathLike[str], **notes: Any) -> None:
        """Writes the model, with JSON `notes` on how it was made."""
        header = {"settings": dataclasses.asdict(self.settings), "notes": notes}
        write(Path(folder, MODEL_FILE), self.KIND, header, self.stored_arrays())

    @classmethod
    def from_folder(cls, folder: str | os.PathLike[str]) -> Self:
        path = Path(folder, MODEL_FILE)
        header, arrays = read(path, cls.KIND)
        try:
            model = cls.rebuilt(cls.SETTINGS(**header["settings"]), arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise ModelFileError(f"{path} has settings that build no model: {error}") from error
        assign(model.named_weights(), arrays, path)
        return model
