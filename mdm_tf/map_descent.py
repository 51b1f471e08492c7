"""The default network, which cuts its patches from feature maps."""

import tensorflow as tf

from mdm_tf.settings import MdmSettings
from mnemoface_core.feature_maps import FeatureMaps, PatchFeatures
from mnemoface_core.graphs import value
from mnemoface_core.layers import Block, Dense
from mnemoface_ops.fused import standardize


class Nudge(Block):
    """[batch, points, inputs] -> [batch, points, 2]: each point's move by its own patch alone."""

    def __init__(self, name: str, points: int, inputs: int) -> None:
        super().__init__(name)
        self.kernel = self.kernel_weight((points, inputs, 2), inputs, 0.05)
        self.bias = self.weight("bias", (points, 2))

    def call(self, x: tf.Tensor) -> tf.Tensor:
        kernel = value(self.kernel)
        moves = [tf.reduce_sum(x * kernel[..., axis], -1) for axis in (0, 1)]
        return tf.stack(moves, -1) + value(self.bias)


class MapDescent(Block):
    """One set of weights for every step. The steps read ever finer maps and move ever less."""

    def __init__(self, settings: MdmSettings) -> None:
        super().__init__("descent")
        self.settings = settings
        points, units, width = settings.points, settings.hidden_units, settings.point_features
        self.maps = FeatureMaps(settings.map_width)
        self.feature_count = points * width
        self.project = PatchFeatures("descent.project", points, settings.patch_size, width)
        self.recurrent = Dense("descent.recurrent", self.feature_count + units + 2 * points, units)
        self.step_bias = self.weight("step_bias", (settings.steps, units))
        self.head = Dense("descent.head", units, 2 * points, gain=0.1)
        self.nudge = Nudge("descent.nudge", points, width)

    def sources(self, crops: tf.Tensor, dtype: str, training: bool) -> list[tf.Tensor]:
        """What each step cuts its patches from."""
        maps = self.maps(tf.cast(standardize(crops), dtype), training=training)
        coarse, middle, fine = (tf.cast(x, tf.float32) for x in maps)
        return [coarse, *[middle] * (self.settings.steps - 2), fine][: self.settings.steps]

    def call(
        self, source: tf.Tensor, shape: tf.Tensor, state: tf.Tensor, *, step: int
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """One step. Returns the displacement in face units, the state, and patch features."""
        points, cells = self.settings.points, source.shape[1]
        scale = self.settings.face_size * cells / self.settings.crop_size
        centres = shape * scale + (cells - 1) / 2
        local = self.project(source, centres, dtype=state.dtype)
        features = tf.reshape(local, [-1, self.feature_count])
        position = tf.cast(tf.reshape(2 * shape, [-1, 2 * points]), state.dtype)
        inputs = tf.concat([features, state, position], -1)
        state = tf.tanh(self.recurrent(inputs) + value(self.step_bias, state.dtype)[step])
        together = tf.reshape(self.head(tf.cast(state, tf.float32)), [-1, points, 2])
        alone = self.nudge(tf.cast(local, tf.float32))
        return (together + alone) * (0.05 * 0.5**step), state, features
