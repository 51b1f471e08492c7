"""Writes a 3DDFA cascade as a TensorFlow SavedModel.

python -m ddfa_tf.export --export_dir=DIR [--checkpoint_dir=RUN]
"""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

import ddfa_tf
from ddfa_tf.model import Ddfa
from mnemoface_core.crop_export import (
    ExportSettings,
    Outputs,
    Signature,
    crop_signatures,
    export,
    quality_outputs,
)
from mnemoface_core.flags import parse_flags, run_command
from mnemoface_core.morphable import geometry, rotations
from mnemoface_core.tracing import Traced, as_tensor


def signatures(model: Ddfa) -> dict[str, Signature]:
    view, face_model = model.settings.view, model.face_model

    def fit(crops: tf.Tensor) -> Outputs:
        cascade = model(crops)
        parameters = tf.clip_by_value(cascade.parameters[:, -1], *face_model.bounds)
        # Keras's ops for tensors include some that ONNX and LiteRT lack.
        axis = np.array([view.face, 0], np.float32)
        placed = geometry.moved(Traced(parameters), (view.size - 1) / 2, axis)
        outputs = {
            "landmarks": face_model.project_outline(placed),
            "fit_landmarks": face_model.project_fixed(placed),
            "fit_pose_matrix": rotations.unit_matrix(placed[:, :4]),
            "fit_parameters": placed,
        }
        tensors = {name: as_tensor(value, np.float32) for name, value in outputs.items()}
        return tensors | quality_outputs(cascade.quality)

    return crop_signatures(fit, model.coarse, view)


def main(argv: Sequence[str]) -> None:
    (settings,) = parse_flags(argv, __doc__, (ExportSettings,))
    model = Ddfa.from_folder(settings.checkpoint_dir or ddfa_tf.SHIPPED_WEIGHTS)
    export(signatures(model), model.settings.view, settings)


if __name__ == "__main__":
    run_command(main)
