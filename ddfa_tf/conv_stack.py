"""The plain network that each of the published streams ends in."""

from collections.abc import Sequence

import tensorflow as tf

from mnemoface_core.layers import Block, Conv, Dense

FEATURES = 256


class ConvStack(Block):
    """Convolutions, of which the first `pools` are each followed by a pool, and a dense layer."""

    def __init__(
        self, name: str, side: int, widths: Sequence[int], pools: int, stride: int
    ) -> None:
        """`widths` start with the input's channels. `stride` is the first convolution's."""
        super().__init__(name)
        self.pools = pools
        self.convs = [
            Conv(
                f"{name}.conv{i + 1}",
                widths[i],
                widths[i + 1],
                3 if i else 2 + stride,
                1 if i else stride,
            )
            for i in range(len(widths) - 1)
        ]
        self.inputs = (-(-side // stride) >> pools) ** 2 * widths[-1]
        self.dense = Dense(f"{name}.dense", self.inputs, FEATURES, relu=True)

    def call(self, x: tf.Tensor, training: bool = False) -> tf.Tensor:
        for i, conv in enumerate(self.convs):
            x = conv(x)
            x = tf.nn.max_pool2d(x, 2, 2, "VALID") if i < self.pools else x
        return self.dense(tf.reshape(x, [-1, self.inputs]))
