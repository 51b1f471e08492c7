"""Gives faces the 68 points, in a model-labelled COCO file.

python -m mdm_tf.label --labels=DATA/aflw21.json --output=DATA/model68.json

--labels may also be WIDER FACE's list of boxes; its held-out photos are left out. A face is
written only if its fits agree with each other and with its own labels.
"""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import mdm_tf
from mdm_tf.fitter import Fitter
from mdm_tf.model import Mdm
from mdm_tf.teachers import consult
from mnemoface_core import boxes as box_math
from mnemoface_core import metrics, schemes
from mnemoface_core.files import atomic_writer
from mnemoface_core.flags import parse_flags, require, run_command, setting
from mnemoface_core.images import read_image
from mnemoface_core.schemes import COVERED, SEEN, UNLABELLED
from mnemoface_datasets.coco import format_coco, read_coco
from mnemoface_datasets.records import MODEL_LABELLED, FaceLabel, LabelledImage
from mnemoface_datasets.wider_face import read_wider_face

_GROUP = 64
_SEEN_FROM, _COVERED_FROM = 0.6, 0.2  # Confidences.
_AGREES = 0.05  # With a face's own points, in sizes of its box.
_LEAST_SCORE, _MOST_SPREAD = 0.4, 0.035  # For a face that has only a box.
_SMALLEST = 26


@dataclasses.dataclass(frozen=True)
class LabelSettings:
    labels: str = setting("", "A COCO file of AFLW's 21 points, or WIDER FACE's .txt list.")
    output: str = setting("", "A new file beside it, since both name the same images.")
    checkpoint_dir: str = setting(
        "", "The folders of one model or more, with commas between. By default, the shipped one."
    )

    def __post_init__(self) -> None:
        labels, output = Path(self.labels).absolute(), Path(self.output).absolute()
        require(labels.is_file(), self, "labels", "a file")
        beside = output.parent.resolve() == labels.parent.resolve() and not output.exists()
        require(beside, self, "output", "a new file in the folder of --labels")


def _boxed_faces(folder: Path) -> list[FaceLabel]:
    """WIDER's training faces that are large enough, with none of AFLW's points labelled."""
    nothing = np.zeros((21, 2)), np.full(21, UNLABELLED)
    return [
        FaceLabel(f"{os.path.relpath(s.image, folder)}#", "", s.split, s.image, box, *nothing)
        for s in read_wider_face(folder)
        if s.split == "train"
        for box in s.boxes[~s.invalid & (box_math.sides(s.boxes).min(-1) >= _SMALLEST)]
    ]


def _labelled(fitters: Sequence[Fitter], faces: Sequence[FaceLabel]) -> Iterator[LabelledImage]:
    photos = {path: read_image(path) for path in {face.image for face in faces}}
    images, boxes = [photos[face.image] for face in faces], np.array([f.box for f in faces])
    verdict = consult(fitters, images, boxes)
    truth = np.array([schemes.aflw_as_ibug(face.points) for face in faces])
    known = np.array([schemes.aflw_as_ibug(face.visibility) for face in faces]) != UNLABELLED
    trusted = (verdict.scores > _LEAST_SCORE) & (verdict.spreads < _MOST_SPREAD)
    rows = known.any(1)
    errors = metrics.box_nme(verdict.landmarks[rows], truth[rows], known[rows], boxes[rows])
    trusted[rows] = errors < _AGREES
    levels = [verdict.confidences > _SEEN_FROM, verdict.confidences > _COVERED_FROM]
    visibility = np.select(levels, [SEEN, COVERED], UNLABELLED)
    for i in np.flatnonzero(trusted).tolist():
        name, (height, width, _) = faces[i].name.rpartition("#")[0], images[i].shape
        yield LabelledImage(
            name, width, height, boxes[i, None], verdict.landmarks[i, None], visibility[i, None]
        )


def main(argv: Sequence[str]) -> None:
    (settings,) = parse_flags(argv, __doc__, (LabelSettings,))
    path = Path(settings.labels)
    faces = _boxed_faces(path.parent) if path.suffix == ".txt" else read_coco(path)
    require(faces, settings, "labels", f"a list with training faces of {_SMALLEST} px or more")
    require(len(faces[0].points) == 21, settings, "labels", "a file of 21 points a face")
    folders = settings.checkpoint_dir.split(",")
    models = [Mdm.from_folder(folder or mdm_tf.SHIPPED_WEIGHTS) for folder in folders]
    of_68 = all(model.settings.points == 68 for model in models)
    require(of_68, settings, "checkpoint_dir", "a model of 68 points")
    fitters, starts = [Fitter(model) for model in models], range(0, len(faces), _GROUP)
    images = [image for i in starts for image in _labelled(fitters, faces[i : i + _GROUP])]
    with atomic_writer(Path(settings.output)) as file:
        file.write(format_coco(images, MODEL_LABELLED))
    print(f"Labelled {len(images)} of {len(faces)} faces in {settings.output}")


if __name__ == "__main__":
    run_command(main)
