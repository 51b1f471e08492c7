"""Runs an MDM on faces in whole pictures."""

import numpy as np
import tensorflow as tf

from mdm_tf.model import Mdm
from mnemoface_core import frames
from mnemoface_core.crop_fitter import CropFitter


class Fitter(CropFitter):
    """Its steps are [faces, steps, points, 2] shapes."""

    def __init__(self, model: Mdm) -> None:
        def network(crops: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            descent = model(crops)
            return descent.quality, descent.shapes

        super().__init__(network, model.coarse, model.settings.view, model.mean_shape.numpy())

    def _in_picture(self, steps: np.ndarray, placed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        steps = frames.to_picture(placed[:, None], steps)
        return steps, steps[:, -1]
