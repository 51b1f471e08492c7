"""Joins 3DDFA, its data and its costs for the training loop."""

import dataclasses

import keras
import numpy as np
import tensorflow as tf

from ddfa_tf import costs, scoring
from ddfa_tf.fitter import Fitter
from ddfa_tf.lessons import Lessons
from ddfa_tf.model import Ddfa
from ddfa_tf.regeneration import Regeneration
from ddfa_tf.settings import DdfaSettings
from mnemoface_core import frames
from mnemoface_core.coarse import coarse_loss
from mnemoface_core.flags import require
from mnemoface_core.morphable import geometry, rotations
from mnemoface_core.quality import quality_losses
from mnemoface_core.schemes import IBUG_68, UNLABELLED
from mnemoface_core.training import TrainingSettings
from mnemoface_datasets.catalog import column
from mnemoface_datasets.face_batches import AugmentationSettings, Batch
from mnemoface_datasets.face_feed import FaceFeed

# Floors for z-scoring: of the pose, and of a coefficient as a share of the model's deviation.
_LEAST_POSE_DEVIATION = 0.06
_LEAST_DEVIATION = 0.25


class DdfaTask:
    def __init__(
        self,
        settings: DdfaSettings,
        lessons: Lessons,
        augmentation: AugmentationSettings,
        cost: costs.CostSettings,
        training: TrainingSettings,
    ) -> None:
        with training.strategy.scope():
            self.model = Ddfa(settings, lessons.face_model)
        self._lessons = lessons
        self._augmentation = dataclasses.replace(augmentation, stretch=0.0)
        self._cost, self._training = cost, training
        self._space = costs.cost_space(lessons.face_model, cost)
        mirror = lessons.face_model.coefficient_mirror
        self._feed = FaceFeed(
            *(lessons.banks, lessons.shares, lessons.scenes, settings.view, training),
            *(None if mirror is None else IBUG_68.mirror, mirror),
        )
        fits = np.concatenate([bank.parameters for bank in lessons.banks])
        if mirror is not None:
            fits = np.concatenate([fits, geometry.mirrored(fits, mirror)])
        floors = [_LEAST_POSE_DEVIATION] * 6 + [*(_LEAST_DEVIATION * lessons.face_model.deviations)]
        self.model.parameter_mean.assign(fits.mean(0))
        self.model.parameter_deviation.assign(np.maximum(fits.std(0), floors))
        self._regeneration = None
        if lessons.held_out:
            require(training.refresh_every, training, "refresh_every", "above 0 for regeneration")
            self._regeneration = Regeneration(len(lessons.held_out), settings.stages, fits.shape[1])

    @property
    def helpers(self) -> list[keras.Variable]:
        return [*self._feed.helpers, *(self._regeneration.helpers if self._regeneration else [])]

    def batches(self, first_step: int) -> tf.data.Dataset:
        return self._feed.batches(first_step, self.model.settings.coarse_step, self._augmentation)

    def refresh(self, turn: int) -> None:
        fitter = Fitter(self.model)
        self._feed.refresh(fitter, turn)
        if self._regeneration:
            faces = self._lessons.held_out
            truth = column(faces, "parameters")
            jitter = self._augmentation
            noise = np.random.default_rng([self._training.seed, turn]).normal(size=(4, len(faces)))
            shifts = jitter.shift_jitter * (noise[0] + 1j * noise[1])
            axes = np.exp(
                jitter.scale_jitter * noise[2] + 1j * np.radians(jitter.roll_jitter) * noise[3]
            )
            placed = frames.compose(self._lessons.frames_of(truth), np.stack([shifts, axes], -1))
            steps = fitter.fit_in_frames([face["image"] for face in faces], placed).steps
            self._regeneration.record(
                geometry.in_frames(truth, placed), geometry.in_frames(steps, placed[:, None])
            )

    def losses(self, batch: Batch) -> dict[str, tf.Tensor]:
        precision, truth, restart = self._training.precision, batch["parameters"], None
        if regeneration := self._regeneration:

            def restart(stage: int, last: tf.Tensor) -> tf.Tensor:
                return regeneration.start(stage, truth, last, batch["draws"])

        cascade = self.model(batch["crops"], training=True, dtype=precision, restart=restart)
        is_face = tf.cast(tf.reduce_any(batch["visibility"] != UNLABELLED, 1), tf.float32)
        weights = is_face * tf.cast(~batch["astray"], tf.float32)
        deviation = tf.convert_to_tensor(self.model.parameter_deviation)
        *early, last = (
            tf.reduce_mean(
                weights * costs.cost(self._cost.cost, stage, truth, self._space, deviation)
            )
            for stage in tf.unstack(cascade.parameters, axis=1)
        )
        outline = self.model.face_model.project_outline(cascade.parameters[:, -1])
        quality = quality_losses(cascade.quality, outline, batch["shapes"], batch["visibility"])
        result = {name: self._cost.quality_weight * loss for name, loss in quality.items()}
        result["cost"] = last + self._cost.early_stage_weight * sum(early)
        if self.model.coarse:
            located = self.model.coarse(batch["coarse_crops"], training=True, dtype=precision)
            result["coarse"] = coarse_loss(located, batch["coarse_frames"], is_face)
        return result

    def validate(self) -> dict[str, float]:
        """Each data set's NME as the mean of its yaw bins, and their mean after each stage."""
        fitter, figures, stages = Fitter(self.model), {}, np.zeros(self.model.settings.stages)
        for name, faces in self._lessons.validation.items():
            images = [face["image"] for face in faces]
            if self.model.coarse:
                steps = fitter.fit(images, column(faces, "box")).steps
            else:  # Such a network knows one framing, which the sets' own boxes do not share.
                placed = self._lessons.frames_of(column(faces, "parameters"))
                placed[:, 1] = np.abs(placed[:, 1])
                steps = fitter.fit_in_frames(images, placed).steps
            errors = [
                bins["mean"] for bins in scoring.by_stage(faces, steps, self.model.face_model)
            ]
            stages += self._lessons.named_shares[name] * np.array(errors)
            figures[f"{name}/error"] = errors[-1]
            if "pose" in faces[0]:
                matrices = rotations.unit_matrix(steps[:, -1, :4])
                figures[f"{name}/pose"] = scoring.pose_errors(faces, matrices).mean()
        figures |= {f"stage{i + 1}": error for i, error in enumerate(stages)}
        return {name: float(value) for name, value in {"error": stages[-1], **figures}.items()}
