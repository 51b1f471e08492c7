"""The `mnemoface` command's arguments. Nothing slow is imported until they have been checked."""

import argparse
import importlib.metadata
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from mnemoface import defaults


def _outputs(text: str) -> list[str]:
    kinds = [kind.strip() for kind in text.split(",")]
    for kind in kinds:
        if kind not in defaults.OUTPUTS:
            raise argparse.ArgumentTypeError(
                f"{kind!r} is not one of {', '.join(defaults.OUTPUTS)}"
            )
    return kinds


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mnemoface", description="Face alignment.")
    parser.add_argument(
        "--version", action="version", version=importlib.metadata.version("mnemoface")
    )
    commands = parser.add_subparsers(dest="command", required=True)
    align = commands.add_parser(
        "align",
        help="find faces and landmarks in photos",
        description="Prints one JSON line for each image. The exit status is 0 if all were read.",
    )
    add = align.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="images, or folders to search")
    add(
        "--save",
        type=_outputs,
        action="extend",
        default=[],
        metavar="KINDS",
        help="any of " + ",".join(defaults.OUTPUTS),
    )
    add("--out", type=Path, default=Path("out"), metavar="DIR", help="where to save (%(default)s)")
    add("--boxes", type=Path, metavar="FILE", help="fit these boxes (JSON or CSV); find no faces")
    add("--mode", choices=defaults.MODES, default="2d")
    add("--model-2d", metavar="DIR", help="a folder that mdm_tf.train wrote")
    add("--detector", metavar="DIR", help="a folder that mnemoface.detector.train wrote")
    add(
        "--min-score",
        type=float,
        default=defaults.MIN_SCORE,
        metavar="S",
        help="leave out faces that score less (%(default)s)",
    )
    add(
        "--min-face",
        type=float,
        default=defaults.MIN_FACE,
        metavar="PX",
        help="the smallest face to look for, from 20 (%(default)s)",
    )
    add("--max-faces", type=int, metavar="N", help="keep the N largest faces of an image")
    return parser


def main(argv: Sequence[str] | None = None) -> NoReturn:
    options = _parser().parse_args(argv)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    try:
        from mnemoface.align_command import align

        sys.exit(align(options))
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (ValueError, OSError) as error:
        print(f"mnemoface: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
