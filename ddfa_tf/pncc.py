"""The Projected Normalized Coordinate Code, and the stream that looks at it."""

import tensorflow as tf

from ddfa_tf.conv_stack import FEATURES, ConvStack
from mnemoface_core.layers import Block
from mnemoface_core.morphable import geometry
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.resampling import View
from mnemoface_ops import Rasterize, interpolate


class Pncc(Block):
    """Parameters in face units -> [batch, size, size, 3] in 0..1, and 0 beside the face."""

    def __init__(self, name: str, face_model: FaceModel, view: View) -> None:
        super().__init__(name)
        self.face_model, self.view = face_model, view
        self.z_buffer = Rasterize(view.size, view.size)

    def call(self, parameters: tf.Tensor) -> tf.Tensor:
        vertices = geometry.project(parameters, self.face_model.vertices)
        triangles = tf.constant(self.face_model.triangles)
        raster = self.z_buffer(vertices * self.view.face + (self.view.size - 1) / 2, triangles)
        return interpolate(raster, triangles, self.face_model.ncc)


class PnccStream(Block):
    """Five convolutions, four pools and a dense layer, on the picture stacked with its PNCC."""

    features = FEATURES

    def __init__(self, name: str, face_model: FaceModel, view: View) -> None:
        super().__init__(name)
        self.pncc = Pncc(f"{name}.code", face_model, view)
        self.stack = ConvStack(name, view.size, (6, 16, 32, 48, 64, 64), pools=4, stride=2)

    def call(
        self, picture: tf.Tensor, parameters: tf.Tensor, dtype: str, training: bool = False
    ) -> tf.Tensor:
        return self.stack(tf.cast(tf.concat([picture, 3 * self.pncc(parameters)], -1), dtype))
