"""The commands' time and peak memory, start-up included, on usual inputs and ten times those."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import clips, common
from benchmarks.common import Table


def measured(*arguments: object, module: str = "mnemoface") -> tuple[str, str]:
    start = time.perf_counter()
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        peak = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().split()
            peak = int(status[status.index("VmHWM:") + 1]) if "VmHWM:" in status else peak
            time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return f"{time.perf_counter() - start:.2f}", f"{peak / 1024:.0f}"


def table(options: argparse.Namespace) -> Table:
    yield "Command", "Seconds", "Peak MB"
    yield "`--help`", *measured("--help")
    portrait = common.portrait()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for megapixels in (0.3, 12, 120):
            size = np.multiply(portrait.shape[1::-1], (megapixels * 3e6 / portrait.size) ** 0.5)
            Image.fromarray(portrait).resize(size.astype(int).tolist()).save(
                folder / f"{megapixels}.jpg"
            )
            yield (
                f"`align`, a photo of {megapixels} megapixels",
                *measured("align", folder / f"{megapixels}.jpg"),
            )
        saving = ("--mode=3d", "--save=overlay,obj", "--out", folder / "out")
        yield (
            "`align --mode 3d --save overlay,obj`, 12 megapixels",
            *measured("align", folder / "12.jpg", *saving),
        )
        for count in (200, 2000):
            (photos := folder / f"photos{count}").mkdir()
            for index in range(count):
                os.link(folder / "0.3.jpg", photos / f"{index}.jpg")
            yield f"`align`, {count} photos of 0.3 megapixels", *measured("align", photos)
        yield f"`bulk`, the same {count}", *measured("bulk", photos, "--out", folder / "lines")
        yield "`export`", *measured("export", folder / "model")
        for count in (150, 1500):
            clips.write_720p(folder / "clip.mp4", portrait, count)
            saving = ("--save=csv", "--mode=2d", "--out", folder / "out")
            yield (
                f"`track --save csv`, {count} frames of 720p",
                *measured("track", folder / "clip.mp4", *saving),
            )
