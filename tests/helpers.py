"""Pictures and small tools that tests share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import cv2
import numpy as np
from matplotlib import cbook

from mnemoface_core.morphable.fitting import posed

ROOT = Path(__file__).parents[1]
PORTRAIT = Path(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))


def eye_distance(points):
    return np.linalg.norm(points[36, :2] - points[45, :2])


def error(points, truth):
    """The mean distance, over the distance between the outer eye corners."""
    return np.linalg.norm(np.asarray(points) - truth, axis=-1).mean() / eye_distance(truth)


def resized(image, scale):
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=method)


def scaled_points(points, scale):
    return (points + 0.5) * scale - 0.5


def warped(image, matrix, size=None):
    return cv2.warpAffine(image, np.array(matrix, float), size or image.shape[1::-1])


def moved_points(points, matrix):
    return points @ np.array(matrix)[:, :2].T + np.array(matrix)[:, 2]


def group_photo(portrait, scales=(0.5, 0.8, 0.3)):
    """The portrait side by side at several sizes."""
    parts = [resized(portrait, scale) for scale in scales]
    height = max(len(part) for part in parts)
    return np.hstack([np.pad(p, [(0, height - len(p)), (0, 0), (0, 0)]) for p in parts])


def wall(height=240, width=320):
    """Rows of bricks."""
    y, x = np.mgrid[:height, :width]
    joint = (y % 20 < 2) | ((x + y // 20 % 2 * 25) % 50 < 2)
    noise = np.random.default_rng(0).normal(0, 8, (height, width, 1))
    return (np.where(joint[..., None], (190, 185, 175), (150, 70, 50)) + noise).astype(np.uint8)


def run_python(code, *arguments, **environment):
    """Runs code, or a script, in a new interpreter, which must succeed."""
    source = [str(code)] if isinstance(code, Path) else ["-c", textwrap.dedent(code)]
    result = subprocess.run(
        [sys.executable, *source, *map(str, arguments)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    return result


def random_parameters(model, poses, seed=0):
    """Likely faces at [faces, 3] yaws, pitches and rolls, in face units."""
    parameters = posed(model, np.array(poses, float))
    noise = np.random.default_rng(seed).normal(0, 0.5, (len(poses), len(model.deviations)))
    parameters[:, 6:] = noise * model.deviations
    return parameters.clip(*model.bounds)


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
