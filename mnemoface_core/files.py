"""Finding files, and writing them whole or not at all."""

import contextlib
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import BinaryIO

from mnemoface_core.images import IMAGE_SUFFIXES


def _fail(error: OSError) -> None:
    raise error


def walk(folder: Path, on_error: Callable[[OSError], None] = _fail) -> Iterator[Path]:
    """Every file at any depth, in sorted order. Hidden files and folders are passed over.

    Links are followed, and a folder that they lead to twice is read once.
    """
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def is_image(path: PurePath) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def is_saved_picture(path: Path) -> bool:
    """Whether an image is named as one that `mnemoface align` saves."""
    endings = r"\.(overlay|crop|mask|depth|pncc|texture)(\.new\d+)?\.(jpg|png)$"
    return bool(re.search(endings, path.name))


def in_numeric_order(name: str) -> list[int | str]:
    """A key that sorts "9" before "10"."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split("([0-9]+)", name))]


@contextlib.contextmanager
def partial_beside(path: Path) -> Iterator[Path]:
    """A new hidden name in `path`'s folder. What is left there is removed at the end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
    finally:
        shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)


@contextlib.contextmanager
def atomic_writer(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error.

    It is whole after a power cut too.
    """
    with partial_beside(path) as partial:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
