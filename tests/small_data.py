"""Writes small data sets in their authors' layouts. Their face is a drawing."""

import itertools
import json

import cv2
import numpy as np
import scipy.io
from PIL import Image

from helpers import random_parameters
from mnemoface_core import boxes, schemes
from mnemoface_core.morphable import geometry, surface
from mnemoface_datasets import records
from mnemoface_datasets.pts import format_pts


def _ring(x, y, width, height, count):
    angles = np.pi + 2 * np.pi * np.arange(count) / count
    return np.stack([x + width * np.cos(angles), y + height * np.sin(angles)], -1)


def _line(start, end, count):
    return np.linspace(start, end, count)


SHAPE = np.concatenate(
    [
        _ring(0, -0.25, 0.5, -0.75, 32)[:17],
        _line((-0.4, -0.45), (-0.1, -0.5), 5),
        _line((0.1, -0.5), (0.4, -0.45), 5),
        _line((0, -0.3), (0, -0.05), 4),
        _line((-0.1, 0.03), (0.1, 0.03), 5),
        *(_ring(x, -0.3, 0.08, 0.04, 6) for x in (-0.22, 0.22)),
        _ring(0, 0.22, 0.18, 0.08, 12),
        _ring(0, 0.22, 0.13, 0.03, 8),
    ]
)


def drawn_face(seed, side=128):
    """A picture, and the 68 points of the face that is drawn in it."""
    random = np.random.default_rng(seed)
    points = SHAPE * random.uniform(0.42, 0.55, 2) * side + random.uniform(0.45, 0.55, 2) * side
    image = random.integers(60, 120, (side, side, 3), np.uint8)
    fixed = (points * 16).round().astype(np.int32)
    cv2.fillConvexPoly(image, cv2.convexHull(fixed), (230, 180, 150), cv2.LINE_AA, 4)
    strokes = [fixed[list(stroke)] for stroke in schemes.IBUG_68.strokes]
    cv2.polylines(image, strokes, False, (20, 10, 10), max(1, side // 100), cv2.LINE_AA, 4)
    return image, points


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)


def names(train, validation):
    """Photo names, of which so many fall into each split, for faces and for scenes alike."""

    def of(split, share, count):
        candidates = (f"photo{number}" for number in itertools.count())
        return itertools.islice(
            (n for n in candidates if records.split_of(n, share) == split), count
        )

    return [
        *of("train", records.SCENE_VALIDATION_SHARE, train),
        *of("validation", records.FACE_VALIDATION_SHARE, validation),
    ]


def write_pts_faces(folder, stems, side=128, suffix=".jpg"):
    shapes = []
    for seed, stem in enumerate(stems):
        image, points = drawn_face(seed, side)
        save(folder / f"{stem}{suffix}", image)
        (folder / f"{stem}.pts").write_text(format_pts(points))
        shapes.append(points)
    return shapes


def write_300w(root):
    write_pts_faces(root / "helen/trainset", [f"{name}_1" for name in names(12, 3)])
    write_pts_faces(root / "helen/testset", ["t1_1", "t2_1"])
    write_pts_faces(root / "ibug", ["image_001"])


def write_coco(path, stems, keep=range(68), unlabelled=()):
    images, annotations = [], []
    for index, stem in enumerate(stems):
        image, points = drawn_face(index)
        save(path.parent / "images" / f"{stem}.png", image)
        keypoints = np.column_stack([points + 0.5, np.full(68, 2)])[list(keep)]
        if index % 2:
            keypoints[list(unlabelled)] = 0
        x0, y0, x1, y1 = boxes.around(points) + 0.5
        images.append({"id": index, "file_name": f"images/{stem}.png"})
        annotations.append(
            {
                "image_id": index,
                "keypoints": keypoints.ravel().tolist(),
                "bbox": [x0, y0, x1 - x0, y1 - y0],
            }
        )
    path.write_text(json.dumps({"images": images, "annotations": annotations}))


def write_scenes(root):
    lines = []
    for seed, name in enumerate(names(6, 2)):
        scene = np.random.default_rng(seed).integers(60, 120, (200, 320, 3), np.uint8)
        save(root / "no_faces" / f"{name}.jpg", scene)
        scene[:96, :96], points = drawn_face(seed, 96)
        save(root / "WIDER_train/images/0--Parade" / f"{name}.jpg", scene)
        x0, y0, x1, y1 = boxes.around(points).round().astype(int)
        lines += [f"0--Parade/{name}.jpg", "1", f"{x0} {y0} {x1 - x0} {y1 - y0} 0 0 0 0 0 0 "]
    (root / "wider_face_split").mkdir()
    (root / "wider_face_split/wider_face_train_bbx_gt.txt").write_text("\n".join(lines))


def write_fits(folder, stems, model):
    """Files that serve as 300W-LP's and as AFLW2000-3D's. Returns the parameters."""
    poses = np.random.default_rng(0).uniform(-1, 1, (len(stems), 3)) * (70, 15, 15)
    fits = geometry.moved(random_parameters(model, poses), np.array([64, 70]), np.array([60, 0]))
    for stem, pose, fit in zip(stems, poses, fits.astype(np.float32), strict=True):
        covered, points = surface.drawn_points(
            geometry.project(fit, model.vertices), model.triangles, 128, 128
        )
        image = np.full((128, 128, 3), 40, np.uint8)
        image[covered] = 255 * points.of(model.ncc)
        save(folder / f"{stem}.jpg", image)
        fixed, shape = model.project_fixed(fit) + np.array([1, 1, 0]), np.zeros(199)
        shape[: model.identities] = fit[6 : 6 + model.identities]
        content = {
            "Pose_Para": [*np.radians(pose[[1, 0, 2]]), 0, 0, 0, 1],
            "Shape_Para": shape[:, None],
            "Exp_Para": fit[-29:, None],
            "pt3d_68": fixed.T,
        }
        scipy.io.savemat(folder / f"{stem}.mat", content)
        (landmarks := folder.parent / "landmarks" / folder.name).mkdir(parents=True, exist_ok=True)
        both = {"pts_3d": fixed[:, :2], "pts_2d": model.project_outline(fit) + 1}
        scipy.io.savemat(landmarks / f"{stem}_pts.mat", both)
    return fits


def write_basel(folder, model):
    """The model's first 5 identities and 29 expressions in the layout of Basel's files."""
    folder.mkdir()
    basis, landmarks = (
        1e5 * model.vertices.basis.reshape(len(model.deviations), -1).T,
        model.landmarks,
    )
    keypoints = landmarks.vertices[np.arange(68), landmarks.weights.argmax(1)]
    shape = {
        "mu_shape": 1e5 * model.vertices.mean.reshape(-1, 1) + 7,
        "w": basis[:, :5] / 300,
        "sigma": np.full((5, 1), 300.0),
        "tri": (model.triangles[:, ::-1].T + 1).astype(np.uint16),
        "keypoints": (keypoints[None] + 1).astype(np.uint16),
    }
    scipy.io.savemat(folder / "Model_Shape.mat", shape)
    expression = {"mu_exp": np.full((len(basis), 1), -7.0), "w_exp": basis[:, -29:] / 5}
    scipy.io.savemat(folder / "Model_Exp.mat", expression)
