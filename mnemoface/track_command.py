"""`mnemoface track`: one JSON line for each frame."""

import argparse
import contextlib
import itertools
import json
from pathlib import Path

from tqdm import tqdm

from mnemoface import clip_files
from mnemoface.aligner import Aligner
from mnemoface.messages import say
from mnemoface.saving import absolute, new_file

_WRITERS = {
    "csv": (".csv", clip_files.table_writer),
    "overlay": (".overlay.mp4", clip_files.overlay_writer),
}


def track(aligner: Aligner, options: argparse.Namespace) -> int:
    """Runs the command. Returns its exit status."""
    path = Path(options.video)
    is_camera = options.video.isdecimal() and not path.exists()
    stem = f"camera{path}" if is_camera else absolute(path).name if path.is_dir() else path.stem
    source = int(options.video) if is_camera else path
    frames = aligner.track(source, fps=options.fps, keep_images="overlay" in options.save)
    first = list(itertools.islice(frames, 1))  # A clip that cannot be read leaves no files.
    if not first:
        raise ValueError(f"{path} holds no frames")
    stopped: BaseException | None = None
    with contextlib.ExitStack() as files:
        writers = [
            files.enter_context(
                writer(files.enter_context(new_file(options.out / (stem + ending))))
            )
            for kind, (ending, writer) in _WRITERS.items()
            if kind in options.save
        ]
        try:
            everything = itertools.chain(first, frames)
            for frame in tqdm(everything, unit="frame", disable=None, delay=1, leave=False):
                for write in writers:
                    write(frame)
                print(json.dumps(frame.to_dict()), flush=True)
        except (ValueError, KeyboardInterrupt, BrokenPipeError) as error:
            stopped = error  # The files are still finished, with the frames that were read.
    if isinstance(stopped, ValueError):
        say(stopped)
    elif stopped:
        raise stopped
    return int(stopped is not None)
