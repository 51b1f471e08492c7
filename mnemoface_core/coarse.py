"""The coarse step: finds the face's frame from a small view of a rough box."""

import tensorflow as tf

from mnemoface_core.layers import Block, Conv, Dense, distances
from mnemoface_core.resampling import View
from mnemoface_ops.fused import standardize

COARSE_VIEW = View(size=48, face=28.0)


class CoarseStep(Block):
    """Crops in 0..255 -> [batch, 5]: centre x and y, log size, and the roll's cosine and sine.

    Centre and size are in the face units of the view.
    """

    def __init__(self) -> None:
        super().__init__("coarse")
        self.down2 = Conv("coarse.down2", 3, 16, 4, 2)
        self.down4 = Conv("coarse.down4", 16, 32, 3, 2)
        self.down8 = Conv("coarse.down8", 32, 64, 3, 2)
        self.mix8 = Conv("coarse.mix8", 64, 64, 3)
        self.down16 = Conv("coarse.down16", 64, 80, 3, 2)
        self.mix16 = Conv("coarse.mix16", 80, 80, 3)
        self.features = (COARSE_VIEW.size // 16) ** 2 * 80
        self.hidden = Dense("coarse.hidden", self.features, 96, relu=True)
        self.head = Dense("coarse.head", 96, 5, gain=0.05)

    def call(self, crops: tf.Tensor, training: bool = False, dtype: str = "float32") -> tf.Tensor:
        x = tf.cast(standardize(crops), dtype)
        x = self.down8(self.down4(self.down2(x)))
        x = self.down16(self.mix8(x, add=x))
        x = self.mix16(x, add=x)
        x = self.hidden(tf.reshape(x, [-1, self.features]))
        return self.head(tf.cast(x, tf.float32))


def coarse_loss(predicted: tf.Tensor, truth: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    """[batch, 5] outputs of the coarse step against the true ones, with [batch] weights."""
    centre = distances(predicted[:, :2], truth[:, :2])
    size = distances(predicted[:, 2:3], truth[:, 2:3])
    roll = distances(predicted[:, 3:], truth[:, 3:])
    return tf.reduce_mean(weights * (centre + 0.5 * size + 0.4 * roll))
