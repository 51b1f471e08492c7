"""The coarse step: finds the face's frame from a small view of a rough box."""

import tensorflow as tf

from mdm_tf.settings import COARSE_VIEW
from mnemoface_core.layers import Block, Conv, Dense


class CoarseStep(Block):
    """Standardised crops -> [batch, 5]: centre x and y, log size, and the roll's cosine and sine.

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

    def call(self, x: tf.Tensor, training: bool = False) -> tf.Tensor:
        x = self.down8(self.down4(self.down2(x)))
        x = self.down16(self.mix8(x, add=x))
        x = self.mix16(x, add=x)
        x = self.hidden(tf.reshape(x, [-1, self.features]))
        return self.head(tf.cast(x, tf.float32))
