"""From parameters to points in the picture. Each function takes arrays or tensors.

Parameters are [..., 6 + coefficients]: a quaternion whose squared length is the scale, the shift
in the picture, then the coefficients of identity and of expression.
"""

import dataclasses

import numpy as np

from mnemoface_core import frames
from mnemoface_core.morphable import rotations
from mnemoface_core.morphable.arrays import Array, namespace

POSE = 6
Y_DOWN = np.array([1, -1, 1], np.float32)


@dataclasses.dataclass(frozen=True)
class ShapeSpace:
    """Points that depend linearly on coefficients."""

    mean: np.ndarray  # [points, 3]
    basis: np.ndarray  # [coefficients, points, 3]

    def shape(self, coefficients: Array) -> Array:
        """[..., coefficients] -> [..., points, 3]."""
        xp, count = namespace(coefficients), len(self.basis)
        offsets = xp.reshape(coefficients, (-1, count)) @ self.basis.reshape(count, -1)
        return xp.reshape(offsets, (*xp.shape(coefficients)[:-1], *self.mean.shape)) + self.mean


def turn(parameters: Array, points: Array) -> Array:
    """[..., points, 3] of the model, scaled and turned into the picture's axes, but not shifted."""
    matrices = rotations.scaled_matrix(parameters[..., :4]) * Y_DOWN[:, None]
    return points @ namespace(parameters).swapaxes(matrices, -1, -2)


def place(parameters: Array, points: Array) -> Array:
    """[..., points, 3] of the model -> the same in the picture."""
    return turn(parameters, points) + parameters[..., None, 4:6] @ np.eye(2, 3, dtype=np.float32)


def project(parameters: Array, space: ShapeSpace) -> Array:
    """[..., points, 3] in the picture. The first two of the three are the projection."""
    return place(parameters, space.shape(parameters[..., POSE:]))


def jacobian(parameters: Array, shapes: Array, basis: Array) -> Array:
    """[batch, parameters, points, 2]: the derivatives of the projection.

    Args:
        parameters: [batch, parameters].
        shapes: [batch, points, 3], the shapes of these parameters.
        basis: [coefficients, points, 3], or one for each of the batch.
    """
    xp = namespace(parameters)
    count, points = basis.shape[-3:-1]
    rows = rotations.matrix_derivatives(parameters[:, :4])[..., :2, :] * Y_DOWN[:2, None]
    by_turn = shapes[:, None] @ xp.swapaxes(rows, -1, -2)
    by_shift = 0 * by_turn[:, :2] + np.eye(2, dtype=np.float32)[:, None]
    by_shape = turn(parameters, xp.reshape(basis, (-1, count * points, 3)))[..., :2]
    return xp.concatenate([by_turn, by_shift, xp.reshape(by_shape, (-1, count, points, 2))], 1)


def moved(parameters: Array, centres: Array, axes: Array) -> Array:
    """The parameters after the picture's points u have gone to `centre + axis * u`.

    Centres and axes are [..., 2], the parts of a frame's complex numbers.
    """
    xp = namespace(parameters)
    a, b = axes[..., 0], axes[..., 1]
    root, half = (a * a + b * b) ** 0.25, xp.arctan2(b, a) / 2
    c, s = root * xp.cos(half), root * xp.sin(half)
    w, x, y, z, u, v = (parameters[..., i] for i in range(POSE))
    quaternions = xp.stack([c * w + s * z, c * x + s * y, c * y - s * x, c * z - s * w], -1)
    quaternions = xp.where(quaternions[..., :1] < 0, -quaternions, quaternions)
    shifts = xp.stack([a * u - b * v, b * u + a * v], -1) + centres
    return xp.concatenate([quaternions, shifts, parameters[..., POSE:]], -1)


def in_frames(parameters: np.ndarray, placed: np.ndarray) -> np.ndarray:
    """Parameters in pixels -> the same in the face units of [..., 2] complex frames."""
    centres, axes = np.moveaxis(frames.to_points(frames.inverse(placed)), -2, 0)
    return moved(parameters, centres, axes).astype(np.float32)


def mirrored(parameters: Array, coefficient_mirror: np.ndarray) -> Array:
    """The parameters after x has changed its sign, for a symmetric model."""
    order = np.concatenate([np.arange(POSE), POSE + coefficient_mirror])
    signs = np.ones(len(order), np.float32)
    signs[[2, 3, 4]] = -1
    return namespace(parameters).take(parameters, order, axis=-1) * signs


def facing(parameters: Array, normals: np.ndarray) -> Array:
    """[..., points]: the cosine between each of the model's normals and the way to the viewer."""
    toward = rotations.unit_matrix(parameters[..., :4])[..., 2:, :]
    return (toward @ normals.T)[..., 0, :]


def marching_steps(parameters: Array, lines: Array) -> Array:
    """[..., 17]: which point of each jaw point's line lies on the outline.

    `lines` is [..., 17, length, 3] in the model's frame, each from its jaw point across the cheek.
    The outline's point is the outermost across the face, with the roll removed.
    """
    xp = namespace(parameters)
    toward = rotations.unit_matrix(parameters[..., :4])[..., 2, :]
    # This direction lies in the picture's plane, square to the head's vertical axis.
    x, z = toward[..., 2, None, None], -toward[..., 0, None, None]
    outward = np.sign(np.arange(-8, 9, dtype=np.float32))[:, None]
    reach = (x * lines[..., 0] + z * lines[..., 2]) * outward
    # The side that turns toward the viewer shows its jaw, however far it turns.
    return xp.argmax(xp.where(z * outward > 0, reach, 0.0), axis=-1)


def marched(parameters: Array, landmarks: Array, lines: Array) -> Array:
    """[..., 68, 3] landmarks of the model, with the jaw's moved along `lines` to the outline."""
    xp = namespace(parameters)
    steps = marching_steps(parameters, lines)
    jaw = xp.take_along_axis(lines, steps[..., None, None], axis=-2)[..., 0, :]
    return xp.concatenate([jaw, landmarks[..., 17:, :]], -2)
