"""`mnemoface align`: one JSON line for each image, in order."""

import argparse
import contextlib
import json
import sys
from typing import Any

from tqdm import tqdm

from mnemoface.aligner import Aligner
from mnemoface.box_files import BoxFile
from mnemoface.crops import check_style
from mnemoface.face import Face
from mnemoface.grouping import in_groups
from mnemoface.jobs import Job, faces_of, jobs_in, read_ahead
from mnemoface.label_files import LabelFiles
from mnemoface.messages import say
from mnemoface.outputs import Outputs
from mnemoface.resuming import Journal
from mnemoface.saving import Names, write_new
from mnemoface_core.images import read_image


def align(aligner: Aligner, options: argparse.Namespace) -> int:
    """Runs the command. Returns its exit status."""
    check_style(options.crop_style, options.crop_size)
    with open(options.resume, "a+b") if options.resume else contextlib.nullcontext() as file:
        return _Run(aligner, options, Journal(file) if file else None).to_end()


class _Run:
    def __init__(self, aligner: Aligner, options: argparse.Namespace, journal: Journal | None):
        self._aligner, self._journal = aligner, journal
        folders = [path for path in options.paths if path.is_dir()]
        self._box_file = BoxFile(options.boxes, folders) if options.boxes else None
        out = options.out if options.save else None
        self._jobs = [job for path in options.paths for job in jobs_in(path, out)]
        self._names = Names(options.out, options.paths, [job.path for job in self._jobs])
        self._outputs = Outputs(options.save, options.crop_style, options.crop_size)
        self._labels = LabelFiles(options.out, options.save)
        self._prints = not (journal and journal.is_standard_output)
        self._failed = False

    def to_end(self) -> int:
        with tqdm(total=len(self._jobs), unit="image", disable=None, delay=1, leave=False) as bar:
            for group in in_groups(read_ahead(self._jobs, self._read), lambda j: j.size_in_bytes):
                fresh = [job for job in group if not (job.error or self._is_done(job))]
                results = dict(zip(map(id, fresh), faces_of(self._aligner, fresh), strict=True))
                for job in group:
                    self._report(job, results.get(id(job), []))
                sys.stdout.flush()
                bar.update(len(group))
        self._labels.write()
        return int(self._failed)

    def _is_done(self, job: Job) -> bool:
        return self._journal is not None and job.path in self._journal

    def _read(self, job: Job) -> Job:
        if job.error or (self._is_done(job) and not self._labels):  # Labels need the image's size.
            return job
        try:
            boxes = self._box_file.boxes_of(job.path) if self._box_file else None
            return Job(job.path, read_image(job.path), boxes)
        except ValueError as error:
            return Job(job.path, error=str(error))

    def _report(self, job: Job, faces: list[Face]) -> None:
        record: dict[str, Any] = {"image": str(job.path)}
        newly_done = False
        if job.error:
            record["error"] = job.error
            self._fail(job.error)
        elif self._journal and self._is_done(job):
            record["faces"] = self._journal.faces_of(job.path)
        else:
            record["faces"] = [face.to_dict() for face in faces]
            newly_done = self._save(job, faces)
        if self._labels and job.image is not None and not job.error:
            self._labels.add(job.path, job.image.shape, record["faces"])
        line = json.dumps(record)
        if self._journal and newly_done:
            self._journal.add(line)
        if self._prints:
            print(line)

    def _save(self, job: Job, faces: list[Face]) -> bool:
        assert job.image is not None
        if not self._outputs.kinds:
            return True
        base = self._names.base(job.path)
        try:
            for name, data in self._outputs.files(base.name, job.image, faces):
                write_new(base.with_name(name), data)
        except (OSError, ValueError) as error:
            self._fail(f"cannot save the results of {job.path}: {error}")
            return False
        return True

    def _fail(self, message: str) -> None:
        say(message)
        self._failed = True
