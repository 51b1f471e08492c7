"""The file of `--resume`: the lines of a run that was stopped, to which this run adds its own."""

import json
import os
import sys
from pathlib import Path
from typing import Any, BinaryIO

from mnemoface.saving import absolute

_LINE_START = b'{"image": '


class Journal:
    def __init__(self, file: BinaryIO) -> None:
        """Takes a file that is open for reading and appending."""
        self._file = file
        self._places: dict[Path, int] = {}
        file.seek(place := 0)
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n") and _LINE_START.startswith(line[: len(_LINE_START)]):
                file.truncate(place)  # The run was stopped in the middle of this line.
                break
            try:
                if line.strip() and "faces" in (record := json.loads(line)):
                    self._places[absolute(Path(record["image"]))] = place
                elif line.strip() and "error" not in record:
                    raise KeyError("faces")
            except (ValueError, KeyError, TypeError) as error:
                raise ValueError(f"{file.name}, line {number}, is no line of `align`") from error
            place += len(line)

    def __contains__(self, image: Path) -> bool:
        return absolute(image) in self._places

    @property
    def is_standard_output(self) -> bool:
        try:
            return os.path.sameopenfile(self._file.fileno(), sys.stdout.fileno())
        except OSError:
            return False

    def faces_of(self, image: Path) -> list[dict[str, Any]]:
        self._file.seek(self._places[absolute(image)])
        return list(json.loads(self._file.readline())["faces"])

    def add(self, line: str) -> None:
        self._file.write(f"{line}\n".encode())
        self._file.flush()
