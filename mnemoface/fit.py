"""The 3D part of a face's result."""

import dataclasses
import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mnemoface_core import flow
from mnemoface_core.images import ImageLike, read_image
from mnemoface_core.morphable import geometry, rotations, surface
from mnemoface_core.morphable.face_model import FaceModel

if TYPE_CHECKING:
    import trimesh


@dataclasses.dataclass(frozen=True, eq=False)
class Pose:
    """The head's rotation, in degrees.

    Yaw > 0 turns the nose to the image's left, pitch > 0 looks up, and roll > 0 is clockwise.
    `matrix` is the same rotation, with x right, y up and z toward the viewer.
    """

    yaw: float
    pitch: float
    roll: float
    matrix: np.ndarray = dataclasses.field(repr=False)


class Mesh(NamedTuple):
    vertices: np.ndarray  # [vertices, 3], in the frame of the fit's landmarks.
    triangles: np.ndarray  # [triangles, 3], counter-clockwise as the picture shows their outside.


class Fit:
    """A 3D face. The mesh, and all that needs it, is made when it is first read.

    Attributes:
        landmarks: [68, 3] in pixels, with z toward the viewer and the jaw fixed on the head.
        parameters: The face model's: quaternion and scale, shift, identity, expression.
    """

    def __init__(
        self, model: FaceModel, parameters: np.ndarray, landmarks: np.ndarray, pose: Pose
    ) -> None:
        self._model = model
        self.parameters = parameters
        self.landmarks = landmarks
        self.pose = pose

    def __repr__(self) -> str:
        return f"Fit({self.pose})"

    def __getstate__(self) -> dict[str, Any]:
        # The face model is far larger than all that is made from it.
        made = {name: getattr(self, name) for name in ("mesh", "expression", "ncc")}
        return {name: value for name, value in (vars(self) | made).items() if name != "_model"}

    @functools.cached_property
    def mesh(self) -> Mesh:
        vertices = geometry.project(self.parameters, self._model.vertices)
        return Mesh(vertices, self._model.triangles.copy())

    @functools.cached_property
    def ncc(self) -> np.ndarray:
        """[vertices, 3]: each vertex's colour in a PNCC, from 0 to 1."""
        return self._model.ncc.copy()

    @functools.cached_property
    def visible(self) -> np.ndarray:
        """[68] bool: False where the head itself hides a landmark."""
        return surface.are_seen(self.landmarks, *self.mesh)

    @functools.cached_property
    def expression(self) -> dict[str, float]:
        """The weight of each expression, from 0 to 1, by ARKit's names."""
        names = self._model.expressions
        return dict(zip(names, self.parameters[-len(names) :].tolist(), strict=True))

    def textured(self, image: ImageLike) -> "trimesh.Trimesh":
        """The mesh with y up, textured from the image that it was fitted in."""
        from mnemoface.texturing import textured_mesh  # trimesh is slow to import.

        return textured_mesh(read_image(image), *self.mesh, self.pose.matrix)

    def to_dict(self) -> dict[str, Any]:
        """Lists and numbers, without the mesh."""
        pose = {name: round(getattr(self.pose, name), 3) for name in ("yaw", "pitch", "roll")}
        return {
            "landmarks": self.landmarks.astype(float).round(3).tolist(),
            "visible": self.visible.tolist(),
            "pose": pose | {"matrix": self.pose.matrix.astype(float).round(6).tolist()},
            "expression": {name: round(value, 4) for name, value in self.expression.items()},
        }


def _described(model: FaceModel, parameters: np.ndarray) -> tuple[np.ndarray, ...]:
    matrices = rotations.unit_matrix(parameters[:, :4])
    return model.project_fixed(parameters), rotations.to_euler(matrices), matrices


def fits_of(model: FaceModel, parameters: np.ndarray) -> list[Fit]:
    """From [faces, parameters]. Each holds copies, so that keeping one does not keep the rest."""
    landmarks, angles, matrices = _described(model, parameters)
    return [
        Fit(model, parameters[i].copy(), landmarks[i].copy(), Pose(y, p, r, matrices[i].copy()))
        for i, (y, p, r) in enumerate(angles.tolist())
    ]


def fit_columns(model: FaceModel, parameters: np.ndarray) -> dict[str, np.ndarray]:
    """What those fits hold but for the mesh, with a row for each. The parameters may be traced."""
    landmarks, angles, matrices = _described(model, parameters)

    def visible(row: int) -> np.ndarray:
        vertices = geometry.project(parameters[row], model.vertices)
        return surface.are_seen(landmarks[row], vertices, model.triangles)[None]

    return {
        "landmarks": landmarks,
        "visible": flow.gathered(visible, parameters.shape[0]),
        **{f"pose_{name}": angles[:, i] for i, name in enumerate(("yaw", "pitch", "roll"))},
        "pose_matrix": matrices,
        "expression": parameters[:, -len(model.expressions) :],
        "parameters": parameters,
    }
