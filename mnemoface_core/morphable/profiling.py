"""Face profiling: turns the head in a fitted photo further in yaw, and warps the rest along."""

import cv2
import numpy as np
import scipy.spatial

from mnemoface_core.morphable import geometry, rotations, surface
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.morphable.geometry import POSE

_RING = 24
# Rings of anchors around the head: how much wider than its outline each is, how far it lies
# behind the outline in face units, and what share of its turn it makes.
_RINGS = ((1.0, 0.0, 1.0), (1.25, 0.25, 0.8), (1.7, 0.4, 0.35))
_FAR = 12.0  # The last ring lies beyond the picture, and stays.


def profile(
    image: np.ndarray, parameters: np.ndarray, model: FaceModel, yaw: float
) -> tuple[np.ndarray, np.ndarray]:
    """The picture and the parameters of the same face at another yaw, in degrees.

    Only what the photo shows has a texture, so the head should turn further the way that it faces.
    """
    size = np.square(parameters[:4]).sum()
    shape = model.vertices.shape(parameters[POSE:])
    pivot = model.landmarks[np.array([0, 16])].of(shape).mean(0, keepdims=True) / 2
    _, pitch, roll = rotations.to_euler(rotations.unit_matrix(parameters[:4]))
    turned = parameters.copy()
    turned[:4] = rotations.to_quaternions(rotations.from_euler(np.array([yaw, pitch, roll])))
    turned[:4] *= np.sqrt(size)
    turned[4:6] += (geometry.place(parameters, pivot) - geometry.place(turned, pivot))[0, :2]

    before, after = (geometry.place(p, shape) for p in (parameters, turned))
    sources, targets = _anchors(before, after, size)
    sheet = scipy.spatial.Delaunay(sources[:, :2]).simplices + len(shape)
    # The surroundings lie behind the head, and each ring behind the one within it.
    targets[:, 2] = after[:, 2].min() - 1 - np.arange(len(targets)) // _RING
    triangles = np.concatenate([model.triangles, sheet])
    covered, points = surface.drawn_points(np.vstack([after, targets]), triangles, *image.shape[:2])
    positions = np.zeros((*covered.shape, 2), np.float32)
    positions[covered] = points.of(np.vstack([before, sources])[:, :2])
    warped = cv2.remap(
        image, positions[..., 0], positions[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT_101
    )
    return warped, turned


def _anchors(before: np.ndarray, after: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """Points around the head with a guessed depth, before its turn and after."""
    centre = (before.min(0) + before.max(0)) / 2
    angles = np.linspace(0, 2 * np.pi, _RING, endpoint=False)
    ways = np.stack([np.cos(angles), np.sin(angles), 0 * angles], -1)
    outline = before[(before @ ways.T).argmax(0)]
    motion = np.linalg.lstsq(np.column_stack([before, np.ones(len(before))]), after)[0]
    sources, targets = [], []
    for width, behind, share in _RINGS:
        ring = outline + (width - 1) * (outline - centre) * [1, 1, 0] - [0, 0, behind * size]
        sources.append(ring)
        targets.append(ring + share * (ring @ motion[:3] + motion[3] - ring))
    far = centre + _FAR * size * ways
    return np.vstack([*sources, far]), np.vstack([*targets, far])
