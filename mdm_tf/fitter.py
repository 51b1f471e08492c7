"""Runs an MDM on faces in whole pictures."""

import numpy as np
import tensorflow as tf

from mdm_tf.model import Mdm
from mnemoface_core import frames, schemes
from mnemoface_core.crop_fitter import CropFitter, Fits

# As the points' mean confidence falls between these, the mirrored fit comes in.
_CERTAIN, _UNCERTAIN = 0.81, 0.78
_NO_FACE = 0.25


class Fitter(CropFitter):
    """Its steps are [faces, steps, points, 2] shapes."""

    def __init__(self, model: Mdm) -> None:
        def network(crops: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            descent = model(crops)
            return descent.quality, descent.shapes

        settings = model.settings
        mirror = schemes.parse_mirror(settings.mirror, settings.points)
        super().__init__(network, model.coarse, settings.view, model.mean_shape.numpy(), mirror)

    def _in_picture(self, steps: np.ndarray, placed: np.ndarray) -> np.ndarray:
        return frames.to_picture(placed[:, None], steps)

    def _landmarks(self, steps: np.ndarray) -> np.ndarray:
        return steps[:, -1]

    def _mirrored(self, steps: np.ndarray) -> np.ndarray:
        return steps[:, :, self._mirror] * (-1, 1)

    def _doubt(self, fits: Fits) -> np.ndarray:
        confidence = fits.confidences.sum(1) / len(self._mean_shape)
        doubt = ((_CERTAIN - confidence) / (_CERTAIN - _UNCERTAIN)).clip(0, 1)
        return doubt * (fits.scores / _NO_FACE - 1).clip(0, 1)
