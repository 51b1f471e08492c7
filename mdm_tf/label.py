"""Gives the faces of a COCO file of AFLW's 21 points the 68 too, as a model-labelled file.

python -m mdm_tf.label --labels=DATA/aflw21.json --output=DATA/model68.json

Only confident points are written, and only for faces whose fit agrees with their own labels.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import mdm_tf
from mdm_tf.fitter import Fitter
from mdm_tf.model import Mdm
from mnemoface_core import metrics, schemes
from mnemoface_core.files import atomic_writer
from mnemoface_core.flags import parse_flags, require, run_command, setting
from mnemoface_core.images import read_image
from mnemoface_core.schemes import SEEN, UNLABELLED
from mnemoface_datasets.coco import format_coco, read_coco
from mnemoface_datasets.records import MODEL_LABELLED, FaceLabel, LabelledImage

_GROUP = 64
_CONFIDENT = 0.6
_AGREES = 0.05  # Of the box's size.


@dataclasses.dataclass(frozen=True)
class LabelSettings:
    labels: str = setting("", "A COCO file of AFLW's 21 points.")
    output: str = setting("", "A new file beside it, since both name the same images.")
    checkpoint_dir: str = setting("", "The model's folder. By default, the shipped weights.")

    def __post_init__(self) -> None:
        labels, output = Path(self.labels).absolute(), Path(self.output).absolute()
        require(labels.is_file(), self, "labels", "a file")
        beside = output.parent.resolve() == labels.parent.resolve() and not output.exists()
        require(beside, self, "output", "a new file in the folder of --labels")


def _labelled(fitter: Fitter, faces: Sequence[FaceLabel]) -> Iterator[LabelledImage]:
    images, boxes = [read_image(face.image) for face in faces], np.array([f.box for f in faces])
    fits = fitter.fit(images, boxes)
    truth = np.array([schemes.aflw_as_ibug(face.points) for face in faces])
    known = np.array([schemes.aflw_as_ibug(face.visibility) for face in faces]) != UNLABELLED
    rows = np.flatnonzero(known.any(1))
    errors = metrics.box_nme(fits.landmarks[rows], truth[rows], known[rows], boxes[rows])
    for i in rows[errors < _AGREES]:
        name, (height, width, _) = faces[i].name.rpartition("#")[0], images[i].shape
        visibility = np.where(fits.confidences[i] > _CONFIDENT, SEEN, UNLABELLED)[None]
        yield LabelledImage(
            name, width, height, boxes[i, None], fits.landmarks[i, None], visibility
        )


def main(argv: Sequence[str]) -> None:
    (settings,) = parse_flags(argv, __doc__, (LabelSettings,))
    faces = read_coco(Path(settings.labels))
    require(len(faces[0].points) == 21, settings, "labels", "a file of 21 points a face")
    model = Mdm.from_folder(settings.checkpoint_dir or mdm_tf.SHIPPED_WEIGHTS)
    require(model.settings.points == 68, settings, "checkpoint_dir", "a model of 68 points")
    fitter, starts = Fitter(model), range(0, len(faces), _GROUP)
    images = [image for i in starts for image in _labelled(fitter, faces[i : i + _GROUP])]
    with atomic_writer(Path(settings.output)) as file:
        file.write(format_coco(images, MODEL_LABELLED))
    print(f"Labelled {len(images)} of {len(faces)} faces in {settings.output}")


if __name__ == "__main__":
    run_command(main)
