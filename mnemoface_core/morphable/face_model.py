"""A morphable face model, and its stored form."""

import dataclasses
import functools
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from mnemoface_core import frames, model_files
from mnemoface_core.morphable import geometry, surface
from mnemoface_core.morphable.arrays import Array, namespace
from mnemoface_core.morphable.cylinder import Cylinder
from mnemoface_core.morphable.geometry import POSE, ShapeSpace
from mnemoface_core.morphable.surface import SurfacePoints

SHIPPED_FACE_MODEL = Path(__file__).with_name("face_model.npz")
_KIND = "face model"
_POINT_SETS = ("landmarks", "lines", "anchors")


@dataclasses.dataclass(frozen=True, eq=False)
class FaceModel:
    """A mesh in face units: its landmarks span about -0.5..0.5.

    Attributes:
        vertices: The mean, and the basis of identity and then of expression.
        triangles: [triangles, 3], counter-clockwise seen from outside.
        expressions: The names of the last coefficients.
        deviations: [coefficients]: how far each usually is from 0.
        blends: Whether expressions are blend shapes, from 0 to 1, on a symmetric head.
        landmarks: The 68 points, with the jaw's fixed on the head.
        lines: The jaw points' marching lines, one after another.
        anchors: The PAF's grid, row by row.
        label_offsets: [68, 3]: how far 300-W's labellers place their points from the landmarks.
    """

    vertices: ShapeSpace
    triangles: np.ndarray
    expressions: tuple[str, ...]
    deviations: np.ndarray
    blends: bool
    landmarks: SurfacePoints
    lines: SurfacePoints
    anchors: SurfacePoints
    label_offsets: np.ndarray

    @classmethod
    def from_mesh(
        cls,
        vertices: ShapeSpace,
        triangles: np.ndarray,
        landmarks: SurfacePoints,
        expressions: tuple[str, ...],
        deviations: np.ndarray,
        blends: bool,
    ) -> "FaceModel":
        """Scales an upright mesh to face units, and places its lines and anchors."""
        points = landmarks.of(vertices.mean)
        centre, size = frames.from_shapes(points[:, :2], points[:, :2])
        origin = [centre.real, centre.imag, points[:, 2].mean()]
        mean = ((vertices.mean - origin) / abs(size)).astype(np.float32)
        vertices = ShapeSpace(mean, (vertices.basis / abs(size)).astype(np.float32))
        if surface.triangle_normals(mean, triangles)[:, 2].sum() < 0:
            triangles = triangles[:, ::-1]
        triangles = np.ascontiguousarray(triangles, np.int32)
        cylinder = Cylinder(mean, triangles, landmarks.of(mean))
        points_sets = landmarks, cylinder.lines(landmarks), cylinder.anchors()
        offsets = np.zeros((68, 3), np.float32)
        return cls(vertices, triangles, expressions, deviations, blends, *points_sets, offsets)

    @property
    def identities(self) -> int:
        return len(self.deviations) - len(self.expressions)

    @property
    def parameter_count(self) -> int:
        return POSE + len(self.deviations)

    @property
    def bounds(self) -> np.ndarray:
        """[2, parameters]: the lowest and the highest value of each."""
        bounds = np.full((2, self.parameter_count), [[-np.inf], [np.inf]], np.float32)
        if self.blends:
            bounds[:, POSE + self.identities :] = [[0], [1]]
        return bounds

    @functools.cached_property
    def coefficient_mirror(self) -> np.ndarray | None:
        """For each coefficient, the one that takes its place in a mirrored face."""
        if not self.blends:
            return None
        others = (n.replace("Left", "_").replace("Right", "Left") for n in self.expressions)
        order = [self.expressions.index(name.replace("_", "Right")) for name in others]
        return np.concatenate([np.arange(self.identities), np.add(order, self.identities)])

    @property
    def mean_shape(self) -> np.ndarray:
        """[68, 2]: the landmarks of the mean face, seen from the front."""
        return (self.landmarks_and_lines.mean[:68] * geometry.Y_DOWN)[:, :2]

    @functools.cached_property
    def ncc(self) -> np.ndarray:
        """[vertices, 3]: the mean shape, scaled to 0..1 on each axis."""
        return (self.vertices.mean - self.vertices.mean.min(0)) / np.ptp(self.vertices.mean, axis=0)

    @functools.cached_property
    def _landmark_space(self) -> ShapeSpace:
        return self.space(self.landmarks)

    @functools.cached_property
    def landmarks_and_lines(self) -> ShapeSpace:
        return self.space(self.landmarks + self.lines)

    def space(self, points: SurfacePoints) -> ShapeSpace:
        return ShapeSpace(points.of(self.vertices.mean), points.of(self.vertices.basis))

    def normals(self, points: SurfacePoints, reach: float = 0.06) -> np.ndarray:
        """[points, 3]: the mean shape's normals, averaged over about `reach` around each point."""
        mean = self.vertices.mean
        normals = surface.triangle_normals(mean, self.triangles)
        centres, places = mean[self.triangles].mean(1), points.of(mean)
        squares = np.square(places).sum(1)[:, None] - 2 * places @ centres.T
        near = np.exp(-(squares + np.square(centres).sum(1)) / (2 * reach**2))
        return surface.unit(near @ normals).astype(np.float32)

    def project_fixed(self, parameters: Array) -> Array:
        """[..., 68, 3] landmarks in the picture, with the jaw fixed on the head."""
        return geometry.project(parameters, self._landmark_space)

    def project_outline(self, parameters: Array) -> Array:
        """[..., 68, 2] landmarks in the picture, with the jaw on the outline."""
        xp = namespace(parameters)
        points = self.landmarks_and_lines.shape(parameters[..., POSE:])
        lines = xp.reshape(points[..., 68:, :], (*xp.shape(points)[:-2], 17, -1, 3))
        outline = geometry.marched(parameters, points[..., :68, :], lines)
        return geometry.place(parameters, outline)[..., :2]

    def cut(self, identities: int) -> "FaceModel":
        """The model with only its first components of identity."""
        rows = np.r_[: min(identities, self.identities), self.identities : len(self.deviations)]
        vertices = ShapeSpace(self.vertices.mean, self.vertices.basis[rows])
        return dataclasses.replace(self, vertices=vertices, deviations=self.deviations[rows])

    def to_arrays(self) -> dict[str, np.ndarray]:
        basis = self.vertices.basis
        # Powers of two, so that a stored model is stored again without further rounding.
        scales = 2.0 ** np.ceil(np.log2(np.abs(basis).max((1, 2), keepdims=True) + 1e-30))
        arrays = {
            "mean": self.vertices.mean,
            "basis": (basis / scales).astype(np.float16),
            "basis_scales": scales.astype(np.float32),
            "triangles": self.triangles,
            "expressions": np.array(self.expressions),
            "deviations": self.deviations.astype(np.float32),
            "blends": np.array(self.blends),
            "label_offsets": self.label_offsets.astype(np.float32),
        }
        for name in _POINT_SETS:
            points = getattr(self, name)
            arrays[f"{name}.vertices"] = points.vertices.astype(np.int32)
            arrays[f"{name}.weights"] = points.weights.astype(np.float32)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "FaceModel":
        return cls(
            ShapeSpace(arrays["mean"], arrays["basis"] * arrays["basis_scales"]),
            arrays["triangles"],
            tuple(arrays["expressions"].tolist()),
            arrays["deviations"],
            bool(arrays["blends"]),
            label_offsets=arrays["label_offsets"],
            **{
                n: SurfacePoints(arrays[f"{n}.vertices"], arrays[f"{n}.weights"])
                for n in _POINT_SETS
            },
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        model_files.write(Path(path), _KIND, {}, self.to_arrays())

    @classmethod
    def load(cls, path: str | os.PathLike[str] = SHIPPED_FACE_MODEL) -> "FaceModel":
        try:
            return cls.from_arrays(model_files.read(Path(path), _KIND)[1])
        except KeyError as error:
            raise model_files.ModelFileError(f"{path} holds no {error}") from error
