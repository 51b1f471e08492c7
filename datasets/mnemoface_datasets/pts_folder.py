"""Reads a folder of images, each beside its labels: `x.pts`, or `x.face1.pts`, `x.face2.pts`..."""

import collections
import re
from pathlib import Path

import numpy as np

from mnemoface_core.files import is_image, is_saved_picture, walk
from mnemoface_core.schemes import SEEN
from mnemoface_datasets.pts import read_pts
from mnemoface_datasets.records import FaceLabel, labelled_face


def read_pts_folder(folder: Path) -> list[FaceLabel]:
    """A point that is written as `-1 -1` has no label."""
    files = list(walk(folder))
    images = [path for path in files if is_image(path) and not is_saved_picture(path)]
    owners = collections.defaultdict(list)
    for image in images:
        owners[image.with_suffix("")].append(image)
        owners[image].append(image)
    shapes = {path: read_pts(path) for path in files if path.suffix.lower() == ".pts"}
    if not shapes:
        raise FileNotFoundError(f"{folder} holds no labels. Put there each image's .pts file.")
    usual = collections.Counter(map(len, shapes.values())).most_common(1)[0][0]
    labels = []
    for path, points in shapes.items():
        found = (
            owners[path.with_suffix("")]
            or owners[path.parent / re.sub(r"\.face\d+$", "", path.stem)]
        )
        if len(found) != 1:
            raise ValueError(f"{path} needs one image of its name beside it, and has {len(found)}")
        if len(points) != usual:
            raise ValueError(f"{path} holds {len(points)} points, and most files hold {usual}")
        name, visibility = path.relative_to(folder).as_posix(), SEEN * (points != -2).any(1)
        try:
            label = labelled_face(name, folder.name, found[0], points, visibility, np.zeros(4))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
        if label is None:
            raise ValueError(f"{path} holds fewer than two labelled points")
        labels.append(label)
    if bare := sorted(set(images) - {label.image for label in labels}):
        raise ValueError(f"{bare[0]} has no .pts file beside it")
    return labels
