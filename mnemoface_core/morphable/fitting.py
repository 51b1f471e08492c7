"""Turns 2D landmarks, some of them missing, into parameters of the face model."""

import itertools

import numpy as np

from mnemoface_core import frames
from mnemoface_core.morphable import geometry, rotations
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.morphable.geometry import POSE
from mnemoface_core.morphable.markers import Markers

_NOISE = 0.018  # Of a label, in face units. A larger miss counts less than its square.
_ROUNDS = 7
_CHUNK = 64
_FIRST_POSES = [(*pair, 0) for pair in itertools.product(range(-90, 91, 15), (-30, -10, 10, 30))]
_STIFF = 1e3
_YAW_NOISE = 6.0  # Of a hinted yaw, in degrees.


def fit_landmarks(
    model: FaceModel,
    markers: Markers,
    points: np.ndarray,
    labelled: np.ndarray,
    poses: np.ndarray | None = None,
    yaws: np.ndarray | None = None,
) -> np.ndarray:
    """The most probable [faces, parameters], by damped Gauss-Newton steps within the bounds.

    Args:
        points: [faces, markers, 2] in the picture.
        labelled: [faces, markers] bool. Each face needs four labelled points or more.
        poses: [faces, 3] yaw, pitch and roll, where they are known. They are then kept.
        yaws: [faces] rough yaws. The near half of a face says little on how far it has turned.
    """
    if (labelled.sum(1) < 4).any():
        raise ValueError("a face needs four labelled points or more for a 3D fit")
    points = np.where(labelled[..., None], points, 0)
    fits = [np.zeros((0, model.parameter_count), np.float32)]
    for start in range(0, len(points), _CHUNK):
        rows = slice(start, start + _CHUNK)
        used, known, hints = (None if x is None else x[rows] for x in (labelled, poses, yaws))
        assert used is not None
        parameters, placed = _first_guess(model, markers, points[rows], used, known, hints)
        targets = frames.to_face(placed, points[rows]).astype(np.float32)
        for _ in range(_ROUNDS):
            parameters = _improved(model, markers, parameters, targets, used, known, hints)
        centres, axes = frames.to_points(placed).swapaxes(0, 1)
        fits.append(geometry.moved(parameters, centres, axes).astype(np.float32))
    return np.concatenate(fits)


def posed(model: FaceModel, poses: np.ndarray) -> np.ndarray:
    """The parameters of the mean face, in face units, at [faces, 3] yaws, pitches and rolls."""
    parameters = np.zeros((len(poses), model.parameter_count), np.float32)
    parameters[:, :4] = rotations.to_quaternions(rotations.from_euler(poses))
    return parameters


def _first_guess(
    model: FaceModel,
    markers: Markers,
    points: np.ndarray,
    used: np.ndarray,
    poses: np.ndarray | None,
    yaws: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The mean face at the best pose, and the frames in which it then lies."""
    if poses is not None:
        parameters = posed(model, poses)
        placed = frames.between(markers.project(parameters), points, used)
        placed[:, 1] = np.abs(placed[:, 1])
        return parameters, placed
    tries = posed(model, np.array(_FIRST_POSES))
    shapes = markers.project(tries)
    placed = frames.between(shapes, points[:, None], used[:, None])
    misses = np.linalg.norm(frames.to_picture(placed, shapes) - points[:, None], axis=-1)
    spread = np.abs(frames.centred(points, used)).sum(-1)
    # Few points in profile look much the same from the other side, where nobody could see them.
    turned_away = np.maximum(0, -0.2 - geometry.facing(tries, markers.normals))[:, 17:]
    costs = (misses * used[:, None]).sum(-1) / spread[:, None]
    costs += 0.3 * used[:, 17:] @ turned_away.T / used.sum(1, keepdims=True)
    if yaws is not None:
        costs += 0.002 * np.abs(yaws[:, None] - np.array(_FIRST_POSES)[:, 0])
    best = costs.argmin(1)
    return tries[best], placed[np.arange(len(best)), best]


def _improved(
    model: FaceModel,
    markers: Markers,
    parameters: np.ndarray,
    targets: np.ndarray,
    used: np.ndarray,
    poses: np.ndarray | None,
    yaws: np.ndarray | None,
) -> np.ndarray:
    shapes, rows = markers.shapes(parameters)
    columns = np.flatnonzero(used.any(0))
    shapes, rows, used = shapes[:, columns], rows[:, columns], used[:, columns]
    misses = targets[:, columns] - geometry.place(parameters, shapes)[..., :2]
    basis = markers.space.basis[:, rows].swapaxes(0, 1)
    # Coefficients count in their deviations, so that their prior is the same for all.
    units = np.concatenate([np.ones(POSE), model.deviations]).astype(np.float32)
    trust = np.sqrt(used / np.maximum(np.linalg.norm(misses, axis=-1) / _NOISE, 1))[..., None]
    slopes = geometry.jacobian(parameters, shapes, basis) * trust[:, None]
    slopes = slopes.reshape(*parameters.shape, -1) * units[:, None]
    prior = np.where(np.arange(len(units)) < POSE, 0, _NOISE**2).astype(np.float32)
    pull = (slopes @ (trust * misses).reshape(len(misses), -1, 1))[..., 0]
    pull -= prior * parameters / units

    low, high = model.bounds
    held = ((parameters <= low) & (pull < 0)) | ((parameters >= high) & (pull > 0))
    normal = slopes @ slopes.swapaxes(1, 2)
    diagonal = np.arange(len(units))
    normal[:, diagonal, diagonal] += 1.1 * prior + 1e-4 + _STIFF * held
    if yaws is not None:
        nudged = parameters[:, None, :4] + 1e-3 * np.eye(5, 4, -1)
        turns = rotations.turn_from_viewer(nudged) * _NOISE / _YAW_NOISE
        slope = (turns[:, 1:] - turns[:, :1]) / 1e-3
        normal[:, :4, :4] += slope[:, :, None] * slope[:, None]
        pull[:, :4] += slope * (yaws[:, None] * _NOISE / _YAW_NOISE - turns[:, :1])
    if poses is not None:  # The quaternion may only grow or shrink.
        along = parameters[:, :4] / np.linalg.norm(parameters[:, :4], axis=1, keepdims=True)
        normal[:, :4, :4] += 10 * _STIFF * (np.eye(4) - along[:, :, None] * along[:, None])
    return (parameters + units * np.linalg.solve(normal, pull[..., None])[..., 0]).clip(low, high)
