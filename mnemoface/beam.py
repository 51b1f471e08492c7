"""Bulk alignment on Apache Beam."""

import io
import json
import os
from collections.abc import Iterator
from typing import Any

import apache_beam as beam
from apache_beam.io.filesystem import BeamIOError, CompressionTypes
from apache_beam.io.filesystems import FileSystems
from apache_beam.utils.shared import Shared

from mnemoface.aligner import Aligner
from mnemoface.file_patterns import images_matching
from mnemoface.grouping import in_groups
from mnemoface.jobs import Job, faces_of
from mnemoface_core.images import read_image

_FILES_IN_A_BATCH = 64
_ERRORS = "errors"


class Record(dict[str, Any]):
    """Beam pickles this. Its coder of plain dicts fails on a file name that is not UTF-8."""


class AlignFiles(beam.PTransform):
    """File patterns -> `results` and `errors`, which hold the records that `align` prints.

    Each file is in one of the two, once, however many patterns match it. A pattern that matches
    no image is an error too. `settings` are `Aligner`'s, and each worker must see their folders.
    """

    def __init__(self, mode: str = "2d", **settings: Any) -> None:
        super().__init__()
        self._settings = {"mode": mode, **settings}
        Aligner(**self._settings)  # Refuses bad settings before any worker starts.

    def expand(self, patterns: beam.PCollection) -> Any:
        return (
            patterns
            | "Match" >> beam.FlatMap(_matches)
            # This also deals the files out among the workers.
            | "Drop repeats" >> beam.CombinePerKey(min)
            | "Batch" >> beam.BatchElements(_FILES_IN_A_BATCH, _FILES_IN_A_BATCH)
            | "Align" >> beam.ParDo(_Align(self._settings)).with_outputs(_ERRORS, main="results")
        )


def write_lines(records: beam.PCollection, prefix: str) -> None:
    """Writes JSON lines to `prefix-00000-of-00002.jsonl` and so on."""
    name = prefix.rpartition("/")[2]
    lines = records | f"Encode {name}" >> beam.Map(json.dumps)
    lines | f"Write {name}" >> beam.io.WriteToText(prefix, ".jsonl")


def _matches(pattern: str | bytes) -> Iterator[tuple[bytes, tuple[bytes, bytes]]]:
    """A key for each file, with its name and any error. Bytes, since not every name is UTF-8."""
    try:
        names = images_matching(os.fsdecode(pattern))
    except (ValueError, OSError) as error:
        yield os.fsencode(pattern), (os.fsencode(pattern), os.fsencode(str(error)))
        return
    for name in names:
        key = name if FileSystems.get_scheme(name) else os.path.abspath(name)
        yield os.fsencode(key), (os.fsencode(name), b"")


def _read(name: str, error: str) -> Job:
    if error:
        return Job(name, error=error)
    try:
        with FileSystems.open(name, compression_type=CompressionTypes.UNCOMPRESSED) as file:
            content = io.BytesIO(file.read())
        content.name = name
        return Job(name, read_image(content))
    except (BeamIOError, OSError) as failure:
        return Job(name, error=f"cannot read {name}: {getattr(failure, 'strerror', 0) or failure}")
    except ValueError as failure:
        return Job(name, error=str(failure))


class _Align(beam.DoFn):
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings, self._shared = settings, Shared()

    def setup(self) -> None:
        self._aligner = self._shared.acquire(lambda: Aligner(**self._settings))

    def process(self, files: list[tuple[bytes, tuple[bytes, bytes]]]) -> Iterator[Any]:
        jobs = (_read(*map(os.fsdecode, file)) for _, file in files)
        for group in in_groups(jobs, lambda job: job.size_in_bytes):
            readable = [job for job in group if not job.error]
            for job, faces in zip(readable, faces_of(self._aligner, readable), strict=True):
                if not job.error:
                    yield Record(image=job.path, faces=[face.to_dict() for face in faces])
            for job in group:
                if job.error:
                    yield beam.pvalue.TaggedOutput(_ERRORS, Record(image=job.path, error=job.error))
