"""Places the 68 landmarks on the head, and turns it upright, as 300W-LP has them."""

import dataclasses
import itertools

import numpy as np
import scipy.spatial

from ddfa_tf.face_model.heads import IDENTITIES, Heads
from mnemoface_core.morphable import rotations, surface
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.morphable.fitting import fit_landmarks
from mnemoface_core.morphable.geometry import Y_DOWN, ShapeSpace
from mnemoface_core.morphable.markers import Markers, from_68
from mnemoface_core.morphable.surface import SurfacePoints
from mnemoface_core.schemes import IBUG_68

# Landmarks on the rims of the lids and the lips, and their vertices in MakeHuman's mesh. Distance
# alone cannot tell an upper rim from the lower one that it touches.
_PINS = {37: 0, 38: 54, 40: 47, 41: 6776, 61: 471, 62: 474, 66: 523, 67: 517}
_ROUNDS = 40
_NOISE = 0.03  # How far a landmark may stay from its target, in decimetres.
_MIRROR = list(IBUG_68.mirror)


def calibrate(heads: Heads, points: np.ndarray, poses: np.ndarray) -> FaceModel:
    """From [faces, 68, 2] points with the jaw fixed on the head, and their [faces, 3] poses.

    In turn, each landmark slides to the skin nearest to the faces' mean landmark, and the head
    takes the likeliest shape that brings the two together. That shape becomes the model's mean.
    """
    pinned, pins = _pins(heads)
    candidates, upright = _candidates(heads), _mean_landmarks(points, poses)
    mean, basis = heads.space.mean, heads.space.basis
    spread = basis * heads.deviations[:, None, None]
    # The first guess takes its size from the eyes and the mouth, and its pitch from the mesh.
    targets, head = _laid_on(upright, upright[pinned], pins.of(mean), turn=False), mean
    for _ in range(_ROUNDS):
        rows = len(pinned) + scipy.spatial.KDTree(candidates.of(head)).query(targets)[1]
        rows[pinned] = np.arange(len(pinned))
        landmarks = (pins + candidates)[rows]
        targets = _laid_on(upright, upright, landmarks.of(head))
        slopes = landmarks.of(spread).reshape(len(spread), -1)
        normal = slopes @ slopes.T + _NOISE**2 * np.eye(len(spread))
        coefficients = np.linalg.solve(normal, slopes @ (targets - landmarks.of(mean)).ravel())
        head = mean + np.tensordot(coefficients, spread, 1)
    mean = mean + np.tensordot(coefficients[:IDENTITIES], spread[:IDENTITIES], 1)
    origin = _laid_on(np.zeros(3), targets, upright)
    space = ShapeSpace(_laid_on(mean, targets, upright), _laid_on(basis, targets, upright) - origin)
    return FaceModel.from_mesh(
        space, heads.triangles, landmarks, heads.expressions, heads.deviations, blends=True
    )


def with_label_offsets(
    model: FaceModel, fixed: np.ndarray, poses: np.ndarray, labels: np.ndarray
) -> FaceModel:
    """Learns from faces that have both 300W-LP's fit and 300-W's [faces, 68, 2] labels."""
    fits = fit_landmarks(model, Markers.of(model, on_outline=False), *from_68(fixed), poses)
    offsets = Markers.of(model, on_outline=True).adapted(fits, *from_68(labels)).offsets
    return dataclasses.replace(model, label_offsets=_symmetric(offsets[:68]))


def _symmetric(landmarks: np.ndarray) -> np.ndarray:
    return (landmarks + landmarks[_MIRROR] * [-1, 1, 1]) / 2


def _mean_landmarks(points: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """[68, 3]: the one shape that, turned and scaled, best gives every face's points."""
    views = rotations.from_euler(poses)[:, :2] * Y_DOWN[:2, None]
    centred = (points - points.mean(1, keepdims=True)).swapaxes(1, 2)
    scales = centred[:, 1].std(1)
    for _ in range(5):
        scaled = centred / scales[:, None, None]
        shape = np.linalg.lstsq(views.reshape(-1, 3), scaled.reshape(-1, 68))[0]
        seen = views @ shape
        scales = (seen * centred).sum((1, 2)) / np.square(seen).sum((1, 2))
    return _symmetric(shape.T)


def _laid_on(
    points: np.ndarray, source: np.ndarray, target: np.ndarray, turn: bool = True
) -> np.ndarray:
    """Moves points by the shift, scale and pitch that lay `source` on `target`."""
    first, second = source - source.mean(0), target - target.mean(0)
    angle = np.angle((second[:, 1:] @ [1, 1j]) @ (first[:, 1:] @ [1, -1j])) if turn else 0
    matrix = rotations.from_euler(np.array([0, -np.degrees(angle), 0]))
    scale = np.linalg.norm(second) / np.linalg.norm(first)
    return (points - source.mean(0)) @ (scale * matrix.T) + target.mean(0)


def _pins(heads: Heads) -> tuple[np.ndarray, SurfacePoints]:
    """The pinned landmarks of both sides, and their points."""
    vertices = np.searchsorted(heads.sources, list(_PINS.values()))
    mean = heads.space.mean
    others = scipy.spatial.KDTree(mean).query(mean[vertices] * [-1, 1, 1])[1]
    landmarks, first = np.unique([*_PINS, *np.take(_MIRROR, list(_PINS))], return_index=True)
    return landmarks, SurfacePoints.at_vertices(np.concatenate([vertices, others])[first])


def _candidates(heads: Heads) -> SurfacePoints:
    """Points all over the skin that is seen from the front or from a side."""
    mean, triangles = heads.space.mean, heads.triangles
    grid = [(a, b, 8 - a - b) for a, b in itertools.product(range(9), repeat=2) if a + b <= 8]
    skin = triangles[heads.is_skin[triangles].all(1)]
    points = SurfacePoints(skin.repeat(len(grid), 0), np.tile(grid, (len(skin), 1)) / 8)
    views = rotations.from_euler(np.array([[yaw, 0, 0] for yaw in (-70, 0, 70)]))
    seen = [surface.are_seen(points.of(mean) @ v.T, mean @ v.T, triangles, 400) for v in views]
    return points[np.any(seen, axis=0)]
