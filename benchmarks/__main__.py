"""Prints the tables of docs/benchmarks.md. Run it on an idle Linux machine."""

import argparse
import importlib
import multiprocessing
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

# Each part runs in a process of its own, on so many cores.
PARTS = {
    "accuracy_2d": 2,
    "accuracy_3d": 2,
    "detection": 2,
    "speed": 1,
    "trade_off": 1,
    "ops": 1,
    "exports": 1,
    "networks": 1,
    "video": 2,
    "commands": 1,
    "training": 1,
    "own_scheme": 1,
}


def _run(part: str, options: argparse.Namespace) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: PARTS[part]])
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    header, *rows = importlib.import_module(f"benchmarks.{part}").table(options)
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    print(f"\n## {part}\n", *lines, sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True, help="holds the data sets")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--dlib_model",
        default="/usr/share/dlib/shape_predictor_68_face_landmarks.dat",
        help="by default, where Debian's libdlib-data puts it",
    )
    parser.add_argument("--mediapipe_python", help="a Python that has mediapipe==0.10.21")
    parser.add_argument("--plot", default="error_against_time.png", help="(%(default)s)")
    options = parser.parse_args()
    if not options.mediapipe_python:
        print("Without --mediapipe_python, MediaPipe and trade_off are left out.", file=sys.stderr)
        options.only = [part for part in options.only if part != "trade_off"]
    print(*re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1], flush=True)
    for part in options.only:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            process.submit(
                importlib.import_module("benchmarks.__main__")._run, part, options
            ).result()


if __name__ == "__main__":
    main()
