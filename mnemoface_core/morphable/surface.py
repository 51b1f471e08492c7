"""Points on a triangle mesh, its normals, and what a viewer sees of it."""

import dataclasses

import numpy as np

import mnemoface_ops
from mnemoface_core.tracing import as_array


@dataclasses.dataclass(frozen=True)
class SurfacePoints:
    """Points that each mix three vertices."""

    vertices: np.ndarray  # [points, 3] indices
    weights: np.ndarray  # [points, 3]

    @classmethod
    def at_vertices(cls, indices: np.ndarray) -> "SurfacePoints":
        return cls(np.stack([indices] * 3, -1), np.tile([1.0, 0, 0], (len(indices), 1)))

    def __getitem__(self, rows: np.ndarray | slice) -> "SurfacePoints":
        return SurfacePoints(self.vertices[rows], self.weights[rows])

    def __add__(self, other: "SurfacePoints") -> "SurfacePoints":
        """These points, then the others."""
        return SurfacePoints(
            np.concatenate([self.vertices, other.vertices]),
            np.concatenate([self.weights, other.weights]),
        )

    def of(self, values: np.ndarray) -> np.ndarray:
        """[..., vertices, channels] -> [..., points, channels]."""
        mixed = (values[..., self.vertices, :] * self.weights[..., None]).sum(-2)
        return mixed.astype(values.dtype)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-30)


def triangle_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """[triangles, 3], each as long as twice its triangle's area."""
    a, b, c = (vertices[triangles[:, i]] for i in range(3))
    return np.cross(b - a, c - a)


def vertex_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """[vertices, 3] unit vectors."""
    normals = triangle_normals(vertices, triangles).repeat(3, 0)
    sums = [np.bincount(triangles.ravel(), part, len(vertices)) for part in normals.T]
    return unit(np.stack(sums, -1)).astype(vertices.dtype)


def draw(
    vertices: np.ndarray, triangles: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The Z-buffer's triangles, barycentrics and depths for one mesh."""
    raster = mnemoface_ops.rasterize(vertices[None].astype(np.float32), triangles, height, width)
    return as_array(raster.triangle)[0], as_array(raster.weights)[0], as_array(raster.depth)[0]


def drawn_points(
    vertices: np.ndarray, triangles: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, SurfacePoints]:
    """A [height, width] mask of the pixels that a mesh covers, and the point that each shows."""
    found, weights, _ = draw(vertices, triangles, height, width)
    covered = found >= 0
    return covered, SurfacePoints(triangles[found[covered]], weights[covered])


def are_seen(
    points: np.ndarray, vertices: np.ndarray, triangles: np.ndarray, side: int = 48
) -> np.ndarray:
    """[points] bool: whether the mesh leaves each of its points uncovered. z is toward the viewer.

    The test draws the mesh at `side` px, and forgives 1 px to the side and 1.5 in depth.
    """
    low = vertices.min(0)
    scale = (side - 3) / ((vertices.max(0) - low)[:2].max() + 1e-12)
    depths = draw((vertices - low) * scale + 1, triangles, side, side)[2]
    x, y, z = ((points - low) * scale + 1).T
    x, y = (axis.astype(int).clip(0, side - 2) for axis in (x, y))
    farthest = depths.reshape(-1)[(y * side + x)[:, None] + np.array([0, 1, side, side + 1])].min(1)
    return z >= farthest - 1.5
