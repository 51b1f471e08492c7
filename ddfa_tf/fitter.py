"""Runs a 3DDFA cascade on faces in whole pictures."""

import numpy as np
import tensorflow as tf

from ddfa_tf.model import Ddfa
from mnemoface_core import frames
from mnemoface_core.crop_fitter import CropFitter, Fits
from mnemoface_core.morphable import geometry
from mnemoface_core.pictures import Images, pictures_of
from mnemoface_core.schemes import IBUG_68


class Fitter(CropFitter):
    """Its steps are [faces, stages, parameters], and its landmarks follow the outline."""

    def __init__(self, model: Ddfa) -> None:
        self.face_model = model.face_model

        def network(crops: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            cascade = model(crops)
            return cascade.quality, tf.clip_by_value(cascade.parameters, *self.face_model.bounds)

        super().__init__(network, model.coarse, model.settings.view, self.face_model.mean_shape)

    def follow(self, images: Images, placed: np.ndarray) -> Fits:
        """Averages the fit with a second one, of the mirror image in the first one's own frame."""
        pictures = pictures_of(images)
        first = super().follow(pictures, placed)
        if (mirror := self.face_model.coefficient_mirror) is None:
            return first
        own = self.frames_of(first.landmarks)
        quality, steps = self._look(pictures, own, mirrored=True)
        steps = _placed(geometry.mirrored(steps, mirror), own)
        alike = (steps * first.steps)[..., :4].sum(-1, keepdims=True) > 0  # q and -q are one pose.
        steps = np.where(alike | (np.arange(steps.shape[-1]) >= 4), steps, -steps)
        # Each counts by its score, so that one bad fit does not spoil the other.
        shares = (quality[:, 0] + 1e-6) / (quality[:, 0] + first.scores + 2e-6)
        steps = first.steps + shares[:, None, None] * (steps - first.steps)
        return Fits(
            steps,
            self.face_model.project_outline(steps[:, -1]),
            (first.scores + quality[:, 0]) / 2,
            (first.confidences + quality[:, 1:][:, IBUG_68.mirror]) / 2,
            first.placed,
        )

    def _in_picture(self, steps: np.ndarray, placed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        steps = _placed(steps, placed)
        return steps, self.face_model.project_outline(steps[:, -1])


def _placed(steps: np.ndarray, placed: np.ndarray) -> np.ndarray:
    centres, axes = frames.to_points(placed).astype(np.float32).swapaxes(0, 1)[:, :, None]
    return geometry.moved(steps, centres, axes)
