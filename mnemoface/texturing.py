"""Textures a fitted mesh from its photo. What that hides is taken from the other side."""

import cv2
import numpy as np
import trimesh
from PIL import Image

from mnemoface_core import resampling
from mnemoface_core.morphable import geometry, surface

_SIDES = (256, 1024)
# The cosine to the viewer below which skin is seen too obliquely, and above which it is seen well.
_OBLIQUE = (0.1, 0.4)
# The same, for the distance from the mesh's outline in its size: a fit is never quite exact, and
# what lies near its outline may be the background.
_MARGIN = (0.012, 0.03)


def textured_mesh(
    image: np.ndarray, vertices: np.ndarray, triangles: np.ndarray, rotation: np.ndarray
) -> trimesh.Trimesh:
    """`vertices` are in the image's frame, and `rotation` is the head's."""
    upward = vertices * geometry.Y_DOWN
    unwrapped = _unwrap(upward @ rotation)
    side = int(np.clip(2 ** np.ceil(np.log2(np.ptp(vertices[:, :2], axis=0).max())), *_SIDES))
    texels = unwrapped * (side, -side, 1) + (-0.5, side - 0.5, 0)
    covered, points = surface.drawn_points(texels, triangles, side, side)

    positions = points.of(vertices)
    normals = surface.vertex_normals(upward, triangles)
    facing = points.of(normals)[:, 2]
    inside = (
        (positions[:, :2] >= 0) & (positions[:, :2] <= np.subtract(image.shape[1::-1], 1))
    ).all(1)
    trust = np.zeros((side, side), np.float32)
    trust[covered] = (
        np.interp(facing, _OBLIQUE, (0, 1))
        * inside
        * np.interp(_inset(positions, vertices, triangles), _MARGIN, (0, 1))
    )
    trust[covered] *= surface.are_seen(positions, vertices, triangles, side=192)
    trust = np.minimum(trust, cv2.blur(cv2.erode(trust, np.ones((3, 3))), (side // 64 + 1,) * 2))
    texture = _filled(_sampled(image, positions[:, :2], covered), trust[..., None])

    material = trimesh.visual.material.PBRMaterial(
        baseColorTexture=Image.fromarray(texture), metallicFactor=0.0, roughnessFactor=0.9
    )
    visual = trimesh.visual.TextureVisuals(uv=unwrapped[:, :2], material=material)
    return trimesh.Trimesh(upward, triangles, vertex_normals=normals, visual=visual, process=False)


def _unwrap(head: np.ndarray) -> np.ndarray:
    """A frontal head -> longitude and latitude from 0 to 1, and the distance from its centre."""
    low, high = head.min(0), head.max(0)
    x, y, z = (head - [*(low[:2] + high[:2]) / 2, low[2] + 0.15 * (high[2] - low[2])]).T
    radius = np.sqrt(x * x + y * y + z * z)
    angles = np.stack([np.arctan2(x, z), np.arcsin(y / radius)], -1)
    return np.column_stack([0.5 + 0.49 * angles / np.abs(angles).max(0), radius])


def _inset(positions: np.ndarray, vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """How far within the mesh's outline each position lies, in the mesh's size."""
    low, scale = vertices.min(0), 250 / np.ptp(vertices[:, :2], axis=0).max()
    covered = surface.draw((vertices - low) * scale + 2, triangles, 256, 256)[0] >= 0
    x, y, _ = ((positions - low) * scale + 2.5).astype(int).T
    return cv2.distanceTransform(covered.astype(np.uint8), cv2.DIST_L2, 3)[y, x] / 250


def _sampled(image: np.ndarray, positions: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """The image at one position for each covered texel."""
    centre, reach = positions.mean(0), np.abs(positions - positions.mean(0)).max() + 2
    side = int(min(2 * reach, 1.5 * len(covered)))
    part = np.empty((side, side, 3), np.uint8)
    resampling.cut(
        image, np.array([complex(*centre), 2 * reach]), resampling.View(side, side), part
    )
    places = np.zeros((*covered.shape, 2), np.float32)
    places[covered] = (positions - centre) * (side / 2 / reach) + (side - 1) / 2
    return cv2.remap(part, places[..., 0], places[..., 1], cv2.INTER_LINEAR).astype(np.float32)


def _filled(colours: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Fills what is not trusted from the mirror image, and the rest from its surroundings."""
    borrowed = (1 - trust) * trust[:, ::-1]
    weighted = trust * colours + borrowed * colours[:, ::-1]
    return _spread(np.dstack([weighted, trust + borrowed])).round().clip(0, 255).astype(np.uint8)


def _spread(weighted: np.ndarray) -> np.ndarray:
    """Colours times their weights, and the weights -> colours with every gap closed smoothly."""
    colours, weights = weighted[..., :3], weighted[..., 3:]
    if len(weighted) == 1:
        return (colours + 128e-9) / (weights + 1e-9)
    coarser = resampling.halve(weighted)
    coarser /= np.maximum(coarser[..., 3:], 0.25)
    return colours + (1 - weights) * cv2.resize(_spread(coarser), weighted.shape[:2])
