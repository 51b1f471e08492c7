"""The points of the face model that a data set's labels stand for."""

import dataclasses

import numpy as np

from mnemoface_core.morphable import geometry, rotations
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.morphable.geometry import POSE, ShapeSpace
from mnemoface_core.schemes import AFLW_FROM_IBUG

COUNT = 68 + 21
_OUTLIER = 0.03  # A miss beyond this, in face units, counts less than its square.


def from_68(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[faces, 68, 2] -> the points of all markers, and which of them are labelled."""
    points = np.pad(points, [(0, 0), (0, COUNT - 68), (0, 0)])
    return points, np.broadcast_to(np.arange(COUNT) < 68, points.shape[:2])


@dataclasses.dataclass(frozen=True)
class Markers:
    """The 68 points and then AFLW's 21.

    Attributes:
        space: The markers, and after them the marching lines.
        normals: [markers, 3].
        on_outline: Whether the 68 are placed as 300-W's are, or as 300W-LP's fixed ones.
        offsets: [markers, 3]: how far the labellers place each from the model's own.
    """

    space: ShapeSpace
    normals: np.ndarray
    on_outline: bool
    offsets: np.ndarray

    @classmethod
    def of(cls, model: FaceModel, on_outline: bool) -> "Markers":
        mix = np.eye(COUNT, 68, dtype=np.float32)
        for row, sources in zip(mix[68:], AFLW_FROM_IBUG, strict=True):
            row[list(sources)] = 1 / len(sources)
        mean, basis = (
            np.concatenate([mix @ part[..., :68, :], part[..., 68:, :]], -2)
            for part in (model.landmarks_and_lines.mean, model.landmarks_and_lines.basis)
        )
        normals = mix @ model.normals(model.landmarks)
        offsets = mix @ model.label_offsets * on_outline
        return cls(ShapeSpace(mean, basis), normals, on_outline, offsets)

    def shapes(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[faces, markers, 3] in the model's frame, and the rows of `space` that they are."""
        points = self.space.shape(parameters[:, POSE:])
        rows = np.tile(np.arange(COUNT), (len(points), 1))
        if self.on_outline:
            lines = points[:, COUNT:].reshape(len(points), 17, -1, 3)
            steps = geometry.marching_steps(parameters, lines)
            rows[:, :17] = COUNT + np.arange(17) * lines.shape[2] + steps
        return np.take_along_axis(points, rows[..., None], 1) + self.offsets, rows

    def project(self, parameters: np.ndarray) -> np.ndarray:
        """[faces, markers, 2] in the picture."""
        return geometry.place(parameters, self.shapes(parameters)[0])[..., :2]

    def adapted(
        self, parameters: np.ndarray, points: np.ndarray, labelled: np.ndarray
    ) -> "Markers":
        """With the offsets that bring these fits nearest to their [faces, markers, 2] labels."""
        markers = self
        for _ in range(4):
            offsets = markers.offsets + markers._steady_error(parameters, points, labelled)
            markers = dataclasses.replace(markers, offsets=offsets)
        return markers

    def _steady_error(
        self, parameters: np.ndarray, points: np.ndarray, labelled: np.ndarray
    ) -> np.ndarray:
        scales = np.square(parameters[:, :4]).sum(1)[:, None, None]
        misses = (points - self.project(parameters)) / scales * labelled[..., None]
        weights = labelled / np.maximum(np.linalg.norm(misses, axis=-1) / _OUTLIER, 1)
        views = rotations.unit_matrix(parameters[:, :4])[:, :2] * geometry.Y_DOWN[:2, None]
        normal = np.einsum("fm,fij->mij", weights, views.swapaxes(1, 2) @ views) + np.eye(3)
        pull = ((weights[..., None] * misses) @ views).sum(0)
        return np.linalg.solve(normal, pull[..., None])[..., 0].astype(np.float32)
