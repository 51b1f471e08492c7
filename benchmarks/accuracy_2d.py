"""MDM's accuracy, through `Aligner`."""

import argparse

import dlib
import numpy as np

from benchmarks import common, rivals
from benchmarks.common import Table, stacked
from mnemoface import Aligner, crops, read_image
from mnemoface_core import metrics


def table(options: argparse.Namespace) -> Table:
    yield "Measure", "Mnemoface", "dlib"
    aligner, labels = Aligner(), common.faces_300w(options.data_dir, "test")
    truth, hard = stacked(labels, "points"), stacked(labels, "subset") == "ibug"
    faces = common.fitted(aligner, labels)
    point_errors = metrics.point_errors(stacked(faces, "landmarks"), truth)
    errors = point_errors.mean(1)
    for name, part in (("common", errors[~hard]), ("challenging", errors[hard]), ("full", errors)):
        yield f"300-W NME, {name} ({len(part)} faces)", f"{100 * part.mean():.2f}", ""
    yield "AUC at 8%", f"{100 * metrics.auc(errors):.1f}", ""
    yield "Failures at 8%", f"{metrics.failure_rate(errors):.2%}", ""

    moved = metrics.nme(stacked(common.fitted(aligner, labels, jitter=True), "landmarks"), truth)
    yield "NME from jittered boxes, over the plain one", f"{moved.mean() / errors.mean():.3f}", ""
    matches = common.found(aligner, labels)
    hit = np.array([face is not None for face in matches])
    unboxed = metrics.nme(stacked([face for face in matches if face], "landmarks"), truth[hit])
    yield "Faces found without boxes", f"{hit.mean():.1%}", ""
    yield "Their NME, over that from boxes", f"{unboxed.mean() / errors[hit].mean():.3f}", ""

    ranked = point_errors.ravel()[np.argsort(stacked(faces, "confidence").ravel())]
    ratio = ranked[: len(ranked) // 10].mean() / ranked[len(ranked) // 10 :].mean()
    yield "Error of the least confident tenth of the points, over the rest's", f"{ratio:.2f}", ""
    matrices = np.array([face.crop(np.zeros((1, 1), np.uint8)).matrix for face in faces])
    five = np.array([crops.five_points(points) for points in truth])
    five = five @ matrices[..., :2].swapaxes(1, 2) + matrices[:, None, :, 2]
    distance = np.linalg.norm(five - crops.ARCFACE_POINTS, axis=-1).mean()
    yield "True five points in an ArcFace crop, px from the template", f"{distance:.2f}", ""

    labels = [f for f in common.aflw(options.data_dir, "merl_rav68.json") if f.visibility.all()]
    predictor = dlib.shape_predictor(options.dlib_model)
    theirs = [
        rivals.dlib_points(predictor(read_image(f.image), rivals.dlib_box(f.box))) for f in labels
    ]
    both = stacked(common.fitted(aligner, labels), "landmarks"), np.array(theirs)
    figures = (
        f"{100 * metrics.nme(points, stacked(labels, 'points')).mean():.2f}" for points in both
    )
    yield f"NME on {len(labels)} held-out complete AFLW crops", *figures
