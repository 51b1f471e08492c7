"""Reads COCO keypoint files. Their first pixel's centre is (0.5, 0.5); ours is (0, 0)."""

import dataclasses
import json
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from mnemoface_core import boxes
from mnemoface_datasets.records import FACE_VALIDATION_SHARE, SEEN, FaceLabel, split_of


def read_coco(path: Path) -> list[FaceLabel]:
    """The annotations that have two labelled points or more. Image names are relative to `path`."""
    try:
        content = json.loads(path.read_bytes())
        images = {image["id"]: image["file_name"] for image in content["images"]}
        annotations = content["annotations"]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is not a COCO keypoint file: {error!r}") from error
    labels: list[FaceLabel] = []
    for index, annotation in enumerate(annotations):
        try:
            label = _read_annotation(annotation, images, path, index)
            if label and labels and len(label.points) != len(labels[0].points):
                raise ValueError(f"{len(label.points)} points after {len(labels[0].points)}")
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path}, annotation {index + 1}: {error!r}") from error
        if label:
            labels.append(label)
    if not labels:
        raise ValueError(f"{path} holds no annotation with labelled keypoints")
    if not all(label.extras for label in labels):
        labels = [dataclasses.replace(label, extras={}) for label in labels]
    return labels


def _read_annotation(
    annotation: dict[str, Any], images: dict[Any, str], path: Path, index: int
) -> FaceLabel | None:
    keypoints = np.array(annotation.get("keypoints", []), float).reshape(-1, 3)
    labelled = keypoints[:, 2] > 0
    if labelled.sum() < 2:
        return None
    points = np.where(labelled[:, None], keypoints[:, :2] - 0.5, 0)
    if not np.isfinite(points).all() or not np.ptp(points[labelled], axis=0).any():
        raise ValueError("its keypoints are not finite, or all lie in one place")
    x, y, width, height = annotation.get("bbox") or (0, 0, 0, 0)
    box = np.array([x, y, x + width, y + height]) - 0.5
    if not (width > 0 and height > 0):
        box = boxes.around(points[labelled]) + np.array([-0.5, -0.5, 0.5, 0.5])
    name = PureWindowsPath(images[annotation["image_id"]])  # Takes either kind of slash.
    image = path.parent / name.as_posix()
    if not image.is_file():
        raise FileNotFoundError(f"{path} names the image {image}, which does not exist")
    return FaceLabel(
        name=f"{name.as_posix()}#{index}",
        subset=path.stem,
        split=split_of(name.stem, FACE_VALIDATION_SHARE),
        image=image,
        box=box,
        points=points,
        visibility=keypoints[:, 2].clip(0, SEEN).astype(int),
        extras={"yaw": np.array(yaw)} if isinstance(yaw := annotation.get("yaw"), int | float) else {},
    )
