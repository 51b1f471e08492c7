"""3DDFA's accuracy, through `Aligner`."""

import argparse
from collections.abc import Sequence

import numpy as np

from benchmarks import common
from benchmarks.common import Table, stacked
from ddfa_tf import labels as marking
from ddfa_tf import scoring
from mnemoface import Aligner, Fit
from mnemoface_datasets.aflw2000 import read_aflw2000
from mnemoface_datasets.records import FaceLabel


def _fits(aligner: Aligner, labels: Sequence[FaceLabel], jitter: bool = False) -> list[Fit]:
    return [face.fit for face in common.fitted(aligner, labels, jitter) if face.fit]


def _by_yaw(labels: Sequence[FaceLabel], fits: Sequence[Fit]) -> dict[str, float]:
    faces = marking.as_markers([vars(label) | label.extras for label in labels], "the data set")
    points = stacked(fits, "landmarks")[..., :2]
    return scoring.by_yaw(faces, scoring.face_errors(faces, points, points))


def _listed(errors: dict[str, float]) -> str:
    *bins, mean = (f"{error:.2f}" for error in errors.values())
    return f"{mean} ({' / '.join(bins)})"


def table(options: argparse.Namespace) -> Table:
    yield "Measure", "Mnemoface"
    aligner, labels = Aligner("3d"), read_aflw2000(options.data_dir)
    errors = _by_yaw(labels, fits := _fits(aligner, labels))
    yield "AFLW2000-3D NME (yaw to 30 / to 60 / beyond)", _listed(errors)
    moved = _by_yaw(labels, _fits(aligner, labels, jitter=True))["mean"]
    yield "NME from jittered boxes, over the plain one", f"{moved / errors['mean']:.3f}"
    matrices = np.array([fit.pose.matrix for fit in fits])
    angles = scoring.pose_errors([label.extras for label in labels], matrices)
    named = dict(zip(("yaw", "pitch", "roll", "mean"), (*angles, angles.mean()), strict=True))
    yield "AFLW2000 pose error in degrees (yaw / pitch / roll)", _listed(named)

    labels = common.aflw(options.data_dir, "aflw21.json")
    labels = [
        label for label in labels if np.count_nonzero(label.visibility) >= marking.FEWEST_POINTS
    ]
    errors = _by_yaw(labels, _fits(aligner, labels))
    yield f"NME of AFLW's face points on {len(labels)} held-out crops", _listed(errors)

    labels = common.faces_300w(options.data_dir, "test")
    truth = stacked(labels, "points")
    gap, eyes = (np.linalg.norm(truth[:, a] - truth[:, b], axis=1) for a, b in ((62, 66), (36, 45)))
    opening = [fit.expression["jawOpen"] for fit in _fits(aligner, labels)]
    yield (
        "Correlation of `jawOpen` with the lips' gap, 300-W",
        f"{np.corrcoef(gap / eyes, opening)[0, 1]:.2f}",
    )
