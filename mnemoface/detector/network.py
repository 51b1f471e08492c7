"""The detector's network."""

import dataclasses

import keras
import tensorflow as tf

from mnemoface_core.flags import require, setting
from mnemoface_core.graphs import value
from mnemoface_core.layers import Conv
from mnemoface_core.model_files import StoredModel
from mnemoface_ops import fused

STRIDE = 8
SIDE_MULTIPLE = 16
# The network learns faces between these sizes, each the root of a box's area in px.
SMALLEST, LARGEST = 15.0, 84.0
# A box takes in the forehead, as WIDER FACE's do: this far above the brows, in face units.
FOREHEAD = 0.24
# A cell's box is given in units of this many px.
BOX_UNIT = 32.0


@dataclasses.dataclass(frozen=True)
class DetectorSettings:
    width: int = setting(48, "Channels at stride 8.")
    deep_width: int = setting(80, "Channels at stride 16.")

    def __post_init__(self) -> None:
        for name in ("width", "deep_width"):
            require(getattr(self, name) >= 1, self, name, "1 or more")


class DetectorNetwork(StoredModel):
    """Pictures in 0..255, with sides that are multiples of 16 -> [batch, rows, columns, 5].

    Each cell gives the logit of a face's centre being near, the offset from the cell to that
    centre, and the log of the face's width and height.
    """

    KIND = "detector"
    SETTINGS = DetectorSettings

    def __init__(self, settings: DetectorSettings) -> None:
        super().__init__(settings)
        width, deep = settings.width, settings.deep_width
        self.down2 = Conv("down2", 3, 16, 4, 2)
        self.down4 = Conv("down4", 16, 32, 3, 2)
        self.down8 = Conv("down8", 32, width, 3, 2)
        self.mix8 = Conv("mix8", width, width, 3)
        self.down16 = Conv("down16", width, deep, 3, 2)
        self.mix16a = Conv("mix16a", deep, deep, 3)
        self.mix16b = Conv("mix16b", deep, deep, 3)
        self.up16 = Conv("up16", deep, width, 1, relu=False)
        self.join8 = Conv("join8", width, width, 3)
        self.refine8 = Conv("refine8", width, width, 3)
        start = keras.initializers.RandomNormal(stddev=0.01)
        self.head = self.add_weight((1, 1, width, 5), start, name="head.kernel")
        rare = keras.initializers.Constant([-4.0, 0.0, 0.0, 0.0, 0.0])
        self.head_bias = self.add_weight((5,), rare, name="head.bias")

    def call(self, images: tf.Tensor, training: bool = False, dtype: str = "float32") -> tf.Tensor:
        x = tf.cast(tf.cast(images, tf.float32) * (1 / 64) - 2, dtype)
        x8 = self.down8(self.down4(self.down2(x)))
        x8 = self.mix8(x8, add=x8)
        x16 = self.down16(x8)
        x16 = self.mix16b(self.mix16a(x16), add=x16)
        x8 = self.join8(x8, add=self.up16(x16), coarser=True)
        x8 = self.refine8(x8, add=x8)
        return fused.conv(tf.cast(x8, tf.float32), value(self.head), value(self.head_bias))
