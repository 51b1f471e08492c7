"""Joins MDM, its data and its losses for the training loop."""

import dataclasses

import keras
import numpy as np
import tensorflow as tf

from mdm_tf import losses
from mdm_tf.batches import AugmentationSettings, Batch, make_batch
from mdm_tf.fitter import Fitter
from mdm_tf.model import Descent, Mdm
from mdm_tf.settings import MdmSettings
from mnemoface_core import frames, metrics, schemes
from mnemoface_core.flags import require, setting
from mnemoface_core.layers import Dense
from mnemoface_core.resampling import View
from mnemoface_core.training import TrainingSettings
from mnemoface_datasets import backgrounds, face_banks
from mnemoface_datasets.catalog import Catalog, column, parse_shares
from mnemoface_datasets.face_sampler import FaceSampler, batch_counts
from mnemoface_datasets.randomness import seeded_batches
from mnemoface_datasets.records import UNLABELLED

_BACKGROUND_SHARE = 5 / 64
_BACKGROUNDS_PER_PHOTO = 4
_HARD_SHARE = 1 / 8  # Of the backgrounds, replaced by hard ones at each refresh.
# Small, so that an offset takes up a steady difference, but the shared output does the rest.
_OFFSET_PENALTY = 0.2
_SCORE_WEIGHT = 0.02
_CONFIDENCE_WEIGHT = 0.03


@dataclasses.dataclass(frozen=True)
class SourceSettings:
    datasets: str = setting(
        "300w", "Face data sets with their shares of a batch, as in '300w:2,faces.json:1'."
    )
    backgrounds: str = setting(
        "", "Scenes that teach the score what is no face: 'wider_face', or face-free folders."
    )

    def __post_init__(self) -> None:
        require(parse_shares(self.datasets), self, "datasets", "one data set or more")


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
        self.model = Mdm(settings)
        self._augmentation, self._loss, self._training = augmentation, loss, training
        self._shares = parse_shares(sources.datasets)
        sets, self._validation = (
            [
                face_banks.in_scheme(catalog.faces(name, split), settings.points, name)
                for name in self._shares
            ]
            for split in ("train", "validation")
        )
        scheme = schemes.scheme_for(settings.points)
        mirror = scheme.mirror if scheme else None
        # Sharper than the crops, and wide enough for the coarse step's view.
        canvas = View(size=2 * round(settings.face_size * 1.25), face=settings.face_size * 4 / 3)
        banks = face_banks.face_banks(sets, canvas, mirror)
        self.model.mean_shape.assign(_mean_of(banks[0].shapes, mirror))
        shares = list(self._shares.values())
        names = parse_shares(sources.backgrounds)
        self._scenes = [scene for name in names for scene in catalog.scenes(name, "train")]
        self._canvas = canvas
        if self._scenes:
            places = backgrounds.random_places(self._scenes, _BACKGROUNDS_PER_PHOTO, training.seed)
            places = np.random.default_rng(training.seed).permutation(places)
            self._places = keras.Variable(places, trainable=False, name="backgrounds")
            banks.append(backgrounds.bank(self._scenes, places[:1], canvas, settings.points))
            shares = [share * (1 - _BACKGROUND_SHARE) for share in shares] + [_BACKGROUND_SHARE]
        self._counts = batch_counts(shares, training.batch_size)
        self._sampler = FaceSampler(banks, self._counts, mirror)
        self._offsets = {
            i: Dense(f"offset{i}", settings.hidden_units, 2 * settings.points, gain=0.01)
            for i in range(1, len(sets) if loss.convention_offsets else 1)
        }

    @property
    def helpers(self) -> list[keras.Variable]:
        offsets = [weight for layer in self._offsets.values() for weight in layer.weights]
        return [*offsets, self._places] if self._scenes else offsets

    def refresh(self, turn: int) -> None:
        """Replaces some backgrounds by the places that the model now takes most for faces."""
        if not self._scenes:
            return
        fitter, places = Fitter(self.model), self._places.numpy()

        def judge(images: list[np.ndarray], placed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            located = fitter.locate(images, placed)
            return located, fitter.fit_in_frames(images, located).scores

        count = round(len(places) * _HARD_SHARE)
        hard = backgrounds.hard_places(self._scenes, judge, count, [self._training.seed, turn])
        self._places.assign(np.concatenate([places[len(hard) :], hard]))

    def batches(self, first_step: int) -> tf.data.Dataset:
        if self._scenes:
            places, points = self._places.numpy(), self.model.settings.points
            self._sampler.replace(-1, backgrounds.bank(self._scenes, places, self._canvas, points))
        return seeded_batches(
            lambda r: make_batch(r, self._sampler, self.model.settings, self._augmentation),
            self._training.seed,
            first_step,
        )

    def losses(self, batch: Batch) -> dict[str, tf.Tensor]:
        precision = self._training.precision
        descent = self.model(batch["crops"], training=True, dtype=precision)
        offsets = self._convention_offsets(descent)
        shapes = descent.shapes + offsets[:, None]
        labelled = batch["visibility"] != UNLABELLED
        is_face = tf.cast(tf.reduce_any(labelled, 1), tf.float32)
        weights = tf.where(labelled, 1.0, self._loss.guess_weight)
        weights *= (is_face * tf.cast(~batch["astray"], tf.float32))[:, None]
        face_size = self.model.settings.face_size
        score, confidence = losses.quality_losses(
            descent.quality, shapes[:, -1], batch["shapes"], batch["visibility"]
        )
        result = {
            "shape": losses.shape_loss(shapes, batch["shapes"], weights, self._loss, face_size),
            "score": _SCORE_WEIGHT * score,
            "confidence": _CONFIDENCE_WEIGHT * confidence,
        }
        if self._offsets:
            sizes = weights * losses.distances(offsets, 0.0)
            result["offsets"] = _OFFSET_PENALTY * tf.reduce_mean(sizes)
        if self.model.coarse:
            located = self.model.locate(batch["coarse_crops"], training=True, dtype=precision)
            result["coarse"] = losses.coarse_loss(located, batch["coarse_frames"], is_face)
        return result

    def _convention_offsets(self, descent: Descent) -> tf.Tensor:
        """[batch, points, 2]: how each face's own data set would place the points differently."""
        points = self.model.settings.points
        states = tf.split(tf.cast(tf.stop_gradient(descent.states[-1]), tf.float32), self._counts)
        parts = [
            self._offsets[i](state) if i in self._offsets else tf.zeros([count, 2 * points])
            for i, (state, count) in enumerate(zip(states, self._counts, strict=True))
        ]
        return 0.01 * tf.reshape(tf.concat(parts, 0), [-1, points, 2])

    def validate(self) -> dict[str, float]:
        """Errors in percent of the box's size, and 300-W's NME for complete 68-point faces."""
        fitter = Fitter(self.model)
        figures = {"error": 0.0, "mean_shape_error": 0.0}
        for (name, share), examples in zip(self._shares.items(), self._validation, strict=True):
            boxes, truth = column(examples, "box"), column(examples, "points")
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
