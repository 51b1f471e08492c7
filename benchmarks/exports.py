"""The SavedModel beside `Aligner`, on one core, from encoded images to results."""

import argparse
import functools
import io
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from PIL import Image

from benchmarks import common
from benchmarks.common import Table
from mnemoface import Aligner, Face
from mnemoface_core import metrics


def _agreement(outputs: dict[str, Any], results: Sequence[list[Face]]) -> str:
    counts, points = outputs["count"].numpy(), outputs["landmarks"].numpy()
    same = [i for i, faces in enumerate(results) if len(faces) == counts[i]]
    gaps = [
        100 * metrics.nme(points[i, j], face.landmarks)
        for i in same
        for j, face in enumerate(results[i])
    ]
    return f"{np.mean(gaps):.2f} / {np.max(gaps):.2f}; {len(results) - len(same)}"


def table(options: argparse.Namespace) -> Table:
    photos = [
        label.image.read_bytes() for label in common.faces_300w(options.data_dir, "validation")
    ]
    Image.fromarray(common.portrait()).resize((3200, 3750)).save(large := io.BytesIO(), "JPEG")

    def times(run: Callable[[list[bytes]], object]) -> list[str]:
        (small,) = common.milliseconds(
            lambda: [run([p]) for p in photos], count=len(photos), rounds=1
        )
        (big,) = common.milliseconds(lambda: run([large.getvalue()]), rounds=2)
        return [f"{small:.1f}", f"{big:.0f}"]

    yield (
        *("Model", "Loading and first request, s", "A 300-W photo, ms", "12 megapixels, ms"),
        f"Gap to `Aligner` on {len(photos)} photos, mean / largest; photos with another count",
    )
    for mode, custom_ops in (("2d", False), ("2d", True), ("both", False)):
        aligner = Aligner(mode)
        if not custom_ops:
            start = time.perf_counter()
            aligner(photos[0])
            yield (
                f'`Aligner("{mode}")`',
                f"{time.perf_counter() - start:.1f}",
                *times(aligner.batch),
                "",
            )
        with tempfile.TemporaryDirectory() as folder:
            path, start = aligner.export(folder, custom_ops=custom_ops), time.perf_counter()
            signature = tf.saved_model.load(path).signatures["serving_default"]
        serve = functools.partial(lambda s, images: s(images=tf.constant(images)), signature)
        serve(photos[:1])
        yield (
            f'SavedModel, "{mode}"' + (", `--custom-ops`" if custom_ops else ""),
            f"{time.perf_counter() - start:.1f}",
            *times(serve),
            _agreement(serve(photos), aligner.batch(photos)),
        )
