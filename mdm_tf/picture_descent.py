"""The published network, which convolves patches of the picture (Trigeorgis et al., 2016)."""

import tensorflow as tf

from mdm_tf.settings import MdmSettings
from mnemoface_core.graphs import value
from mnemoface_core.layers import Block, Dense
from mnemoface_ops import ExtractPatches

_CHANNELS = 32
_MOVE_UNIT = 0.1  # In face units. With moves in px, the head would take far longer to learn.


class PatchConv(Block):
    """An unpadded 3 x 3 convolution and a ReLU."""

    def __init__(self, name: str, inputs: int) -> None:
        super().__init__(name)
        self.kernel = self.kernel_weight((3, 3, inputs, _CHANNELS), 9 * inputs, 1.0)
        self.bias = self.weight("bias", (_CHANNELS,))

    def call(self, x: tf.Tensor) -> tf.Tensor:
        x = tf.nn.conv2d(x, value(self.kernel, x.dtype), 1, "VALID")
        return tf.nn.relu(tf.nn.bias_add(x, value(self.bias, x.dtype)))


class PictureDescent(Block):
    """One set of weights for every step: two convolutions, a tanh state and a linear layer."""

    def __init__(self, settings: MdmSettings) -> None:
        super().__init__("descent")
        self.settings = settings
        self.patches = ExtractPatches(settings.patch_size)
        self.conv1 = PatchConv("descent.conv1", 3)
        self.conv2 = PatchConv("descent.conv2", _CHANNELS)
        self.pooled = ((settings.patch_size - 2) // 2 - 2) // 2
        self.feature_count = settings.points * self.pooled**2 * 2 * _CHANNELS
        inputs = self.feature_count + settings.hidden_units
        self.recurrent = Dense("descent.recurrent", inputs, settings.hidden_units)
        self.head = Dense("descent.head", settings.hidden_units, 2 * settings.points, gain=0.01)

    def sources(self, crops: tf.Tensor, dtype: str, training: bool) -> list[tf.Tensor]:
        """What each step cuts its patches from."""
        return [crops] * self.settings.steps

    def call(
        self, source: tf.Tensor, shape: tf.Tensor, state: tf.Tensor, *, step: int
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """One step. Returns the displacement in face units, the state, and patch features."""
        size, face = self.settings.patch_size, self.settings.face_size
        patches = self.patches(source, shape * face + (self.settings.crop_size - 1) / 2)
        first = self.conv1(
            tf.cast(tf.reshape(patches / 255 - 0.5, [-1, size, size, 3]), state.dtype)
        )
        second = self.conv2(tf.nn.max_pool2d(first, 2, 2, "VALID"))
        skip = first if self.settings.skip_from == "first" else second
        start = (skip.shape[1] - self.pooled) // 2
        centre = skip[:, start : start + self.pooled, start : start + self.pooled]
        features = tf.concat([tf.nn.max_pool2d(second, 2, 2, "VALID"), centre], -1)
        features = tf.reshape(features, [-1, self.feature_count])
        state = tf.tanh(self.recurrent(tf.concat([features, state], -1)))
        moves = _MOVE_UNIT * self.head(tf.cast(state, tf.float32))
        return tf.reshape(moves, [-1, self.settings.points, 2]), state, features
