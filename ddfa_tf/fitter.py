"""Runs a 3DDFA cascade on faces in whole pictures."""

import numpy as np
import tensorflow as tf

from ddfa_tf.model import Ddfa
from mnemoface_core import frames
from mnemoface_core.crop_fitter import CropFitter
from mnemoface_core.morphable import geometry


class Fitter(CropFitter):
    """Its steps are [faces, stages, parameters], and its landmarks follow the outline."""

    def __init__(self, model: Ddfa) -> None:
        self.face_model = model.face_model

        def network(crops: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            cascade = model(crops)
            return cascade.quality, tf.clip_by_value(cascade.parameters, *self.face_model.bounds)

        super().__init__(network, model.coarse, model.settings.view, self.face_model.mean_shape)

    def _in_picture(self, steps: np.ndarray, placed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centres, axes = frames.to_points(placed).astype(np.float32).swapaxes(0, 1)[:, :, None]
        steps = geometry.moved(steps, centres, axes)
        return steps, self.face_model.project_outline(steps[:, -1])
