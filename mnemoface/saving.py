"""Names and writes the files of `--save`. No file that exists is ever replaced."""

import collections
import io
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from mnemoface.drawing import draw
from mnemoface.face import Face
from mnemoface_core.files import atomic_writer
from mnemoface_datasets.pts import format_pts


def is_overlay(path: Path) -> bool:
    """Whether an earlier run drew this picture, which is then no input."""
    return bool(re.search(r"\.overlay(\.new\d+)?\.jpg$", path.name))


class Saver:
    """Mirrors the inputs' folders under `out`, from the deepest folder that holds them all."""

    def __init__(
        self, out: Path, kinds: Sequence[str], inputs: Sequence[Path], images: Sequence[Path]
    ) -> None:
        self._out, self._kinds = out, kinds
        folders = [path if path.is_dir() else path.parent for path in map(_absolute, inputs)]
        self._root = os.path.commonpath(folders)
        self._stems = collections.Counter(map(_stem_key, set(map(_absolute, images))))

    def save(self, path: Path, image: np.ndarray, faces: Sequence[Face]) -> list[tuple[Path, Path]]:
        """Writes an image's files. Returns (usual name, name used) where the first was taken."""
        path = _absolute(path)
        folder = self._out / path.parent.relative_to(self._root)
        stem = path.stem if self._stems[_stem_key(path)] == 1 else path.name
        files = ((folder / (stem + ending), data) for ending, data in self._files(image, faces))
        written = ((usual, _write_new(usual, data)) for usual, data in files)
        return [(usual, used) for usual, used in written if used != usual]

    def _files(self, image: np.ndarray, faces: Sequence[Face]) -> Iterator[tuple[str, bytes]]:
        if "overlay" in self._kinds:
            encoded = io.BytesIO()
            Image.fromarray(draw(image, faces)).save(encoded, "JPEG", quality=92, subsampling=0)
            yield ".overlay.jpg", encoded.getvalue()
        if "pts" in self._kinds:
            for number, face in enumerate(faces, 1):
                ending = ".pts" if len(faces) == 1 else f".face{number}.pts"
                yield ending, format_pts(face.landmarks).encode()


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # Unlike Path.absolute, this removes "..".


def _stem_key(path: Path) -> tuple[Path, str]:
    return path.parent, path.stem.casefold()


def _write_new(usual: Path, data: bytes) -> Path:
    """Writes under the first name that is free, unless one already holds these very bytes."""
    others = (usual.with_suffix(f".new{number}{usual.suffix}") for number in itertools.count(1))
    path = usual
    while os.path.lexists(path):
        if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
            return path
        path = next(others)
    with atomic_writer(path, durable=False) as file:
        file.write(data)
    return path
