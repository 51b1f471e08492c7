"""`mnemoface bulk`: aligns many files on a Beam runner, into sharded JSON lines."""

import argparse
import glob
import os
from typing import Any

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions

from mnemoface.beam import AlignFiles, write_lines
from mnemoface.messages import say


def bulk(settings: dict[str, Any], options: argparse.Namespace) -> int:
    """Runs the command. Returns its exit status."""
    results, errors = (FileSystems.join(options.out, name) for name in ("results", "errors"))
    if _shards(results) or _shards(errors):
        raise ValueError(f"{options.out} holds the lines of another run; choose another --out")
    flags = PipelineOptions(options.beam_flags)
    standard = flags.view_as(StandardOptions)
    standard.runner = standard.runner or "FnApiRunner"  # Beam's own default downloads a program.
    pipeline = beam.Pipeline(options=flags)
    records = pipeline | beam.Create(map(os.fsencode, options.patterns)) | AlignFiles(**settings)
    write_lines(records.results, results)
    write_lines(records.errors, errors)
    try:
        pipeline.run().wait_until_finish()
    except Exception as error:  # Each runner raises its own kinds, and status 1 means bad files.
        raise ValueError(f"the pipeline failed: {error}") from error
    failed = any(shard.size_in_bytes for shard in _shards(errors))
    if failed:
        say(f"some inputs could not be read; {errors}-*.jsonl lists them")
    return int(failed)


def _shards(prefix: str) -> list[Any]:
    return list(FileSystems.match([f"{glob.escape(prefix)}-*.jsonl"])[0].metadata_list)
