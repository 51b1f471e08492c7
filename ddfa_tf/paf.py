"""The Pose Adaptive Feature: patches at anchors that the current fit places."""

import numpy as np
import tensorflow as tf

from ddfa_tf.conv_stack import FEATURES, ConvStack
from ddfa_tf.settings import DdfaSettings
from mnemoface_core.feature_maps import PatchFeatures
from mnemoface_core.layers import Block, Dense
from mnemoface_core.morphable import geometry
from mnemoface_core.morphable.cylinder import ANCHOR_SIDE
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.morphable.surface import SurfacePoints
from mnemoface_ops import ExtractPatches

_CHANNELS = 16


class Anchors:
    """Points of the face model, and where parameters in face units put them in a crop's map."""

    def __init__(self, face_model: FaceModel, points: SurfacePoints, settings: DdfaSettings):
        self._space = face_model.space(points)
        self._normals: np.ndarray = face_model.normals(points)
        self._share = settings.face_size / settings.crop_size

    def centres(self, parameters: tf.Tensor, cells: int) -> tf.Tensor:
        """[batch, anchors, 2] in a map with so many cells on a side."""
        points = geometry.project(parameters, self._space)[..., :2]
        return points * (self._share * cells) + (cells - 1) / 2

    def facing(self, parameters: tf.Tensor) -> tf.Tensor:
        """[batch, anchors, 1], and negative for an anchor that faces away."""
        return tf.stop_gradient(geometry.facing(parameters, self._normals))[..., None]


class PictureStream(Block):
    """The published stream: a convolution of each anchor's patch, then three with pools."""

    features = FEATURES

    def __init__(self, name: str, anchors: Anchors, size: int) -> None:
        super().__init__(name)
        self.anchors, self.inputs = anchors, 3 * size * size
        self.patches = ExtractPatches(size)
        # On tiled patches, a d x d convolution of stride d is one dense layer for each.
        self.adaptive = Dense(f"{name}.adaptive", self.inputs, _CHANNELS, relu=True)
        self.stack = ConvStack(name, ANCHOR_SIDE, (_CHANNELS, 24, 32, 48), pools=3, stride=1)

    def responses(self, picture: tf.Tensor, parameters: tf.Tensor, dtype: str) -> tf.Tensor:
        """[batch, 64, 64, channels]. Those of hidden anchors are halved."""
        patches = self.patches(picture, self.anchors.centres(parameters, picture.shape[1]))
        responses = self.adaptive(tf.cast(tf.reshape(patches, [-1, self.inputs]), dtype))
        gains = tf.cast(tf.where(self.anchors.facing(parameters) < 0, 0.5, 1.0), dtype)
        return tf.reshape(
            responses * tf.reshape(gains, [-1, 1]), [-1, *[ANCHOR_SIDE] * 2, _CHANNELS]
        )

    def call(
        self, picture: tf.Tensor, parameters: tf.Tensor, dtype: str, training: bool = False
    ) -> tf.Tensor:
        return self.stack(self.responses(picture, parameters, dtype))


class MapStream(Block):
    """Patches of a shared feature map at the 68 landmarks. They fade as a landmark turns away."""

    features = 68 * _CHANNELS

    def __init__(self, name: str, anchors: Anchors, size: int) -> None:
        super().__init__(name)
        self.anchors = anchors
        self.project = PatchFeatures(f"{name}.project", 68, size, _CHANNELS)

    def call(self, source: tf.Tensor, parameters: tf.Tensor, dtype: str) -> tf.Tensor:
        local = self.project(source, self.anchors.centres(parameters, source.shape[1]), dtype=dtype)
        gains = tf.clip_by_value(1 + self.anchors.facing(parameters), 0.5, 1.0)
        return tf.reshape(local * tf.cast(gains, dtype), [-1, self.features])
