"""Finding faces with default settings, in each mode."""

import argparse

import numpy as np

from benchmarks.common import Table, stacked
from mnemoface import Aligner, defaults, read_image
from mnemoface.detector.evaluate import score_scenes
from mnemoface_core import boxes as box_math
from mnemoface_datasets import backgrounds
from mnemoface_datasets.aflw2000 import read_aflw2000
from mnemoface_datasets.wider_face import read_face_free, read_wider_face


def table(options: argparse.Namespace) -> Table:
    yield "Measure", *(f'"{mode}"' for mode in defaults.MODES)
    aligners = [Aligner(mode) for mode in defaults.MODES]
    scenes, empty = (
        [vars(s) | {"image": read_image(s.image)} for s in labels if s.split == "validation"]
        for labels in (
            read_wider_face(options.data_dir),
            read_face_free(options.data_dir, "no_faces"),
        )
    )
    tallies = [score_scenes(aligner, scenes, min_width=40) for aligner in aligners]
    what = (
        f"{tallies[0].wanted} clear faces from 40 px, in {len(scenes)} held-out WIDER FACE photos"
    )
    yield f"Found of {what}", *(f"{tally.recall:.1%}" for tally in tallies)
    yield "Precision there", *(f"{tally.precision:.1%}" for tally in tallies)

    images = [scene["image"] for scene in empty]
    shares = (np.mean([bool(faces) for faces in aligner.batch(images)]) for aligner in aligners)
    yield f"Of {len(images)} held-out face-free photos, with a find", *(f"{s:.1%}" for s in shares)
    places = backgrounds.random_places(empty, per_photo=10, seed=1)
    squares = places[:, [1, 2, 1, 2]] + places[:, 3:4] * [-0.5, -0.5, 0.5, 0.5]
    boxes = [squares[places[:, 0] == index] for index in range(len(images))]
    scores = (
        stacked([f for faces in a.batch(images, boxes) for f in faces], "score") for a in aligners
    )
    yield "Random boxes in those that score under 0.5", *(f"{(s < 0.5).mean():.1%}" for s in scores)

    labels = read_aflw2000(options.data_dir)

    def share_found(aligner: Aligner) -> float:
        results = aligner.batch(label.image for label in labels)
        found = (np.reshape(stacked(faces, "box"), (-1, 4)) for faces in results)
        overlaps = (box_math.overlap(f.box[None], b) for f, b in zip(labels, found, strict=True))
        return float(np.mean([(overlap > 0.4).any() for overlap in overlaps]))

    yield "AFLW2000 faces found", *(f"{share_found(aligner):.1%}" for aligner in aligners)
