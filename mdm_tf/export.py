"""Writes an MDM as a TensorFlow SavedModel.

python -m mdm_tf.export --export_dir=DIR [--checkpoint_dir=RUN]
"""

from collections.abc import Sequence

import tensorflow as tf

import mdm_tf
from mdm_tf.model import Mdm
from mnemoface_core.crop_export import (
    ExportSettings,
    Outputs,
    Signature,
    crop_signatures,
    export,
    quality_outputs,
)
from mnemoface_core.flags import parse_flags, run_command


def signatures(model: Mdm) -> dict[str, Signature]:
    view = model.settings.view

    def descend(crops: tf.Tensor) -> Outputs:
        descent = model(crops)
        landmarks = descent.shapes[:, -1] * view.face + (view.size - 1) / 2
        return {"landmarks": landmarks, **quality_outputs(descent.quality)}

    return crop_signatures(descend, model.coarse, view)


def main(argv: Sequence[str]) -> None:
    (settings,) = parse_flags(argv, __doc__, (ExportSettings,))
    model = Mdm.from_folder(settings.checkpoint_dir or mdm_tf.SHIPPED_WEIGHTS)
    export(signatures(model), model.settings.view, settings)


if __name__ == "__main__":
    run_command(main)
