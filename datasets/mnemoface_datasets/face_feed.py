"""Feeds a landmark network with faces, and with backgrounds that grow harder as it learns."""

import dataclasses
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from mnemoface_core.crop_fitter import CropFitter
from mnemoface_core.flags import require, setting
from mnemoface_core.resampling import View
from mnemoface_core.training import TrainingSettings
from mnemoface_datasets import backgrounds
from mnemoface_datasets.catalog import Catalog, Example, parse_shares
from mnemoface_datasets.face_banks import FaceBank
from mnemoface_datasets.face_batches import AugmentationSettings, make_batch
from mnemoface_datasets.face_sampler import FaceSampler, batch_counts
from mnemoface_datasets.randomness import seeded_batches

_BACKGROUND_SHARE = 5 / 64
_BACKGROUNDS_PER_PHOTO = 4
_HARD_SHARE = 1 / 8  # Of the backgrounds, replaced by hard ones at each refresh.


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

    def scenes(self, catalog: Catalog) -> list[Example]:
        names = parse_shares(self.backgrounds)
        return [scene for name in names for scene in catalog.scenes(name, "train")]


def canvas_for(view: View) -> View:
    """Sharper than the view's crops, and wide enough for the coarse step's."""
    return View(size=2 * round(view.face * 1.25), face=view.face * 4 / 3)


class FaceFeed:
    """A batch holds its share of each bank's faces, and then backgrounds if there are scenes."""

    def __init__(
        self,
        banks: Sequence[FaceBank],
        shares: Sequence[float],
        scenes: Sequence[Example],
        view: View,
        training: TrainingSettings,
        mirror: tuple[int, ...] | None,
        coefficient_mirror: np.ndarray | None = None,
    ) -> None:
        self._scenes, self._view, self._seed = scenes, view, training.seed
        self._sizes = banks[0].shapes.shape[1], banks[0].parameters.shape[1]
        self.helpers: list[keras.Variable] = []
        if scenes:
            places = backgrounds.random_places(scenes, _BACKGROUNDS_PER_PHOTO, training.seed)
            places = np.random.default_rng(training.seed).permutation(places)
            self.helpers.append(keras.Variable(places, trainable=False, name="backgrounds"))
            banks = [*banks, self._backgrounds(places[:1])]
            shares = [*(share * (1 - _BACKGROUND_SHARE) for share in shares), _BACKGROUND_SHARE]
        counts = batch_counts(shares, training.batch_size)
        self._sampler = FaceSampler(banks, counts, mirror, coefficient_mirror)

    def batches(
        self, first_step: int, coarse: bool, settings: AugmentationSettings
    ) -> tf.data.Dataset:
        for places in self.helpers:
            self._sampler.replace(-1, self._backgrounds(places.numpy()))
        return seeded_batches(
            lambda rng: make_batch(rng, self._sampler, self._view, coarse, settings),
            self._seed,
            first_step,
        )

    def refresh(self, fitter: CropFitter, turn: int) -> None:
        """Replaces some backgrounds by the places that the network now takes most for faces."""

        def judge(images: list[np.ndarray], placed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            located = fitter.locate(images, placed)
            return located, fitter.fit_in_frames(images, located).scores

        for places in self.helpers:
            count = round(places.shape[0] * _HARD_SHARE)
            hard = backgrounds.hard_places(self._scenes, judge, count, [self._seed, turn])
            places.assign(np.concatenate([places.numpy()[len(hard) :], hard]))

    def _backgrounds(self, places: np.ndarray) -> FaceBank:
        return backgrounds.bank(self._scenes, places, canvas_for(self._view), *self._sizes)
