"""Data, boxes and timing that the parts share."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib import cbook

from mnemoface import Aligner, Face, read_image
from mnemoface_core import boxes as box_math
from mnemoface_core.files import walk
from mnemoface_datasets.coco import read_coco
from mnemoface_datasets.ibug_300w import read_300w
from mnemoface_datasets.records import FaceLabel

Table = Iterator[Sequence[str]]  # Its first row is the header.


def portrait() -> np.ndarray:
    return read_image(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))


def faces_300w(data_dir: Path, split: str) -> list[FaceLabel]:
    return [label for label in read_300w(data_dir) if label.split == split]


def aflw(data_dir: Path, name: str, split: str = "validation") -> list[FaceLabel]:
    (path,) = (path for path in walk(data_dir) if path.name == name)
    return [label for label in read_coco(path) if label.split == split]


def stacked(items: Sequence[object], name: str) -> np.ndarray:
    return np.array([getattr(item, name) for item in items])


def fitted(aligner: Aligner, labels: Sequence[FaceLabel], jitter: bool = False) -> list[Face]:
    """From the labels' boxes; with `jitter`, moved by up to 10% and scaled 0.8 to 1.3."""
    boxes = stacked(labels, "box")
    if jitter:
        random, sides = np.random.default_rng(0), box_math.sides(boxes)
        centres = boxes[:, :2] + sides * (0.5 + random.uniform(-0.1, 0.1, sides.shape))
        reach = sides * random.uniform(0.8, 1.3, (len(sides), 1)) / 2
        boxes = np.hstack([centres - reach, centres + reach])
    return [face for (face,) in aligner.batch([label.image for label in labels], boxes[:, None])]


def found(aligner: Aligner, labels: Sequence[FaceLabel]) -> list[Face | None]:
    """Without boxes: the face whose points' extent overlaps the true one's by over 0.5, if any."""
    matches = []
    for label, faces in zip(labels, aligner.batch(label.image for label in labels), strict=True):
        extents = np.reshape([box_math.around(face.landmarks) for face in faces], (-1, 4))
        overlaps = box_math.overlap(box_math.around(label.points)[None], extents)[0]
        matches.append(faces[overlaps.argmax()] if (overlaps > 0.5).any() else None)
    return matches


def milliseconds(*jobs: Callable[[], object], count: int = 1, rounds: int = 5) -> list[float]:
    """Each job's median time for one of its `count` items. The jobs take turns, after a warm-up."""
    times = np.zeros((1 + rounds, len(jobs)))
    for row in times:
        for i, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            row[i] = time.perf_counter() - start
    return list(np.median(times[1:], 0) * 1000 / count)


def compared(job: str, ours: float, rival: str, theirs: float) -> Sequence[str]:
    return job, f"{ours:.2f}", rival, f"{theirs:.2f}", f"{theirs / ours:.1f}"
