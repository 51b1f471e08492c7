"""Finds and reads 300W-LP, in its authors' layout. Its mirrored folders are passed over."""

from pathlib import Path

import numpy as np

from mnemoface_core import boxes
from mnemoface_core.files import is_image, walk
from mnemoface_core.mat_files import read_mat
from mnemoface_core.schemes import SEEN
from mnemoface_datasets.records import FACE_VALIDATION_SHARE, FaceLabel, split_of

_SUBSETS = ("AFW", "HELEN", "LFPW", "IBUG")


def read_300w_lp(data_dir: Path, whole: bool = False) -> list[FaceLabel]:
    """AFW's faces; or with `whole` all subsets, among which are 300-W's test faces."""
    images = [
        path
        for path in filter(is_image, walk(data_dir.absolute()))
        if path.parent.name in _SUBSETS[: None if whole else 1]
        and path.name.startswith(f"{path.parent.name}_")
    ]
    if not images:
        raise FileNotFoundError(
            f"{data_dir} holds no 300W-LP data. Put there its folders AFW and landmarks/AFW."
        )
    return [_read_face(image) for image in images]


def read_fit(path: Path) -> dict[str, np.ndarray]:
    """The `pose` and the Basel `coefficients` in a file of 300W-LP or AFLW2000-3D."""
    content = read_mat(path, "Pose_Para", "Shape_Para", "Exp_Para")
    pose, *coefficients = (array.astype(float).ravel() for array in content.values())
    if len(pose) != 7:
        raise ValueError(f"{path} holds {len(pose)} numbers in Pose_Para, not 7")
    return {"pose": np.degrees(pose[[1, 0, 2]]), "coefficients": np.concatenate(coefficients)}


def _read_face(image: Path) -> FaceLabel:
    subset = image.parent.name
    # The points in the image's own file belong to the photo before it was turned.
    path = image.parent.parent / "landmarks" / subset / f"{image.stem}_pts.mat"
    outline, fixed = (p.astype(float) - 1 for p in read_mat(path, "pts_2d", "pts_3d").values())
    if not outline.shape == fixed.shape == (68, 2):
        raise ValueError(f"{path} does not hold 68 x 2 points in pts_2d and pts_3d")
    parts = image.stem.split("_")
    # The photo's name as 300-W has it, so that both sets split alike.
    photo = f"image_{parts[-2]}" if subset == "LFPW" else parts[2 if subset == "IBUG" else 1]
    return FaceLabel(
        name=image.stem,
        subset=subset.lower(),
        split=split_of(photo, FACE_VALIDATION_SHARE),
        image=image,
        box=boxes.around(outline),
        points=outline,
        visibility=np.full(68, SEEN),
        extras={"fixed_points": fixed, **read_fit(image.with_suffix(".mat"))},
    )
