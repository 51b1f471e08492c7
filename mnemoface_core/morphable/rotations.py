"""Quaternions (w, x, y, z), rotation matrices and Euler angles, over any batch axes."""

import numpy as np
from scipy.spatial.transform import Rotation

from mnemoface_core.morphable.arrays import Array, namespace


def _matrix_terms() -> np.ndarray:
    """[4, 4, 3, 3]: what the product of two of a quaternion's entries adds to its matrix."""
    terms, eye = np.zeros((4, 4, 3, 3), np.float32), np.eye(3)
    terms[0, 0] = eye
    for i in range(3):
        terms[0, i + 1] = terms[i + 1, 0] = np.cross(eye, eye[i])
        for j in range(3):
            outer = np.outer(eye[i], eye[j])
            terms[i + 1, j + 1] = outer + outer.T - eye[i, j] * eye
    return terms


_TERMS = _matrix_terms()


def scaled_matrix(quaternions: Array) -> Array:
    """[..., 4] -> [..., 3, 3]: the rotation, times the quaternion's squared length."""
    xp = namespace(quaternions)
    products = xp.reshape(quaternions[..., :, None] * quaternions[..., None, :], (-1, 16))
    batch = xp.shape(quaternions)[:-1]
    return xp.reshape(products @ _TERMS.reshape(16, 9), (*batch, 3, 3))


def matrix_derivatives(quaternions: Array) -> Array:
    """[batch, 4] -> [batch, 4, 3, 3]: the derivative of `scaled_matrix` by each entry."""
    return namespace(quaternions).reshape(quaternions @ (2 * _TERMS.reshape(4, 36)), (-1, 4, 3, 3))


def unit_matrix(quaternions: Array) -> Array:
    """[..., 4] -> [..., 3, 3] pure rotations."""
    scales = namespace(quaternions).sum(quaternions * quaternions, axis=-1)
    return scaled_matrix(quaternions) / (scales[..., None, None] + 1e-12)


def turn_from_viewer(quaternions: np.ndarray) -> np.ndarray:
    """[..., 4] -> degrees that the viewer is to the head's side: a yaw that ignores the roll."""
    toward = scaled_matrix(quaternions)[..., 2, :]
    return np.degrees(np.arctan2(toward[..., 0], toward[..., 2]))


def to_quaternions(matrices: np.ndarray) -> np.ndarray:
    """[..., 3, 3] rotations -> unit quaternions. Of q and -q it is the one with w >= 0."""
    rotations = Rotation.from_matrix(matrices.reshape(-1, 3, 3))
    return rotations.as_quat(True, scalar_first=True).reshape(*matrices.shape[:-2], 4)


def from_euler(angles: np.ndarray) -> np.ndarray:
    """[..., 3] yaw, pitch and roll in degrees -> Rx(-pitch) Ry(-yaw) Rz(-roll)."""
    turns = -np.asarray(angles, float).reshape(-1, 3)[:, [1, 0, 2]]
    matrices = Rotation.from_euler("XYZ", turns, degrees=True).as_matrix()
    return matrices.reshape(*np.shape(angles), 3)


def to_euler(matrices: np.ndarray) -> np.ndarray:
    """[..., 3, 3] -> yaw, pitch from -90 to 90, and roll, in degrees.

    At a yaw of 90 degrees pitch and roll turn about one axis; the roll is then 0.
    """
    m = {(i, j): matrices[..., i, j].astype(float) for i in range(3) for j in range(3)}
    locked = np.hypot(m[0, 0], m[0, 1]) < 1e-6
    sign = np.where(m[2, 2] < 0, -1, 1)  # Of the yaw's cosine: a head may turn beyond profile.
    cosine = sign * np.hypot(m[0, 0], m[0, 1])
    pitch = np.where(
        locked, np.arctan2(-m[2, 1], m[1, 1]), np.arctan2(sign * m[1, 2], sign * m[2, 2])
    )
    roll = np.where(locked, 0.0, np.arctan2(sign * m[0, 1], sign * m[0, 0]))
    return np.degrees(np.stack([np.arctan2(-m[0, 2], cosine), pitch, roll], -1))
