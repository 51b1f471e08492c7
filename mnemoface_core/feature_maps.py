"""Convolves a face once, into the maps that every step cuts its patches from."""

import tensorflow as tf

from mnemoface_core.graphs import value
from mnemoface_core.layers import Block, ByteConv, Conv
from mnemoface_ops import fused

MAP_CHANNELS = 16


class FeatureMaps(Block):
    """Standardised crops -> maps at strides 8 and 4, which have seen the whole face, and 2."""

    def __init__(self, width: int, finest: bool = True) -> None:
        super().__init__("maps")
        self.down2 = Conv("maps.down2", 3, 16, 4, 2)
        self.down4 = ByteConv("maps.down4", 16, 32, 3, 2)
        self.down8 = ByteConv("maps.down8", 32, width, 3, 2)
        self.mix8 = ByteConv("maps.mix8", width, width, 3)
        self.down16 = ByteConv("maps.down16", width, 2 * width, 3, 2)
        self.mix16 = ByteConv("maps.mix16", 2 * width, 2 * width, 3)
        self.up16 = Conv("maps.up16", 2 * width, width, 1, relu=False)
        self.join8 = Conv("maps.join8", width, width, 1)
        self.refine8 = ByteConv("maps.refine8", width, width, 3)
        self.up8 = Conv("maps.up8", width, 32, 1, relu=False)
        self.join4 = Conv("maps.join4", 32, 32, 1)
        self.out8 = Conv("maps.out8", width, MAP_CHANNELS, 1, relu=False)
        self.out4 = ByteConv("maps.out4", 32, MAP_CHANNELS, 3, relu=False)
        self.out2 = Conv("maps.out2", 16, MAP_CHANNELS, 1, relu=False) if finest else None

    def call(self, crops: tf.Tensor, training: bool = False) -> list[tf.Tensor]:
        # Keras passes `training` on to the layers that are called from here.
        x2 = self.down2(crops)
        x4 = self.down4(x2)
        x8 = self.down8(x4)
        x8 = self.mix8(x8, add=x8)
        x16 = self.down16(x8)
        x16 = self.mix16(x16, add=x16)
        x8 = self.join8(x8, add=self.up16(x16), coarser=True)
        x8 = self.refine8(x8, add=x8)
        x4 = self.join4(x4, add=self.up8(x8), coarser=True)
        return [self.out8(x8), self.out4(x4), *([self.out2(x2)] if self.out2 else [])]


class PatchFeatures(Block):
    """A map and [batch, points, 2] centres -> [batch, points, outputs]. Each point has a matrix."""

    def __init__(self, name: str, points: int, size: int, outputs: int) -> None:
        super().__init__(name)
        self.size = size
        inputs = size * size * MAP_CHANNELS
        self.kernel = self.kernel_weight((points, inputs, outputs), inputs, 1.0)
        self.bias = self.weight("bias", (points, outputs))

    def call(self, source: tf.Tensor, centres: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
        kernel, bias = value(self.kernel, dtype), value(self.bias, dtype)
        return fused.project_patches(source, centres, self.size, kernel, bias)
