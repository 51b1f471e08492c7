"""`mnemoface align`: one JSON line for each image, in order."""

import argparse
import collections
import dataclasses
import json
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mnemoface.aligner import Aligner
from mnemoface.box_files import BoxFile
from mnemoface.face import Face
from mnemoface.grouping import in_groups
from mnemoface.saving import Saver, is_overlay
from mnemoface_core.files import is_image, walk
from mnemoface_core.images import read_image

_READERS = 2
_READ_AHEAD = 4


@dataclasses.dataclass
class _Job:
    path: Path
    image: np.ndarray | None = None
    boxes: np.ndarray | None = None
    error: str = ""


def align(options: argparse.Namespace) -> int:
    """Runs the command. Returns its exit status."""
    aligner = Aligner(
        options.mode,
        model_2d=options.model_2d,
        detector=options.detector,
        min_score=options.min_score,
        min_face=options.min_face,
        max_faces=options.max_faces,
    )
    folders = [path for path in options.paths if path.is_dir()]
    box_file = BoxFile(options.boxes, folders) if options.boxes else None
    jobs = [job for path in options.paths for job in _jobs_in(path)]
    saver = Saver(options.out, options.save, options.paths, [job.path for job in jobs])
    failures = 0
    with tqdm(total=len(jobs), unit="image", disable=None, delay=1, leave=False) as bar:
        loaded = _read_ahead(jobs, box_file)
        for group in in_groups(loaded, lambda job: 0 if job.image is None else job.image.nbytes):
            good = [job for job in group if job.image is not None]
            images = [job.image for job in good if job.image is not None]
            results = iter(aligner.batch(images, [job.boxes for job in good]))
            for job in group:
                failures += not _report(job, [] if job.error else next(results), saver)
            sys.stdout.flush()
            bar.update(len(group))
    return 1 if failures else 0


def _jobs_in(path: Path) -> list[_Job]:
    if not path.is_dir():
        return [_Job(path)]
    closed: list[OSError] = []
    files = walk(path, on_error=closed.append)
    jobs = [_Job(file) for file in files if is_image(file) and not is_overlay(file)]
    jobs += [
        _Job(Path(e.filename), error=f"cannot read {e.filename}: {e.strerror}") for e in closed
    ]
    if not jobs:
        _say(f"{path} holds no images")
    return jobs


def _read(job: _Job, box_file: BoxFile | None) -> _Job:
    try:
        boxes = box_file.boxes_of(job.path) if box_file else None
        return job if job.error else _Job(job.path, read_image(job.path), boxes)
    except ValueError as error:
        return _Job(job.path, error=str(error))


def _read_ahead(jobs: Sequence[_Job], box_file: BoxFile | None) -> Iterator[_Job]:
    """The jobs with their images, which are decoded while the networks run."""
    with ThreadPoolExecutor(_READERS) as readers:
        pending: collections.deque[Future[_Job]] = collections.deque()
        for job in jobs:
            pending.append(readers.submit(_read, job, box_file))
            if len(pending) > _READ_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _report(job: _Job, faces: list[Face], saver: Saver) -> bool:
    """Prints an image's line and saves its files. Returns whether all went well."""
    if job.image is None:
        print(json.dumps({"image": str(job.path), "error": job.error}))
        _say(job.error)
        return False
    print(json.dumps({"image": str(job.path), "faces": [face.to_dict() for face in faces]}))
    try:
        for usual, used in saver.save(job.path, job.image, faces):
            _say(f"kept {usual}, which differs; the result is in {used}")
    except OSError as error:
        _say(f"cannot save the results of {job.path}: {error}")
        return False
    return True


def _say(message: str) -> None:
    tqdm.write(f"mnemoface: {message}", file=sys.stderr)
