"""Error against time for a face on one core, on held-out complete AFLW crops, and its plot."""

import argparse
import functools
from collections.abc import Callable

import dlib
import numpy as np
from matplotlib.figure import Figure

from benchmarks import common, mediapipe_rival, rivals
from benchmarks.common import Table, stacked
from mnemoface import Aligner, defaults, read_image
from mnemoface_core import metrics

_FACES_FOR_THE_MIX = 500


def table(options: argparse.Namespace) -> Table:
    taught, held = (
        [f for f in common.aflw(options.data_dir, "merl_rav68.json", split) if f.visibility.all()]
        for split in ("train", "validation")
    )
    taught = taught[:_FACES_FOR_THE_MIX]
    images = [read_image(label.image) for label in (*taught, *held)]
    meshes, _ = mediapipe_rival.meshes(options.mediapipe_python, images)
    mix = mediapipe_rival.mix_for(meshes[: len(taught)], stacked(taught, "points"))
    theirs = {"MediaPipe, network only": mix @ meshes[len(taught) :]}
    found = ~np.isnan(meshes[len(taught) :, 0, 0])

    images, boxes = images[len(taught) :], [[label.box] for label in held]
    squares = [rivals.dlib_box(label.box) for label in held]
    predictor = dlib.shape_predictor(options.dlib_model)
    theirs["dlib"] = np.array([*map(rivals.dlib_points, map(predictor, images, squares))])
    mesh = mediapipe_rival.network(options.mediapipe_python)
    ours = {
        f'Mnemoface "{m}"': functools.partial(Aligner(m).batch, images, boxes)
        for m in defaults.MODES
    }
    points = {
        name: stacked([f for (f,) in job()], "landmarks") for name, job in ours.items()
    } | theirs
    jobs: tuple[Callable[[], object], ...] = (
        *ours.values(),
        lambda: [mesh() for _ in held],
        lambda: [*map(predictor, images, squares)],
    )
    times = common.milliseconds(*jobs, count=len(held))

    yield "Model", f"NME on {found.sum()} faces", "ms a face"
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel="ms a face, on one core", ylabel="NME, % of the eye distance")
    for (name, own), time in zip(points.items(), times, strict=True):
        error = 100 * metrics.nme(own[found], stacked(held, "points")[found]).mean()
        axes.plot(time, error, "o", color="tab:blue" if name in ours else "tab:gray")
        axes.annotate(name, (time, error), (0, 7), textcoords="offset points", ha="center")
        yield name, f"{error:.2f}", f"{time:.2f}"
    axes.margins(0.2)
    axes.set_xlim(left=0)
    figure.savefig(options.plot, dpi=110)
