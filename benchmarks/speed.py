"""The API's speed on one core, from arrays to `Face` objects, on 300-W's test images."""

import argparse
from collections.abc import Callable

import dlib
import numpy as np

from benchmarks import common, mediapipe_rival, rivals
from benchmarks.common import Table, compared
from mnemoface import Aligner, draw, read_image


def table(options: argparse.Namespace) -> Table:
    yield "Job", "Mnemoface, ms", "Rival", "Its ms", "Times as fast"
    labels = common.faces_300w(options.data_dir, "test")
    images, boxes = [read_image(f.image) for f in labels], [[f.box] for f in labels]
    flat, solid, both = Aligner(), Aligner("3d"), Aligner("both")
    predictor, hog = dlib.shape_predictor(options.dlib_model), dlib.get_frontal_face_detector()
    squares, mobilenet = [rivals.dlib_box(f.box) for f in labels], rivals.mobilenet()
    crop = np.zeros((1, 3, 120, 120), np.float32)
    others: dict[str, Callable[[], object]] = {
        "dlib's predictor": lambda: list(map(predictor, images, squares)),
        "dlib's HOG and predictor": lambda: [predictor(i, box) for i in images for box in hog(i)],
        "MobileNet, network only": lambda: [mobilenet.run(None, {"x0": crop}) for _ in images],
    }
    predicting, detecting, regressing = others
    for name, job, rival in (
        ("2D, a face of a batch", lambda: flat.batch(images, boxes), predicting),
        ("2D, one face a call", lambda: list(map(flat, images, boxes)), predicting),
        ("2D, an image with the detector", lambda: list(map(flat, images)), detecting),
        (
            "3D, a face of a batch, with landmarks and pose",
            lambda: solid.batch(images, boxes),
            regressing,
        ),
        ("3D, one face a call", lambda: list(map(solid, images, boxes)), regressing),
        ("Both, a face of a batch", lambda: both.batch(images, boxes), regressing),
    ):
        ours, theirs = common.milliseconds(job, others[rival], count=len(images), rounds=3)
        yield compared(name, ours, rival, theirs)

    if options.mediapipe_python:
        mesh = mediapipe_rival.network(options.mediapipe_python)
        ours, theirs, detected = common.milliseconds(
            lambda: flat.batch(images, boxes),
            lambda: [mesh() for _ in images],
            lambda: list(map(flat, images)),
            count=len(images),
            rounds=1,
        )
        yield compared("2D, a face of a batch", ours, "MediaPipe's mesh, network only", theirs)
        _, theirs = mediapipe_rival.meshes(options.mediapipe_python, images)
        yield compared(
            "2D, an image with the detector", detected, "MediaPipe, for one face", theirs
        )

    image, (face,) = images[0], solid(images[0], boxes[0])
    shape = predictor(image, squares[0])
    ours, theirs = common.milliseconds(
        lambda: face.crop(image), lambda: dlib.get_face_chip(image, shape, 112), rounds=101
    )
    yield compared("An ArcFace crop", ours, "dlib's face chip", theirs)
    for name, extra in (
        ("An FFHQ crop of 1,024 px", lambda: face.crop(image, "ffhq")),
        ("A 3D overlay", lambda: draw(image, [face])),
        ("A textured mesh", lambda: face.fit and face.fit.textured(image)),
    ):
        yield name, f"{common.milliseconds(extra)[0]:.2f}", "", "", ""
