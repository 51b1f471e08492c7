"""The custom ops on one core."""

import argparse

import numpy as np
import tensorflow as tf

from benchmarks import common, rivals
from benchmarks.common import Table, compared
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_ops import extract_patches, rasterize


def _patches(batch: int, side: int, channels: int, size: int) -> list[float]:
    images = tf.random.stateless_uniform([batch, side, side, channels], [0, 1])
    centres = tf.random.stateless_uniform([batch, 68, 2], [0, 2], size / 2, side - 1 - size / 2)
    rows_first, reach = tf.reshape(centres, [-1, 2])[:, ::-1], (size - 1) / 2
    boxes = tf.concat([rows_first - reach, rows_first + reach], -1) / (side - 1)
    owners = tf.repeat(tf.range(batch), 68)
    ours = tf.function(lambda images: extract_patches(images, centres, size))
    theirs = tf.function(lambda images: tf.image.crop_and_resize(images, boxes, owners, [size] * 2))
    np.testing.assert_allclose(np.ravel(ours(images)), np.ravel(theirs(images)), atol=1e-3)
    return common.milliseconds(lambda: ours(images), lambda: theirs(images), rounds=41)


def table(options: argparse.Namespace) -> Table:
    yield "Job", "Mnemoface, ms", "Rival", "Its ms", "Times as fast"
    for batch, side, channels, size in ((16, 224, 3, 24), (64, 24, 16, 4)):
        ours, theirs = _patches(batch, side, channels, size)
        name = (
            f"`extract_patches`: 68 of {size} px in each of {batch} images of {channels} channels"
        )
        yield compared(name, ours, "`crop_and_resize`", theirs)

    model, mobilenet = FaceModel.load(), rivals.mobilenet()
    vertices = model.vertices.mean - model.vertices.mean.min(0)
    vertices = tf.constant(vertices[None] * 199 / vertices[:, :2].max())
    triangles, crop = tf.constant(model.triangles), np.zeros((1, 3, 120, 120), np.float32)
    ours, theirs = common.milliseconds(
        lambda: rasterize(vertices, triangles, 200, 200),
        lambda: mobilenet.run(None, {"x0": crop}),
        rounds=101,
    )
    name = f"`rasterize`: {len(model.triangles)} triangles at 200 px"
    yield compared(name, ours, "One MobileNet pass", theirs)
