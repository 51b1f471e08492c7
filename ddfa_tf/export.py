"""Writes a 3DDFA cascade as a TensorFlow SavedModel.

python -m ddfa_tf.export --export_dir=DIR [--checkpoint_dir=RUN]
"""

from collections.abc import Sequence

import tensorflow as tf

import ddfa_tf
from ddfa_tf.model import Ddfa
from mnemoface_core.crop_export import ExportSettings, Outputs, export, quality_outputs
from mnemoface_core.flags import parse_flags, run_command
from mnemoface_core.morphable import geometry, rotations


def main(argv: Sequence[str]) -> None:
    (settings,) = parse_flags(argv, __doc__, (ExportSettings,))
    model = Ddfa.from_folder(settings.checkpoint_dir or ddfa_tf.SHIPPED_WEIGHTS)
    view, face_model = model.settings.view, model.face_model

    def fit(crops: tf.Tensor) -> Outputs:
        cascade = model(crops)
        parameters = tf.clip_by_value(cascade.parameters[:, -1], *face_model.bounds)
        parameters = geometry.moved(parameters, (view.size - 1) / 2, tf.constant([view.face, 0.0]))
        return {
            "landmarks": face_model.project_outline(parameters),
            "fit_landmarks": face_model.project_fixed(parameters),
            "fit_pose_matrix": rotations.unit_matrix(parameters[:, :4]),
            "fit_parameters": parameters,
            **quality_outputs(cascade.quality),
        }

    export(fit, model.coarse, view, settings)


if __name__ == "__main__":
    run_command(main)
