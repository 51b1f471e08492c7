"""The `mnemoface` command's arguments. Nothing slow is imported until they have been checked."""

import argparse
import importlib.metadata
import importlib.util
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from mnemoface import defaults

_SETTINGS = ("mode", "model_2d", "model_3d", "detector", "min_score", "min_face", "max_faces")


def _add_saving(command: argparse.ArgumentParser, outputs: Sequence[str]) -> None:
    def kinds_in(text: str) -> list[str]:
        kinds = [kind.strip() for kind in text.split(",")]
        for kind in kinds:
            if kind not in outputs:
                raise argparse.ArgumentTypeError(f"{kind!r} is not one of {', '.join(outputs)}")
        return kinds

    add = command.add_argument
    listed = "any of " + ",".join(outputs)
    add("--save", type=kinds_in, action="extend", default=[], metavar="KINDS", help=listed)
    add("--out", type=Path, default=Path("out"), metavar="DIR", help="where to save (%(default)s)")


def _add_settings(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--mode", choices=defaults.MODES, default="2d", help="MDM, 3DDFA or both (%(default)s)")
    add("--model-2d", metavar="DIR", help="a folder that mdm_tf.train wrote")
    add("--model-3d", metavar="DIR", help="a folder that ddfa_tf.train wrote")
    add("--detector", metavar="DIR", help="a folder that mnemoface.detector.train wrote")
    text = "leave out faces that score less (%(default)s)"
    add("--min-score", type=float, default=defaults.MIN_SCORE, metavar="S", help=text)
    text = "the smallest face to look for, from 20 (%(default)s)"
    add("--min-face", type=float, default=defaults.MIN_FACE, metavar="PX", help=text)
    add("--max-faces", type=int, metavar="N", help="keep the N largest faces")


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="mnemoface", description="Face alignment.")
    version = importlib.metadata.version("mnemoface")
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(dest="command", required=True)

    text = "Prints one JSON line for each image. The exit status is 0 if all were read."
    align = commands.add_parser("align", help="fit the faces in photos", description=text)
    add = align.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="images, or folders to search")
    _add_settings(align)
    _add_saving(align, defaults.OUTPUTS)
    add("--boxes", type=Path, metavar="FILE", help="fit these boxes (JSON or CSV); find no faces")
    add("--crop-style", choices=defaults.CROP_STYLES, default="arcface", help="(%(default)s)")
    add("--crop-size", type=int, metavar="PX", help="(112 for arcface, 1024 for ffhq)")
    add("--resume", type=Path, metavar="FILE", help="add the lines to FILE; skip the images it has")

    text = "Prints one JSON line for each frame. The exit status is 0 if all were read."
    track = commands.add_parser("track", help="follow the faces in a video", description=text)
    add = track.add_argument
    add("video", metavar="VIDEO", help="a file, a folder of frames, or a camera's index")
    _add_settings(track)
    _add_saving(track, defaults.CLIP_OUTPUTS)
    add("--fps", type=float, default=defaults.FPS, help="the rate of a folder (%(default)s)")

    text = "Writes a model that runs without this package, and prints its folder."
    export = commands.add_parser("export", help="write a model for serving", description=text)
    add = export.add_argument
    add("folder", type=Path, metavar="DIR", help="a SavedModel goes into its next version folder")
    _add_settings(export)
    text = "one SavedModel for whole photos, or a file for each network (%(default)s)"
    add("--format", choices=defaults.EXPORT_FORMATS, default="savedmodel", help=text)
    add("--custom-ops", action="store_true", help="keep the compiled ops; it then needs them")

    text = "Writes sharded JSON lines. Beam's own flags, such as --runner, go after --."
    bulk = commands.add_parser("bulk", help="fit many photos on Apache Beam", description=text)
    add = bulk.add_argument
    add("patterns", nargs="+", metavar="PATTERN", help="files, folders or patterns with * and **")
    add("--out", required=True, metavar="DIR", help="gets results-*.jsonl and errors-*.jsonl")
    _add_settings(bulk)

    argv = list(sys.argv[1:] if argv is None else argv)
    end = argv.index("--") if argv[:1] == ["bulk"] and "--" in argv else len(argv)
    options = parser.parse_args(argv[:end])
    options.beam_flags, saved = argv[end + 1 :], getattr(options, "save", ())
    if options.mode == "2d" and (kinds := [k for k in saved if k in defaults.OUTPUTS_3D]):
        align.error(f"--save {kinds[0]} needs --mode 3d or --mode both")
    return options


def _start_tensorflow() -> None:
    """Its first notes on oneDNN and CUDA heed no log level, and say nothing to our users."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    with open(os.devnull, "wb") as nowhere, open(os.dup(2), "wb") as standard_error:
        os.dup2(nowhere.fileno(), 2)
        try:
            import tensorflow as tf

            tf.config.list_physical_devices()
        finally:
            os.dup2(standard_error.fileno(), 2)


def _run(options: argparse.Namespace) -> int:
    _start_tensorflow()
    from PIL import Image

    from mnemoface.align_command import align
    from mnemoface.aligner import Aligner
    from mnemoface.track_command import track

    # Pillow warns beyond its setting, and refuses beyond twice that.
    Image.MAX_IMAGE_PIXELS = defaults.MOST_PIXELS // 2
    warnings.simplefilter("ignore", Image.DecompressionBombWarning)
    settings = {name: getattr(options, name) for name in _SETTINGS}
    if options.command == "bulk":
        if not importlib.util.find_spec("apache_beam"):
            raise ValueError("bulk needs `pip install 'mnemoface[beam]'`")
        from mnemoface.bulk_command import bulk

        return bulk(settings, options)
    aligner = Aligner(**settings)
    if options.command == "export":
        print(aligner.export(options.folder, options.format, options.custom_ops))
        return 0
    return (align if options.command == "align" else track)(aligner, options)


def main(argv: Sequence[str] | None = None) -> NoReturn:
    options = _parse(argv)
    try:
        sys.exit(_run(options))
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (ValueError, OSError) as error:
        print(f"mnemoface: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
