"""Joins the detector, its data and its losses for the training loop."""

import dataclasses

import keras
import numpy as np
import tensorflow as tf

from mnemoface.detector import scoring
from mnemoface.detector.batches import BatchMaker
from mnemoface.detector.finder import MIN_FACE, Finder
from mnemoface.detector.network import DetectorNetwork, DetectorSettings
from mnemoface_core import replicas
from mnemoface_core.flags import require, setting
from mnemoface_core.resampling import View
from mnemoface_core.schemes import IBUG_68
from mnemoface_core.training import TrainingSettings
from mnemoface_datasets import backgrounds, face_banks
from mnemoface_datasets.catalog import Catalog, parse_shares
from mnemoface_datasets.randomness import seeded_batches
from mnemoface_datasets.scene_sampler import SceneSampler

_CANVAS = View(size=136, face=68.0)
_FACE_FREE_PASTES = 0.3
_BACKGROUNDS_PER_PHOTO = 12


@dataclasses.dataclass(frozen=True)
class SourceSettings:
    scenes: str = setting("wider_face", "Whole photos: 'wider_face', and face-free folders.")
    datasets: str = setting("300w", "Face data sets to paste from, with their shares.")

    def __post_init__(self) -> None:
        for name in ("scenes", "datasets"):
            require(parse_shares(getattr(self, name)), self, name, "one data set or more")


class DetectorTask:
    def __init__(
        self,
        settings: DetectorSettings,
        sources: SourceSettings,
        training: TrainingSettings,
        catalog: Catalog,
    ) -> None:
        with training.strategy.scope():
            self.model = DetectorNetwork(settings)
        self.helpers: list[keras.Variable] = []
        self._training = training
        scenes, self._validation = (
            [
                scene
                for name in parse_shares(sources.scenes)
                for scene in catalog.scenes(name, split)
            ]
            for split in ("train", "validation")
        )
        shares = parse_shares(sources.datasets)
        sets = [face_banks.in_scheme(catalog.faces(name, "train"), 68, name) for name in shares]
        banks = face_banks.face_banks(sets, _CANVAS, IBUG_68.mirror)
        places = backgrounds.random_places(scenes, _BACKGROUNDS_PER_PHOTO, training.seed)
        banks.append(backgrounds.bank(scenes, places, _CANVAS, 68))
        pastes = [share * (1 - _FACE_FREE_PASTES) for share in shares.values()]
        self._make_batch = BatchMaker(
            SceneSampler(scenes), banks, [*pastes, _FACE_FREE_PASTES], training.batch_size
        )

    def batches(self, first_step: int) -> tf.data.Dataset:
        return seeded_batches(self._make_batch, self._training.seed, first_step)

    def refresh(self, turn: int) -> None:
        """The batches do not depend on the weights."""

    def losses(self, batch: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        cells = self.model(batch["crops"], training=True, dtype=self._training.precision)
        positive = tf.cast(batch["positive"], tf.float32)
        entropy = tf.nn.sigmoid_cross_entropy_with_logits(positive, cells[..., 0])
        focus = tf.abs(positive - tf.sigmoid(cells[..., 0]))
        focal = tf.where(batch["ignored"], 0.0, focus * entropy)
        misses = tf.abs(cells[..., 1:] - batch["box"])
        # Offsets count in the face's own size. A large face has more cells, so each counts less.
        shrink = tf.exp(-tf.reduce_mean(batch["box"][..., 2:], -1))
        box = tf.reduce_sum(misses[..., :2], -1) * shrink + tf.reduce_mean(misses[..., 2:], -1)
        count = (replicas.total(tf.reduce_sum(positive)) + 1) / replicas.count()
        weights = tf.where(batch["positive"], tf.minimum(shrink, 1.0), 1.0)
        boxed = tf.where(batch["boxed"], 0.25 + 0.75 * positive, 0.0) * tf.minimum(shrink, 1.0)
        return {
            "score": tf.reduce_sum(weights * focal) / count,
            "box": tf.reduce_sum(boxed * box) / count,
        }

    def validate(self) -> dict[str, float]:
        """Average precision, in percent, on held-out scenes, for small faces and for large ones."""
        finder, figures = Finder(self.model), {}
        for name, min_face, min_width in (("small", MIN_FACE, MIN_FACE), ("large", 32, 40)):
            finds = [finder.find(s["image"], min_face, 0.1) for s in self._validation]
            tally = scoring.tally(self._validation, finds, min_width)
            figures[f"average_precision/{name}"] = 100 * tally.average_precision
        return {"error": 100 - float(np.mean(list(figures.values()))), **figures}
