"""Writes a network that takes crops as a TensorFlow SavedModel."""

import contextlib
import dataclasses
from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

from mnemoface_core.coarse import COARSE_VIEW, CoarseStep
from mnemoface_core.flags import require, setting
from mnemoface_core.graphs import freeze
from mnemoface_core.resampling import View
from mnemoface_ops import stock_ops

Outputs = dict[str, tf.Tensor]


@dataclasses.dataclass(frozen=True)
class ExportSettings:
    export_dir: str = setting("", "A new or empty folder for the SavedModel.")
    checkpoint_dir: str = setting("", "The model's folder. By default, the shipped weights.")
    custom_ops: bool = setting(False, "Keep the compiled ops: faster, but it needs their library.")

    def __post_init__(self) -> None:
        free = self.export_dir and not any(Path(self.export_dir).glob("*"))
        require(free, self, "export_dir", "a new or empty folder")


def _crops(view: View) -> tf.TensorSpec:
    return tf.TensorSpec(view.batch_shape, tf.uint8, name="crops")


def quality_outputs(logits: tf.Tensor) -> Outputs:
    return {"score": tf.sigmoid(logits[:, 0]), "confidence": tf.sigmoid(logits[:, 1:])}


def export(
    network: Callable[[tf.Tensor], Outputs],
    coarse: CoarseStep | None,
    view: View,
    settings: ExportSettings,
) -> None:
    """`serving_default` is the network, and `locate` the coarse step. Both answer in crop px."""

    def locate(crops: tf.Tensor) -> dict[str, tf.Tensor]:
        assert coarse is not None
        output = coarse(crops)
        return {
            "centre": output[:, :2] * COARSE_VIEW.face + (COARSE_VIEW.size - 1) / 2,
            "size": tf.exp(output[:, 2]) * COARSE_VIEW.face,
            "roll": tf.atan2(output[:, 4], output[:, 3]),
        }

    with contextlib.nullcontext() if settings.custom_ops else stock_ops():
        signatures = {"serving_default": freeze(network, _crops(view))}
        if coarse:
            signatures["locate"] = freeze(locate, _crops(COARSE_VIEW))
    tf.saved_model.save(tf.Module(), settings.export_dir, signatures)
    print(f"Wrote {settings.export_dir}: it takes {view.size} px crops of {view.face:g} px faces.")
