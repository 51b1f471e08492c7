"""Reads the outline landmarks of 300W-LP, in its authors' layout.

Only the AFW folder is read: the others hold 300-W's test faces.
"""

from pathlib import Path

import numpy as np
import scipy.io

from mnemoface_core import boxes
from mnemoface_core.files import is_image, walk
from mnemoface_datasets.records import FACE_VALIDATION_SHARE, SEEN, FaceLabel, split_of


def read_300w_lp(data_dir: Path) -> list[FaceLabel]:
    images = [
        path
        for path in filter(is_image, walk(data_dir.absolute()))
        if path.parent.name == "AFW" and path.name.startswith("AFW_")
    ]
    if not images:
        raise FileNotFoundError(
            f"{data_dir} holds no 300W-LP data. Put there its folders AFW and landmarks/AFW."
        )
    return [_read_face(image) for image in images]


def _read_face(image: Path) -> FaceLabel:
    path = image.parent.parent / "landmarks" / "AFW" / f"{image.stem}_pts.mat"
    try:
        points = scipy.io.loadmat(str(path))["pts_2d"].astype(float).reshape(68, 2) - 1
    except (OSError, KeyError, ValueError, scipy.io.matlab.MatReadError) as error:
        raise ValueError(f"cannot read the 68 points of {image} from {path}: {error}") from error
    return FaceLabel(
        name=image.stem,
        subset="afw",
        split=split_of(image.stem.split("_")[1], FACE_VALIDATION_SHARE),  # As in 300-W.
        image=image,
        box=boxes.around(points),
        points=points,
        visibility=np.full(68, SEEN),
    )
