"""Renders faces' meshes and regions at the size of their picture."""

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from mnemoface.face import Face
from mnemoface.fit import Fit
from mnemoface_core.morphable import geometry, surface
from mnemoface_ops import interpolate, rasterize

_TILE = 2048  # Bounds the Z-buffer's memory.
_LIGHT = surface.unit(np.array([-0.25, 0.35, 0.9], np.float32))

Window = tuple[slice, slice]


def render(
    faces: Sequence[Face], shape: Sequence[int], colours: Callable[[Fit], np.ndarray]
) -> Iterator[tuple[Window, np.ndarray, np.ndarray]]:
    """Windows of the picture, with a mask of the pixels that a mesh covers, and their colours.

    `colours` gives a fit's [vertices, channels]. Small faces come first, as the farther ones.
    """
    fits = [face.fit for face in faces if face.fit]
    for fit in sorted(fits, key=lambda fit: np.square(fit.parameters[:4]).sum()):
        (vertices, triangles), values = fit.mesh, colours(fit)
        left, top = np.floor(vertices[:, :2].min(0)).clip(0).astype(int)
        right, bottom = np.minimum(vertices[:, :2].max(0) + 1, (shape[1], shape[0])).astype(int)
        for y in range(top, bottom, _TILE):
            for x in range(left, right, _TILE):
                height, width = min(_TILE, bottom - y), min(_TILE, right - x)
                raster = rasterize(vertices[None] - (x, y, 0), triangles, height, width)
                covered = raster.triangle.numpy()[0] >= 0
                drawn = interpolate(raster, triangles, values).numpy()[0]
                yield (slice(y, y + height), slice(x, x + width)), covered, drawn[covered]


def depth_map(faces: Sequence[Face], shape: Sequence[int]) -> np.ndarray:
    """[height, width] float32: the meshes' z, and NaN beside them."""
    depths = np.full(shape[:2], np.nan, np.float32)
    for window, covered, values in render(faces, shape, lambda fit: fit.mesh.vertices[:, 2:]):
        depths[window][covered] = values[:, 0]
    return depths


def pncc(faces: Sequence[Face], shape: Sequence[int]) -> np.ndarray:
    """[height, width, 3] uint8: each pixel's place on the mean head, and black beside the faces."""
    codes = np.zeros((*shape[:2], 3), np.uint8)
    for window, covered, values in render(faces, shape, lambda fit: fit.ncc):
        codes[window][covered] = 255 * values + 0.5
    return codes


def shading(fit: Fit) -> np.ndarray:
    """[vertices, 1]: how brightly a lamp beside the viewer lights each, from 0 to 1."""
    normals = surface.vertex_normals(fit.mesh.vertices * geometry.Y_DOWN, fit.mesh.triangles)
    return (normals @ _LIGHT).clip(0)[:, None]


def mask(faces: Sequence[Face], shape: Sequence[int]) -> np.ndarray:
    """[height, width] uint8: 255 within the hull of a face's landmarks, and 0 elsewhere."""
    region = np.zeros(shape[:2], np.uint8)
    for face in faces:
        hull = cv2.convexHull(face.landmarks.round().clip(-(2**24), 2**24).astype(np.int32))
        cv2.fillPoly(region, [hull], (255,))
    return region
