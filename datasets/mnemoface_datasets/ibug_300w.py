"""Finds and reads 300-W: LFPW, HELEN, AFW and IBUG, in their authors' layout."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mnemoface_core import boxes
from mnemoface_core.files import is_image, walk
from mnemoface_core.schemes import SEEN
from mnemoface_datasets.pts import read_pts
from mnemoface_datasets.records import FACE_VALIDATION_SHARE, FaceLabel, split_of

# Each folder's subset, and whether it belongs to the test set.
_FOLDERS = {
    ("lfpw", "trainset"): ("lfpw", False),
    ("helen", "trainset"): ("helen", False),
    ("afw",): ("afw", False),
    ("lfpw", "testset"): ("lfpw", True),
    ("helen", "testset"): ("helen", True),
    ("ibug",): ("ibug", True),
}
_LFPW_REPEATS_OF_TEST_PHOTOS = {"image_0215", "image_0828", "image_0862"}
_DUPLICATES_FILE = "lfpw_near_duplicates.json"

COMMON_SUBSETS = ("lfpw", "helen")


def read_300w(data_dir: Path) -> list[FaceLabel]:
    """The faces of every 300-W folder at any depth under `data_dir`."""
    folders: dict[Path, list[Path]] = {}
    photos: dict[str, str] = {}
    for path in walk(data_dir.absolute()):
        if path.name == _DUPLICATES_FILE:
            photos = _first_of_each_group(json.loads(path.read_bytes()))
        folders.setdefault(path.parent, []).append(path)
    labels: dict[str, FaceLabel] = {}
    for folder, files in folders.items():
        for label in _read_folder(folder, files, photos):
            if (other := labels.setdefault(label.name, label)) is not label:
                raise ValueError(f"{data_dir} holds a face twice: {other.image} and {label.image}")
    if not labels:
        raise FileNotFoundError(
            f"{data_dir} holds no 300-W data. Put there any of the folders "
            f"{', '.join('/'.join(parts) for parts in _FOLDERS)}, each image beside its .pts file."
        )
    return list(labels.values())


def _read_folder(folder: Path, files: list[Path], photos: dict[str, str]) -> Iterator[FaceLabel]:
    names = tuple(part.lower() for part in folder.parts)
    parts = next((parts for parts in _FOLDERS if names[-len(parts) :] == parts), None)
    # 300W-LP has folders of the same names, with .mat files in place of .pts.
    if not parts or names[-len(parts) - 1] == "bbs" or any(f.suffix == ".mat" for f in files):
        return
    subset, is_test = _FOLDERS[parts]
    box_folder = folder.parents[len(parts) - 1].joinpath("bbs", *folder.parts[-len(parts) :])
    # One of IBUG's names has a stray space.
    images = {f.stem.replace(" ", ""): f for f in files if is_image(f)}
    shapes = {f.stem.replace(" ", ""): f for f in files if f.suffix.lower() == ".pts"}
    for stem in sorted(images.keys() | shapes.keys()):
        if stem not in shapes:
            raise ValueError(f"{images[stem]} has no .pts file beside it")
        if stem not in images:
            raise ValueError(f"{shapes[stem]} has no image beside it")
        if subset == "lfpw" and not is_test and stem in _LFPW_REPEATS_OF_TEST_PHOTOS:
            continue
        points = read_pts(shapes[stem])
        if len(points) != 68:
            raise ValueError(f"{shapes[stem]} holds {len(points)} points; 300-W has 68")
        box_file = box_folder / shapes[stem].name
        photo = photos.get(stem, stem) if subset == "lfpw" else stem.split("_")[0]
        yield FaceLabel(
            name="/".join([*parts, stem]),
            subset=subset,
            split="test" if is_test else split_of(photo, FACE_VALIDATION_SHARE),
            image=images[stem],
            box=boxes.around(read_pts(box_file) if box_file.exists() else points),
            points=points,
            visibility=np.full(68, SEEN),
        )


def _first_of_each_group(pairs: list[list[str]]) -> dict[str, str]:
    """For each name, the first of all names that a chain of pairs joins it to."""
    groups: dict[str, set[str]] = {}
    for pair in pairs:
        group = set(pair).union(*(groups.get(name, ()) for name in pair))
        groups.update(dict.fromkeys(group, group))
    return {name: min(group) for name, group in groups.items()}
