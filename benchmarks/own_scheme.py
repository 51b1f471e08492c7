"""Training on 200 faces with AFLW's 21 points, beside dlib's trainer.

The faces come from AFLW's validation split, which the shipped weights were not trained on, and
the rest of that split scores both models.
"""

import argparse
import tempfile
import time
from pathlib import Path

import dlib
import numpy as np

from benchmarks import common, rivals
from benchmarks.common import Table, stacked
from mdm_tf import train
from mnemoface import Aligner, read_image
from mnemoface_core import metrics
from mnemoface_core.schemes import AFLW_EAR_LOBES
from mnemoface_datasets.coco import format_coco
from mnemoface_datasets.records import LabelledImage

_FACES = 200
_ABSENT = 0x7FFFFFFFFFFFF  # dlib's position for a part that a face lacks.


def table(options: argparse.Namespace) -> Table:
    yield "Trainer", "Seconds", "NME, % of the box", "On the ear lobes"
    labels = common.aflw(options.data_dir.absolute(), "aflw21.json")
    labels = [labels[i] for i in np.random.default_rng(0).permutation(len(labels))]
    taught, held = labels[:_FACES], labels[_FACES:]
    truth, labelled = stacked(held, "points"), stacked(held, "visibility") > 0
    ears = labelled & np.isin(np.arange(21), AFLW_EAR_LOBES)

    def scores(points: np.ndarray) -> list[str]:
        rows = [(mask, mask.any(1)) for mask in (labelled, ears)]
        errors = (
            metrics.box_nme(points[r], truth[r], m[r], stacked(held, "box")[r]) for m, r in rows
        )
        return [f"{100 * error.mean():.2f}" for error in errors]

    with tempfile.TemporaryDirectory() as folder:
        images = [
            LabelledImage(str(f.image), 120, 120, f.box[None], f.points[None], f.visibility[None])
            for f in taught
        ]
        Path(folder, "labels.json").write_bytes(format_coco(images, "A part of AFLW"))
        start = time.perf_counter()
        folders = [
            f"--{name}_dir={folder}/{sub}"
            for name, sub in (("data", ""), ("tfds", ".tfds"), ("train", "run"))
        ]
        train.main(["--config=own", "--datasets=labels.json", *folders])
        seconds = time.perf_counter() - start
        faces = common.fitted(Aligner(model_2d=Path(folder, "run")), held)
    yield (
        "`--config=own`, without a mirror map",
        f"{seconds:.0f}",
        *scores(stacked(faces, "landmarks")),
    )

    shapes = []
    for label in taught:
        parts = np.where(label.visibility[:, None] > 0, label.points.round(), _ABSENT).astype(int)
        points = [dlib.point(*part) for part in parts.tolist()]
        shapes.append([dlib.full_object_detection(rivals.dlib_box(label.box), points)])
    settings, start = dlib.shape_predictor_training_options(), time.perf_counter()
    predictor = dlib.train_shape_predictor([read_image(f.image) for f in taught], shapes, settings)
    seconds = time.perf_counter() - start
    found = [
        rivals.dlib_points(predictor(read_image(f.image), rivals.dlib_box(f.box))) for f in held
    ]
    yield "dlib's, with its defaults", f"{seconds:.0f}", *scores(np.array(found))
