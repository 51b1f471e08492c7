"""The signatures of a network that takes crops, and their export as a SavedModel."""

import contextlib
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import tensorflow as tf

from mnemoface_core.coarse import COARSE_VIEW, CoarseStep
from mnemoface_core.flags import require, setting
from mnemoface_core.graphs import freeze
from mnemoface_core.resampling import View
from mnemoface_ops import stock_ops

Outputs = dict[str, tf.Tensor]


class Signature(NamedTuple):
    function: Callable[[tf.Tensor], Outputs]
    input: tf.TensorSpec


@dataclasses.dataclass(frozen=True)
class ExportSettings:
    export_dir: str = setting("", "A new or empty folder for the SavedModel.")
    checkpoint_dir: str = setting("", "The model's folder. By default, the shipped weights.")
    custom_ops: bool = setting(False, "Keep the compiled ops: faster, but it needs their library.")

    def __post_init__(self) -> None:
        free = self.export_dir and not any(Path(self.export_dir).glob("*"))
        require(free, self, "export_dir", "a new or empty folder")


def quality_outputs(logits: tf.Tensor) -> Outputs:
    return {"score": tf.sigmoid(logits[:, 0]), "confidence": tf.sigmoid(logits[:, 1:])}


def crop_signatures(
    network: Callable[[tf.Tensor], Outputs], coarse: CoarseStep | None, view: View
) -> dict[str, Signature]:
    """`serving_default` is the network, and `locate` the coarse step. Both answer in crop px."""

    def locate(crops: tf.Tensor) -> Outputs:
        assert coarse is not None
        output = coarse(crops)
        return {
            "centre": output[:, :2] * COARSE_VIEW.face + (COARSE_VIEW.size - 1) / 2,
            "size": tf.exp(output[:, 2]) * COARSE_VIEW.face,
            "roll": tf.atan2(output[:, 4], output[:, 3]),
        }

    def crops_of(view: View) -> tf.TensorSpec:
        return tf.TensorSpec(view.batch_shape, tf.uint8, name="crops")

    first = {"locate": Signature(locate, crops_of(COARSE_VIEW))} if coarse else {}
    return {"serving_default": Signature(network, crops_of(view)), **first}


def export(signatures: dict[str, Signature], view: View, settings: ExportSettings) -> None:
    with contextlib.nullcontext() if settings.custom_ops else stock_ops():
        frozen = {name: freeze(*signature) for name, signature in signatures.items()}
    tf.saved_model.save(tf.Module(), settings.export_dir, frozen)
    print(f"Wrote {settings.export_dir}: it takes {view.size} px crops of {view.face:g} px faces.")
