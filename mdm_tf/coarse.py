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
        self.convs = [
            Conv("coarse.conv1", 3, 16, 4, 2),
            Conv("coarse.conv2", 16, 32, 3, 2),
            Conv("coarse.conv3", 32, 48, 3, 2),
            Conv("coarse.conv4", 48, 48, 3),
            Conv("coarse.conv5", 48, 64, 3, 2),
        ]
        self.features = (COARSE_VIEW.size // 16) ** 2 * 64
        self.hidden = Dense("coarse.hidden", self.features, 96, relu=True)
        self.head = Dense("coarse.head", 96, 5, gain=0.05)

    def call(self, x: tf.Tensor, training: bool = False) -> tf.Tensor:
        for conv in self.convs:
            x = conv(x, training=training)
        x = self.hidden(tf.reshape(x, [-1, self.features]))
        return self.head(tf.cast(x, tf.float32))
