"""Runs a 3DDFA cascade on faces in whole pictures."""

import numpy as np
import tensorflow as tf

from ddfa_tf.model import Ddfa
from mnemoface_core import frames
from mnemoface_core.crop_fitter import CropFitter, Fits
from mnemoface_core.morphable import geometry
from mnemoface_core.schemes import IBUG_68


class Fitter(CropFitter):
    """Its steps are [faces, stages, parameters], and its landmarks follow the outline."""

    def __init__(self, model: Ddfa) -> None:
        self.face_model = model.face_model

        def network(crops: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            cascade = model(crops)
            return cascade.quality, tf.clip_by_value(cascade.parameters, *self.face_model.bounds)

        mirror = None if self.face_model.coefficient_mirror is None else IBUG_68.mirror
        view, mean_shape = model.settings.view, self.face_model.mean_shape
        super().__init__(network, model.coarse, view, mean_shape, mirror)

    def _in_picture(self, steps: np.ndarray, placed: np.ndarray) -> np.ndarray:
        centres, axes = frames.to_points(placed).astype(np.float32).swapaxes(0, 1)[:, :, None]
        return geometry.moved(steps, centres, axes)

    def _landmarks(self, steps: np.ndarray) -> np.ndarray:
        return self.face_model.project_outline(steps[:, -1])

    def _mirrored(self, steps: np.ndarray) -> np.ndarray:
        assert self.face_model.coefficient_mirror is not None
        return geometry.mirrored(steps, self.face_model.coefficient_mirror)

    def _blended(self, steps: np.ndarray, others: np.ndarray, shares: np.ndarray) -> np.ndarray:
        alike = (steps * others)[..., :4].sum(-1, keepdims=True) > 0  # q and -q are one pose.
        others = np.where(alike | (np.arange(steps.shape[-1]) >= 4), others, -others)
        return super()._blended(steps, others, shares)

    def _doubt(self, fits: Fits) -> np.ndarray:
        return np.ones_like(fits.scores, np.float32)
