"""Finds and reads AFLW2000-3D, in its authors' layout. All of it is a test set."""

from pathlib import Path

import numpy as np

from mnemoface_core import boxes
from mnemoface_core.files import is_image, walk
from mnemoface_core.mat_files import read_mat
from mnemoface_core.schemes import SEEN
from mnemoface_datasets.large_pose_300w import read_fit
from mnemoface_datasets.records import FaceLabel


def read_aflw2000(data_dir: Path) -> list[FaceLabel]:
    """Its points have the jaw fixed on the head, and its boxes are those of the points."""
    images = [
        path
        for path in filter(is_image, walk(data_dir.absolute()))
        if path.parent.name.upper() == "AFLW2000"
    ]
    if not images:
        raise FileNotFoundError(
            f"{data_dir} holds no AFLW2000-3D data. Put there its folder AFLW2000, each image "
            "beside its .mat file."
        )
    return [_read_face(image) for image in images]


def _read_face(image: Path) -> FaceLabel:
    path = image.with_suffix(".mat")
    points = read_mat(path, "pt3d_68")["pt3d_68"][:2].T.astype(float) - 1
    if points.shape != (68, 2):
        raise ValueError(f"{path} does not hold 3 x 68 points in pt3d_68")
    return FaceLabel(
        name=image.stem,
        subset="aflw2000",
        split="test",
        image=image,
        box=boxes.around(points),
        points=points,
        visibility=np.full(68, SEEN),
        extras={"fixed_points": points, **read_fit(path)},
    )
