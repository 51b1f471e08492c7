"""Writes an export whole or not at all, and replaces nothing."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from mnemoface_core.files import partial_beside


def next_version(folder: Path) -> Path:
    """In TensorFlow Serving's layout, a model's folder holds its versions as 1, 2 and so on."""
    names = os.listdir(folder) if folder.exists() else []
    return folder / str(1 + max((int(name) for name in names if name.isdecimal()), default=0))


@contextlib.contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A hidden folder whose content appears as `folder` once the block ends without an error."""
    if folder.exists() and os.listdir(folder):
        raise FileExistsError(f"{folder} is not empty; export into a new or empty folder")
    existed = folder.exists()  # It may be the working folder or a mount, which cannot be replaced.
    with partial_beside(folder / "inside" if existed else folder) as partial:
        partial.mkdir()
        yield partial
        for source in list(partial.iterdir()) if existed else [partial]:
            source.rename(folder / source.name if existed else folder)
