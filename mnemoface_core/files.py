"""Finding files, and writing them whole or not at all."""

import contextlib
import os
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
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


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


@contextlib.contextmanager
def atomic_writer(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error.

    A `durable` file is whole after a power cut too, which costs a wait for the disk.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
