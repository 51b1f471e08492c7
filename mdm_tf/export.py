"""Writes an MDM as a TensorFlow SavedModel.

python -m mdm_tf.export --export_dir=DIR [--checkpoint_dir=RUN]
"""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

import tensorflow as tf

import mdm_tf
from mdm_tf.model import Mdm
from mnemoface_core.coarse import COARSE_VIEW
from mnemoface_core.flags import parse_flags, require, run_command, setting
from mnemoface_core.graphs import freeze
from mnemoface_core.resampling import View
from mnemoface_ops import stock_ops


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


def export(model: Mdm, folder: str, custom_ops: bool) -> None:
    """`serving_default` is the descent, and `locate` the coarse step. Both answer in crop px."""
    view = model.settings.view

    def descend(crops: tf.Tensor) -> dict[str, tf.Tensor]:
        descent = model(crops)
        quality = tf.sigmoid(descent.quality)
        landmarks = descent.shapes[:, -1] * view.face + (view.size - 1) / 2
        return {"landmarks": landmarks, "score": quality[:, 0], "confidence": quality[:, 1:]}

    def locate(crops: tf.Tensor) -> dict[str, tf.Tensor]:
        assert model.coarse is not None
        output = model.coarse(crops)
        return {
            "centre": output[:, :2] * COARSE_VIEW.face + (COARSE_VIEW.size - 1) / 2,
            "size": tf.exp(output[:, 2]) * COARSE_VIEW.face,
            "roll": tf.atan2(output[:, 4], output[:, 3]),
        }

    with contextlib.nullcontext() if custom_ops else stock_ops():
        signatures = {"serving_default": freeze(descend, _crops(view))}
        if model.coarse:
            signatures["locate"] = freeze(locate, _crops(COARSE_VIEW))
    tf.saved_model.save(tf.Module(), folder, signatures)


def main(argv: Sequence[str]) -> None:
    (settings,) = parse_flags(argv, __doc__, (ExportSettings,))
    model = Mdm.from_folder(settings.checkpoint_dir or mdm_tf.SHIPPED_WEIGHTS)
    export(model, settings.export_dir, settings.custom_ops)
    view = model.settings.view
    print(f"Wrote {settings.export_dir}: it takes {view.size} px crops of {view.face:g} px faces.")


if __name__ == "__main__":
    run_command(main)
