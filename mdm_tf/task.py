"""Joins MDM, its data and its losses for the training loop."""

import dataclasses

import keras
import numpy as np
import tensorflow as tf

from mdm_tf import losses
from mdm_tf.fitter import Fitter
from mdm_tf.framing import face_frames, starting_boxes
from mdm_tf.model import Descent, Mdm
from mdm_tf.settings import MdmSettings
from mnemoface_core import frames, metrics, schemes
from mnemoface_core.coarse import coarse_loss
from mnemoface_core.flags import require
from mnemoface_core.layers import Dense, distances
from mnemoface_core.quality import quality_losses
from mnemoface_core.schemes import UNLABELLED
from mnemoface_core.training import TrainingSettings
from mnemoface_datasets import face_banks
from mnemoface_datasets.catalog import Catalog, column, parse_shares
from mnemoface_datasets.face_batches import AugmentationSettings, Batch
from mnemoface_datasets.face_feed import FaceFeed, SourceSettings, canvas_for

# Small, so that an offset takes up a steady difference, but the shared output does the rest.
_OFFSET_PENALTY = 0.2
_OFFSET_UNIT = 0.01  # In face sizes.


class MdmTask:
    def __init__(
        self,
        settings: MdmSettings,
        sources: SourceSettings,
        augmentation: AugmentationSettings,
        loss: losses.LossSettings,
        training: TrainingSettings,
        catalog: Catalog,
    ) -> None:
        self._augmentation, self._loss, self._training = augmentation, loss, training
        self._shares = parse_shares(sources.datasets)
        if not settings.points:
            first = catalog.faces(next(iter(self._shares)), "train")[0]
            settings = dataclasses.replace(settings, points=len(first["points"]))
        if loss.loss == "interocular":
            require(settings.points == 68, loss, "loss", "another, where the points are not the 68")
        mirror = schemes.parse_mirror(settings.mirror, settings.points)
        with training.strategy.scope():
            self.model = Mdm(settings)
            self._offsets = {
                i: Dense(f"offset{i}", settings.hidden_units, 2 * settings.points, gain=0.01)
                for i in range(1, len(self._shares) if loss.convention_offsets else 1)
            }
            self._leans = []
            if loss.learn_leans and mirror:  # Only mirror images tell a lean from the face's shape.
                count = len(self._shares) + 1  # The last bank may hold backgrounds.
                self._leans.append(keras.Variable(np.zeros(count, "f4"), name="leans"))
        sets, self._validation = (
            [
                face_banks.in_scheme(catalog.faces(name, split), settings.points, name)
                for name in self._shares
            ]
            for split in ("train", "validation")
        )
        known = settings.points == 68 and not settings.mirror
        wanted = None if known else face_frames([face for faces in sets for face in faces])
        banks = face_banks.face_banks(sets, canvas_for(settings.view), mirror, wanted)
        self.model.mean_shape.assign(_mean_of(banks[0].shapes, mirror))
        shares, scenes = list(self._shares.values()), sources.scenes(catalog)
        self._feed = FaceFeed(banks, shares, scenes, settings.view, training, mirror)

    @property
    def helpers(self) -> list[keras.Variable]:
        offsets = [weight for layer in self._offsets.values() for weight in layer.weights]
        return [*offsets, *self._leans, *self._feed.helpers]

    def refresh(self, turn: int) -> None:
        self._feed.refresh(Fitter(self.model), turn)

    def batches(self, first_step: int) -> tf.data.Dataset:
        return self._feed.batches(first_step, self.model.settings.coarse_step, self._augmentation)

    def losses(self, batch: Batch) -> dict[str, tf.Tensor]:
        precision = self._training.precision
        descent = self.model(batch["crops"], training=True, dtype=precision)
        offsets = self._convention_offsets(descent, batch["banks"])
        shapes = descent.shapes + offsets[:, None]
        for leans in self._leans:  # A mirror turns a steady shift of the labels into noise.
            lean = tf.linalg.matvec(tf.one_hot(batch["banks"], leans.shape[0]), leans)
            lean *= tf.where(batch["mirrored"], -_OFFSET_UNIT, _OFFSET_UNIT)
            shapes += lean[:, None, None, None] * [1.0, 0.0]
        labelled = batch["visibility"] != UNLABELLED
        is_face = tf.cast(tf.reduce_any(labelled, 1), tf.float32)
        weights = tf.where(labelled, 1.0, self._loss.guess_weight)
        weights *= (is_face * tf.cast(~batch["astray"], tf.float32))[:, None]
        face_size = self.model.settings.face_size
        result = {
            "shape": losses.shape_loss(shapes, batch["shapes"], weights, self._loss, face_size),
            **quality_losses(descent.quality, shapes[:, -1], batch["shapes"], batch["visibility"]),
        }
        if self._offsets:
            sizes = weights * distances(offsets, 0.0)
            result["offsets"] = _OFFSET_PENALTY * tf.reduce_mean(sizes)
        if self.model.coarse:
            located = self.model.coarse(batch["coarse_crops"], training=True, dtype=precision)
            result["coarse"] = coarse_loss(located, batch["coarse_frames"], is_face)
        return result

    def _convention_offsets(self, descent: Descent, banks: tf.Tensor) -> tf.Tensor:
        """[batch, points, 2]: how each face's own data set would place the points differently."""
        state = tf.cast(tf.stop_gradient(descent.states[-1]), tf.float32)
        offsets = tf.zeros([len(banks), 2 * self.model.settings.points])
        for bank, layer in self._offsets.items():
            offsets = tf.where(banks[:, None] == bank, layer(state), offsets)
        return _OFFSET_UNIT * tf.reshape(offsets, [len(banks), -1, 2])

    def validate(self) -> dict[str, float]:
        """Errors in percent of the box's size, and 300-W's NME for complete 68-point faces."""
        fitter = Fitter(self.model)
        figures = {"error": 0.0, "mean_shape_error": 0.0}
        for (name, share), examples in zip(self._shares.items(), self._validation, strict=True):
            boxes, truth = (
                starting_boxes(examples, self.model.mean_shape.numpy()),
                column(examples, "points"),
            )
            labelled = column(examples, "visibility") != UNLABELLED
            fitted = fitter.fit([example["image"] for example in examples], boxes).landmarks
            start = frames.to_picture(frames.from_boxes(boxes), self.model.mean_shape.numpy())
            error = 100 * metrics.box_nme(fitted, truth, labelled, boxes).mean()
            figures[f"{name}/error"] = error
            figures["error"] += share * error
            figures["mean_shape_error"] += (
                share * 100 * metrics.box_nme(start, truth, labelled, boxes).mean()
            )
            if truth.shape[1] == 68 and (complete := labelled.all(1)).any():
                figures[f"{name}/nme"] = 100 * metrics.nme(fitted[complete], truth[complete]).mean()
        return {name: float(value) for name, value in figures.items()}


def _mean_of(shapes: np.ndarray, mirror: tuple[int, ...] | None) -> np.ndarray:
    mean = shapes.mean(0)
    return (mean + mean[list(mirror)] * [-1, 1]) / 2 if mirror else mean
