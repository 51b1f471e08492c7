"""What label readers give and builders store, and the split that all data sets share."""

import dataclasses
import hashlib
from pathlib import Path, PureWindowsPath

import numpy as np

from mnemoface_core import boxes
from mnemoface_core.schemes import UNLABELLED

MODEL_LABELLED = "Model-labelled: Mnemoface placed these points."

# The shares of photos that are held out. Scenes hold few large faces, so they give up more.
FACE_VALIDATION_SHARE = 0.08
SCENE_VALIDATION_SHARE = 0.2


def split_of(photo: str, validation_share: float) -> str:
    """ "train" or "validation", by a hash of the photo's name: the same in every data set."""
    position = int.from_bytes(hashlib.sha256(photo.encode()).digest()[:4], "big") / 2**32
    return "validation" if position < validation_share else "train"


@dataclasses.dataclass(frozen=True)
class FaceLabel:
    """One face in an image file. `visibility` holds UNLABELLED, COVERED or SEEN for each point.

    `extras` are further arrays, the same for each face of a data set: `yaw`; `pose`, as yaw, pitch
    and roll in degrees; `fixed_points`, 68 with the jaw fixed on the head; Basel `coefficients`.
    """

    name: str
    subset: str
    split: str
    image: Path
    box: np.ndarray
    points: np.ndarray
    visibility: np.ndarray
    extras: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class SceneLabel:
    """All faces in an image file. `clear` marks those that are sharp, uncovered and valid."""

    name: str
    split: str
    image: Path
    boxes: np.ndarray
    invalid: np.ndarray
    clear: np.ndarray


@dataclasses.dataclass(frozen=True)
class LabelledImage:
    """What label writers take: an image's name, from the label file's folder, and its faces."""

    name: str
    width: int
    height: int
    boxes: np.ndarray
    points: np.ndarray
    visibility: np.ndarray


def labelled_face(
    name: str, subset: str, image: Path, points: np.ndarray, visibility: np.ndarray, box: np.ndarray
) -> FaceLabel | None:
    """A face of a user's own, or None if it has under two points. A flat box is replaced."""
    labelled = visibility != UNLABELLED
    if labelled.sum() < 2:
        return None
    points = np.where(labelled[:, None], points, 0)
    if not np.isfinite(points).all() or not np.ptp(points[labelled], axis=0).any():
        raise ValueError("its points are not finite, or all lie in one place")
    if not (boxes.sides(box) > 0).all():
        box = boxes.around(points[labelled]) + np.array([-0.5, -0.5, 0.5, 0.5])
    split = split_of(image.stem, FACE_VALIDATION_SHARE)
    return FaceLabel(name, subset, split, image, box, points, visibility)


def named_image(name: str, label_file: Path) -> Path:
    """The image that a label file names, with either kind of slash.

    Labelling tools often keep only an image's name, and put the images in a folder `images`.
    """
    relative = PureWindowsPath(name).as_posix()
    tries = [label_file.parent / folder / relative for folder in ("", "images", "../images")]
    if not (found := [path for path in tries if path.is_file()]):
        raise FileNotFoundError(f"{label_file} names the image {tries[0]}, which does not exist")
    return found[0]


def with_both_splits(labels: list[FaceLabel]) -> list[FaceLabel]:
    """Where a few photos all fell into one split, the last one goes to validation instead."""
    if len({label.split for label in labels}) > 1 or len({label.image for label in labels}) < 2:
        return labels
    last = max(label.image for label in labels)
    return [
        dataclasses.replace(label, split="validation" if label.image == last else "train")
        for label in labels
    ]
