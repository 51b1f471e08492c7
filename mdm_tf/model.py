"""MDM: the recurrent descent from the mean shape, and the read-out of how well it went."""

from typing import NamedTuple

import tensorflow as tf

from mdm_tf.map_descent import MapDescent
from mdm_tf.picture_descent import PictureDescent
from mdm_tf.settings import MdmSettings
from mnemoface_core.coarse import CoarseStep
from mnemoface_core.graphs import value
from mnemoface_core.model_files import StoredModel
from mnemoface_core.quality import Quality


class Descent(NamedTuple):
    shapes: tf.Tensor  # [batch, steps, points, 2] in face units, after each step.
    states: list[tf.Tensor]  # [batch, hidden units] for each step.
    quality: tf.Tensor  # [batch, 1 + points] logits: the score, then each point's confidence.


class Mdm(StoredModel):
    """[batch, crop size, crop size, 3] crops with values in 0..255 -> a Descent."""

    KIND = "mdm"
    SETTINGS = MdmSettings
    settings: MdmSettings

    def __init__(self, settings: MdmSettings) -> None:
        super().__init__(settings)
        self.mean_shape = self.add_weight(
            (settings.points, 2), "zeros", trainable=False, name="mean_shape"
        )
        self.coarse = CoarseStep() if settings.coarse_step else None
        self.on_maps = settings.patches_from == "maps"
        self.descent = MapDescent(settings) if self.on_maps else PictureDescent(settings)
        evidence = settings.hidden_units + (self.descent.feature_count if self.on_maps else 0)
        self.quality = Quality(evidence, settings.points)

    def call(self, crops: tf.Tensor, training: bool = False, dtype: str = "float32") -> Descent:
        count = tf.shape(crops)[0]
        shape = tf.tile(value(self.mean_shape)[None], [count, 1, 1])
        state = tf.zeros([count, self.settings.hidden_units], dtype)
        shapes, states = [], []
        for step, source in enumerate(self.descent.sources(crops, dtype, training)):
            displacement, state, features = self.descent(source, shape, state, step=step)
            shape += displacement
            shapes.append(shape)
            states.append(state)
        # The published network has no such output, so there it must not steer the training.
        evidence = tf.concat([features, state], -1) if self.on_maps else tf.stop_gradient(state)
        return Descent(tf.stack(shapes, 1), states, self.quality(evidence))
