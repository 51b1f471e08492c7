"""The images that `align` was asked for: finding them, and decoding them while the networks run."""

import collections
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from mnemoface.messages import say
from mnemoface.saving import absolute
from mnemoface_core.files import is_image, is_saved_picture, walk

_READERS = 2
_READ_AHEAD = 4


@dataclasses.dataclass
class Job:
    path: Path
    image: np.ndarray | None = None
    boxes: np.ndarray | None = None
    error: str = ""

    @property
    def size_in_bytes(self) -> int:
        return 0 if self.image is None else self.image.nbytes


def jobs_in(path: Path, out: Path | None) -> list[Job]:
    """A file, or a folder's images but for those that a run has saved under `out`."""
    if not path.is_dir():
        return [Job(path)]
    closed: list[OSError] = []
    jobs = [
        Job(file)
        for file in filter(is_image, walk(path, on_error=closed.append))
        if not (out and is_saved_picture(file) and absolute(file).is_relative_to(absolute(out)))
    ]
    jobs += [Job(Path(e.filename), error=f"cannot read {e.filename}: {e.strerror}") for e in closed]
    if not jobs:
        say(f"{path} holds no images")
    return jobs


def read_ahead(jobs: Sequence[Job], read: Callable[[Job], Job]) -> Iterator[Job]:
    with ThreadPoolExecutor(_READERS) as readers:
        pending: collections.deque[Future[Job]] = collections.deque()
        for job in jobs:
            pending.append(readers.submit(read, job))
            if len(pending) > _READ_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
