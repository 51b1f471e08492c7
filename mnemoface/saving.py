"""Names and writes the files of `--save`. No file that exists is ever replaced."""

import collections
import contextlib
import filecmp
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from mnemoface.messages import say
from mnemoface_core.files import partial_beside


class Names:
    """Mirrors the inputs' folders under `out`, from the deepest folder that holds them all."""

    def __init__(self, out: Path, inputs: Sequence[Path], images: Sequence[Path]) -> None:
        self._out = out
        folders = [path if path.is_dir() else path.parent for path in map(absolute, inputs)]
        self._root = os.path.commonpath(folders)
        self._stems = collections.Counter(map(_stem_key, set(map(absolute, images))))

    def base(self, path: Path) -> Path:
        """What the names of an image's files start with."""
        path = absolute(path)
        stem = path.stem if self._stems[_stem_key(path)] == 1 else path.name
        return self._out / path.parent.relative_to(self._root) / stem


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # Unlike Path.absolute, this removes "..".


def _stem_key(path: Path) -> tuple[Path, str]:
    return path.parent, path.stem.casefold()


@contextlib.contextmanager
def new_file(usual: Path) -> Iterator[Path]:
    """A hidden path to write to. When the block ends, its file gets the first name that is free.

    If one of the names already holds these very bytes, nothing is added.
    """
    with partial_beside(usual) as partial:
        yield partial
        others = (usual.with_suffix(f".new{number}{usual.suffix}") for number in itertools.count(1))
        for path in itertools.chain([usual], others):
            if not os.path.lexists(path):
                partial.rename(path)
                break
            if path.is_file() and filecmp.cmp(path, partial, shallow=False):
                break
        if path != usual:
            say(f"kept {usual}, which differs; the result is in {path}")


def write_new(usual: Path, data: bytes) -> None:
    with new_file(usual) as partial:
        partial.write_bytes(data)
