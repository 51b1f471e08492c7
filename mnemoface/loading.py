"""Loads a network when it is first needed."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from mnemoface import process
from mnemoface_core import model_files

Folder = str | os.PathLike[str]
T = TypeVar("T")


class OnFirstUse(Generic[T]):
    """Builds a network when it is first needed. A copy that is unpickled builds its own."""

    def __init__(self, runner: Callable[[Any], T], network: Any, folder: Folder) -> None:
        self._recipe = runner, network, Path(folder).absolute()
        self._lock = threading.Lock()
        self._built: T | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._recipe

    def settings(self) -> dict[str, Any]:
        """Raises now if the folder holds no such model. This does not start TensorFlow."""
        _, network, folder = self._recipe
        header, _ = model_files.read(folder / model_files.MODEL_FILE, network.KIND)
        return dict(header.get("settings", {}))

    def network(self) -> model_files.StoredModel:
        """A new copy of the Keras model."""
        _, network, folder = self._recipe
        with process.as_guest():
            return network.from_folder(folder)

    def get(self) -> T:
        with self._lock:
            if self._built is None:
                with process.as_guest():
                    self._built = self._recipe[0](self.network())
            return self._built
