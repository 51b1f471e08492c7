"""The images that a command was asked for: finding them, decoding them ahead, aligning them."""

import collections
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from mnemoface.aligner import Aligner
from mnemoface.face import Face
from mnemoface.messages import say
from mnemoface.saving import absolute
from mnemoface_core.files import is_image, is_saved_picture, walk
from mnemoface_core.model_files import ModelFileError

_READERS = 2
_READ_AHEAD = 4

Name = TypeVar("Name", Path, str)  # Files in an object store have no `Path`.


@dataclasses.dataclass
class Job(Generic[Name]):
    path: Name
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


def faces_of(aligner: Aligner, jobs: Sequence[Job]) -> list[list[Face]]:
    """For jobs that have been read. One that is beyond a limit gets an `error` and no faces."""
    images = [job.image for job in jobs if job.image is not None]
    try:
        return aligner.batch(images, [job.boxes for job in jobs])
    except ModelFileError:
        raise
    except ValueError as error:
        if len(jobs) == 1:
            jobs[0].error = f"cannot align {jobs[0].path}: {error}"
        return [[]] if len(jobs) == 1 else [faces_of(aligner, [job])[0] for job in jobs]
