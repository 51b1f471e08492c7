"""Makes a linear model of heads from MakeHuman's targets."""

import dataclasses

import numpy as np
import scipy.spatial

from ddfa_tf.face_model.makehuman import MakeHuman
from mnemoface_core.morphable import rotations, surface
from mnemoface_core.morphable.geometry import ShapeSpace

IDENTITIES = 199
_MIXES = 3000
_LOCAL_DEVIATION = 0.15
_AGE_SHARES = {"child": 0.12, "young": 0.55, "old": 0.33}
# How far expressions usually go. A narrow prior leaves the work to a unit that does much the same.
_EXPRESSION_DEVIATIONS = {"jawOpen": 0.5, "eyeBlink": 0.4, "mouthSmile": 0.4, "mouthClose": 0.02}
_OTHER_EXPRESSIONS = 0.16


@dataclasses.dataclass(frozen=True)
class Heads:
    """Identity has unit deviations. `sources` are the vertices' numbers in MakeHuman's mesh."""

    space: ShapeSpace
    triangles: np.ndarray
    expressions: tuple[str, ...]
    deviations: np.ndarray
    sources: np.ndarray
    is_skin: np.ndarray  # [vertices] bool: all but the eyeballs.


def make_heads(body: MakeHuman) -> Heads:
    units, local = body.face_units(), body.local_targets()
    sources, triangles = np.unique(_mask(body, units), return_inverse=True)
    base, triangles = body.vertices[sources], triangles.reshape(-1, 3)
    is_skin = ~body.is_eyeball[sources]
    mirror = scipy.spatial.KDTree(base).query(base * [-1, 1, 1])[1]

    # Each vertex counts by the area that it stands for, and the face more than the rest.
    areas = np.linalg.norm(surface.triangle_normals(base, triangles), axis=1).repeat(3)
    areas = np.bincount(triangles.ravel(), areas) ** 0.5
    weights = areas * np.where(is_skin & (base[:, 2] > 0.65) & (base[:, 1] < 7.7), 1, 0.15)
    heads = base + _random_offsets(body, local, sources)
    heads = _aligned((heads + heads[:, mirror] * [-1, 1, 1]) / 2, base, weights)
    mean = heads.mean(0)
    weighted = ((heads - mean) * np.sqrt(weights)[:, None]).reshape(_MIXES, -1).astype(np.float32)
    mixes = np.linalg.eigh(weighted @ weighted.T)[1][:, ::-1][:, :IDENTITIES]
    mixes *= np.sign(mixes[0])
    identity = np.tensordot(mixes.T, heads - mean, 1) / _MIXES**0.5

    usual = [
        next(
            (v for k, v in _EXPRESSION_DEVIATIONS.items() if name.startswith(k)), _OTHER_EXPRESSIONS
        )
        for name in units
    ]
    basis = np.concatenate([identity, [offsets[sources] for offsets in units.values()]])
    deviations = np.concatenate([np.ones(IDENTITIES), usual])
    space = ShapeSpace(*(_with_even_border(part, triangles) for part in (mean, basis)))
    return Heads(space, triangles, tuple(units), deviations, sources, is_skin)


def _mask(body: MakeHuman, units: dict[str, np.ndarray]) -> np.ndarray:
    """The triangles from the forehead to the throat and the ears, but for those never seen."""
    quads = body.vertices[body.triangles].reshape(-1, 6, 3)[:, [0, 1, 2, 5]]
    _, y, z = quads.mean(1).T
    kept = (z > 0.2) & (y < 7.75 + 0.33 * z) & (y > 6.62 - 0.75 * z) & (y > 6.0)
    triangles = body.triangles[kept.repeat(2)]
    seen = np.zeros(len(body.vertices), bool)
    wide = units["jawOpen"] + units["eyeWideLeft"] + units["eyeWideRight"]
    shut = units["eyeBlinkLeft"] + units["eyeBlinkRight"]
    for offsets in (0, wide, shut):
        for yaw in range(-120, 121, 30):
            for pitch in (-40, 0, 40):
                head = body.vertices + offsets - [0, 7.2, 0.9]
                head = head @ rotations.from_euler(np.array([yaw, pitch, 0])).T * 200 + 300
                found = surface.draw(head, triangles, 600, 600)[0]
                seen[triangles[np.unique(found[found >= 0])]] = True
    used = np.unique(triangles)
    mirror = scipy.spatial.KDTree(body.vertices[used]).query(body.vertices[used] * [-1, 1, 1])[1]
    seen[used] |= seen[used[mirror]]
    return triangles[seen[triangles].all(1)]


def _with_even_border(values: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Smooths [..., vertices, 3] along the mesh's border, where the cut left steps."""
    sides = triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    _, first, counts = np.unique(np.sort(sides), axis=0, return_index=True, return_counts=True)
    start, end = sides[first[counts == 1]].T
    values = values.copy()
    for _ in range(3):
        pull = (values[..., end, :] - values[..., start, :]) / 4
        values[..., start, :] += pull
        values[..., end, :] -= pull
    return values


def _random_offsets(
    body: MakeHuman, local: dict[str, np.ndarray], sources: np.ndarray
) -> np.ndarray:
    """[mixes, vertices, 3]: a blend of ancestries, sexes and ages, with every feature changed."""
    random, macro = np.random.default_rng(0), body.macro_targets()
    shares = [_AGE_SHARES[name.rpartition("-")[2]] for name in macro]
    blend = random.dirichlet(np.multiply(shares, 0.4), _MIXES)
    changes = random.normal(0, _LOCAL_DEVIATION, (_MIXES, len(local)))
    targets = np.array([offsets[sources] for offsets in (*macro.values(), *local.values())])
    return np.tensordot(np.hstack([blend, changes]).astype(np.float32), targets, 1)


def _aligned(heads: np.ndarray, base: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Symmetric heads, each shifted, scaled and pitched onto the base."""
    weights = weights / weights.sum()
    heads, target = heads - (weights @ heads)[:, None], base - weights @ base
    side, target_side = (points[..., 1] + 1j * points[..., 2] for points in (heads, target))
    turns = (target_side * side.conj()) @ weights
    side *= (turns / np.abs(turns))[:, None]
    heads = np.stack([heads[..., 0], side.real, side.imag], -1)
    scales = np.sqrt(np.square(target).sum(-1) @ weights / (np.square(heads).sum(-1) @ weights))
    return heads * scales[:, None, None] + weights @ base
