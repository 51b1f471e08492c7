"""What label readers give and builders store, and the split that all data sets share."""

import dataclasses
import hashlib
from pathlib import Path

import numpy as np

UNLABELLED, COVERED, SEEN = 0, 1, 2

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
