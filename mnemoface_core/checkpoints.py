"""The state that a training run resumes from."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mnemoface_core import model_files

CHECKPOINT_FILE = "checkpoint.npz"


@dataclasses.dataclass
class Progress:
    step: int = 0
    best_error: float = math.inf
    seconds: float = 0.0


class Checkpoint:
    """One file, replaced atomically, that holds named variables and the run's progress."""

    def __init__(
        self, folder: Path, kind: str, settings: Mapping[str, Any], variables: Sequence[Any]
    ) -> None:
        """`settings` are those that must not change when a run resumes."""
        self.path = folder / CHECKPOINT_FILE
        self._kind = f"{kind} checkpoint"
        self._settings = settings
        self._variables = variables

    def save(self, progress: Progress) -> None:
        header = {"settings": self._settings, "progress": dataclasses.asdict(progress)}
        arrays = {name: variable.numpy() for name, variable in self._variables}
        model_files.write(self.path, self._kind, header, arrays)

    def restore(self) -> Progress:
        header, arrays = model_files.read(self.path, self._kind)
        for name, value in self._settings.items():
            if header["settings"].get(name, value) != value:
                raise ValueError(
                    f"{self.path} belongs to a run with --{name}={header['settings'][name]}, not "
                    f"{value}. Use that value to resume it, or another --train_dir."
                )
        model_files.assign(self._variables, arrays, self.path)
        return Progress(**header["progress"])
