"""Finds and reads WIDER FACE, in its authors' layout, and folders of photos without faces."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mnemoface_core.files import is_image, walk
from mnemoface_datasets.records import SCENE_VALIDATION_SHARE, SceneLabel, split_of

_LISTS = {"wider_face_train_bbx_gt.txt": "WIDER_train", "wider_face_val_bbx_gt.txt": "WIDER_val"}
_BLUR, _INVALID, _OCCLUSION = 4, 7, 8
_HEAVY = 2


def read_wider_face(data_dir: Path) -> list[SceneLabel]:
    """WIDER's training photos as "train" and "validation", and its validation photos as "test"."""
    labels: list[SceneLabel] = []
    for path in walk(data_dir):
        if path.name in _LISTS:
            labels += _read_list(path, path.absolute().parent.parent / _LISTS[path.name] / "images")

    if not labels:
        raise FileNotFoundError(
            f"{data_dir} holds no WIDER FACE data. Put there WIDER_train/images and, beside "
            "WIDER_train, wider_face_split/wider_face_train_bbx_gt.txt."
        )
    return labels


def _read_list(path: Path, images: Path) -> Iterator[SceneLabel]:
    is_test = images.parent.name == "WIDER_val"
    if is_test and not images.is_dir():  # The lists come together; the photos come apart.
        return
    lines = iter(filter(str.strip, path.read_text(encoding="utf-8-sig").splitlines()))
    for name in map(str.strip, lines):
        try:
            count = int(next(lines))
            # A count of 0 is still followed by one row, of zeros.
            rows = np.array([next(lines).split() for _ in range(max(count, 1))], float)
            rows = rows.reshape(len(rows), 10)[:count]
        except (ValueError, StopIteration) as error:
            raise ValueError(f"{path}: {name} needs a count, then ten numbers a face") from error
        if not (images / name).is_file():
            raise FileNotFoundError(f"{path} names the image {images / name}, which does not exist")
        invalid = (rows[:, _INVALID] > 0) | (rows[:, 2:4] <= 0).any(1)
        yield SceneLabel(
            name=name,
            split="test" if is_test else split_of(Path(name).stem, SCENE_VALIDATION_SHARE),
            image=images / name,
            boxes=np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:4]]) - 0.5,
            invalid=invalid,
            clear=~invalid & (rows[:, _BLUR] < _HEAVY) & (rows[:, _OCCLUSION] < _HEAVY),
        )


def read_face_free(data_dir: Path, folder_name: str) -> list[SceneLabel]:
    """The images in any folder of this name under `data_dir`, as scenes with no face."""
    none = np.zeros(0, bool)
    labels = []
    for path in filter(is_image, walk(data_dir)):
        name = path.relative_to(data_dir)
        if folder_name in name.parts[:-1]:
            split = split_of(path.stem, SCENE_VALIDATION_SHARE)
            labels.append(SceneLabel(name.as_posix(), split, path, np.zeros((0, 4)), none, none))
    if not labels:
        raise FileNotFoundError(
            f"{data_dir} holds no folder {folder_name}. Put photos without faces in one."
        )
    return labels
