"""COCO keypoint files. Their first pixel's centre is (0.5, 0.5); ours is (0, 0)."""

import dataclasses
import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from mnemoface_core import boxes
from mnemoface_core.schemes import SEEN, scheme_for
from mnemoface_datasets.records import FaceLabel, LabelledImage, labelled_face, named_image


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
    x, y, width, height = annotation.get("bbox") or (0, 0, 0, 0)
    name = images[annotation["image_id"]]
    label = labelled_face(
        *(f"{PureWindowsPath(name).as_posix()}#{index}", path.stem, named_image(name, path)),
        points=keypoints[:, :2] - 0.5,
        visibility=keypoints[:, 2].clip(0, SEEN).astype(int),
        box=np.array([x, y, x + width, y + height]) - 0.5,
    )
    if label and isinstance(yaw := annotation.get("yaw"), int | float):
        label.extras["yaw"] = np.array(yaw)
    return label


def format_coco(images: Sequence[LabelledImage], note: str) -> bytes:
    annotations: list[dict[str, Any]] = []
    for number, image in enumerate(images, 1):
        for box, points, visibility in zip(
            image.boxes, image.points, image.visibility, strict=True
        ):
            places = zip((points + 0.5).round(3).tolist(), visibility.tolist(), strict=True)
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": 1,
                    "iscrowd": 0,
                    "bbox": np.concatenate([box[:2] + 0.5, boxes.sides(box)]).round(3).tolist(),
                    "area": round(float(boxes.area(box)), 3),
                    "num_keypoints": int(np.count_nonzero(visibility)),
                    "keypoints": [value for point, seen in places for value in (*point, seen)],
                }
            )
    count = max((len(points) for image in images for points in image.points), default=0)
    scheme = scheme_for(count)
    joints = [
        [a + 1, b + 1] for run in (scheme.strokes if scheme else ()) for a, b in pairwise(run)
    ]
    names = [str(index) for index in range(count)]
    content = {
        "info": {"description": note},
        "images": [
            {"id": number, "file_name": image.name, "width": image.width, "height": image.height}
            for number, image in enumerate(images, 1)
        ],
        "annotations": annotations,
        "categories": [{"id": 1, "name": "face", "keypoints": names, "skeleton": joints}],
    }
    return json.dumps(content).encode()
