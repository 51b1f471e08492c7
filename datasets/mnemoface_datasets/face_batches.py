"""Training batches of faces: augmented crops for a network and for its coarse step."""

import dataclasses
import math

import tensorflow as tf

from mnemoface_core.coarse import COARSE_VIEW
from mnemoface_core.flags import setting
from mnemoface_core.morphable import geometry
from mnemoface_core.resampling import View
from mnemoface_core.schemes import COVERED
from mnemoface_datasets import occlusion, photometric, warps
from mnemoface_datasets.face_sampler import Faces, FaceSampler
from mnemoface_datasets.randomness import Random

Batch = dict[str, tf.Tensor]


@dataclasses.dataclass(frozen=True)
class AugmentationSettings:
    shift_jitter: float = setting(0.035, "The deviation of the frame's centre, in face sizes.")
    scale_jitter: float = setting(0.05, "The deviation of the log of the frame's size.")
    roll_jitter: float = setting(5.0, "The deviation of the frame's roll, in degrees.")
    stretch: float = setting(0.04, "In 2D, the deviation of the face's aspect and shear.")
    astray_share: float = setting(0.02, "The share of frames far off, which teach a low score.")
    covered_share: float = setting(0.35, "The share of faces with a patch laid over them.")
    cut_off_share: float = setting(0.1, "The share of faces at the edge of their photo.")
    coarse_cut_off_share: float = setting(0.25, "The same share, for the coarse step.")
    blurred_share: float = setting(0.15, "The share of faces at a lower resolution.")


def make_batch(
    rng: Random, sampler: FaceSampler, view: View, coarse: bool, settings: AugmentationSettings
) -> Batch:
    """Crops with their labels in face units, and crops and frames for the coarse step."""
    faces = sampler.draw(rng, settings.stretch)
    count = faces.shapes.shape[0]
    spread = tf.where(rng.chance([count], 0.12), 2.2, 1.0)  # Real misses have long tails.
    astray = rng.chance([count], settings.astray_share)
    spread = tf.where(astray, 6.0, spread)
    roll = rng.normal([count], spread * math.radians(settings.roll_jitter))
    frames = warps.similarity(
        tf.exp(rng.normal([count], spread * settings.scale_jitter)),
        tf.where(astray, rng.uniform([count], -math.pi, math.pi), roll),
        rng.normal([count, 2], spread[:, None] * settings.shift_jitter),
    )
    inverse = tf.linalg.inv(frames)
    shapes = warps.transform(inverse, faces.shapes)
    crops = sampler.crop(faces, frames, view)
    crops, hidden = _degrade(rng, crops, shapes, view.face, settings)
    batch = {
        "crops": crops,
        "shapes": shapes,
        "visibility": tf.where(hidden, tf.minimum(faces.visibility, COVERED), faces.visibility),
        "astray": astray,
        "mirrored": tf.linalg.det(faces.matrices) < 0,
        "banks": tf.concat([tf.fill(rows.shape, i) for i, rows in enumerate(faces.rows)], 0),
    }
    if faces.parameters is not None:
        batch["draws"] = rng.uniform([count])  # For what a loss does at random.
        batch["parameters"] = geometry.moved(faces.parameters, inverse[:, :2, 2], inverse[:, :2, 0])
    return batch | (_coarse_batch(rng, sampler, faces, settings) if coarse else {})


def _coarse_batch(
    rng: Random, sampler: FaceSampler, faces: Faces, settings: AugmentationSettings
) -> Batch:
    """Views from boxes such as any detector gives, of faces at any roll."""
    count = faces.shapes.shape[0]
    size = tf.exp(0.04 + rng.normal([count], 0.19))
    any_roll = rng.uniform([count], -math.pi, math.pi)
    roll = tf.where(rng.chance([count], 0.2), any_roll, rng.normal([count], 0.35))
    frames = warps.similarity(size, roll, rng.normal([count, 2], 0.1))
    true = tf.linalg.inv(frames)
    crops = sampler.crop(faces, frames, COARSE_VIEW, halved=True)
    shapes = warps.transform(true, faces.shapes)
    settings = dataclasses.replace(
        settings, blurred_share=0.0, cut_off_share=settings.coarse_cut_off_share
    )
    columns = [true[:, 0, 2], true[:, 1, 2], -tf.math.log(size), tf.cos(roll), -tf.sin(roll)]
    return {
        "coarse_crops": _degrade(rng, crops, shapes, COARSE_VIEW.face, settings)[0],
        "coarse_frames": tf.stack(columns, -1),
    }


def _degrade(
    rng: Random, crops: tf.Tensor, shapes: tf.Tensor, face: float, settings: AugmentationSettings
) -> tuple[tf.Tensor, tf.Tensor]:
    crops, covered = occlusion.cover(rng, crops, shapes, face, settings.covered_share)
    if settings.blurred_share:
        crops = photometric.blur_some(rng, crops, settings.blurred_share, most=face / 20)
    crops = photometric.recolour(rng, crops)
    crops, outside = occlusion.cut_off(rng, crops, shapes, face, settings.cut_off_share)
    return crops, covered | outside
