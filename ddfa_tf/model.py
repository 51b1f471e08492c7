"""3DDFA: the cascade from the mean face to the parameters of a 3D fit."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from ddfa_tf import paf
from ddfa_tf.pncc import PnccStream
from ddfa_tf.settings import DdfaSettings
from mnemoface_core.coarse import CoarseStep
from mnemoface_core.feature_maps import FeatureMaps
from mnemoface_core.graphs import value
from mnemoface_core.layers import Block, Dense
from mnemoface_core.model_files import StoredModel
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.quality import Quality
from mnemoface_ops.fused import standardize

_FACE_MODEL = "face_model/"

# A stage's number and the last stage's result -> the parameters that this stage starts from.
Restart = Callable[[int, tf.Tensor], tf.Tensor]


class Cascade(NamedTuple):
    parameters: tf.Tensor  # [batch, stages, parameters] in face units, after each stage.
    quality: tf.Tensor  # [batch, 1 + 68] logits: the score, then each point's confidence.


class Stage(Block):
    """Looks at the picture through the current fit, and proposes a z-scored change to it."""

    def __init__(
        self, name: str, settings: DdfaSettings, face_model: FaceModel, anchors: paf.Anchors
    ) -> None:
        super().__init__(name)
        self.sees_parameters = settings.sees_parameters
        self.paf = self.pncc = None
        if settings.streams != "pncc":
            stream = paf.MapStream if settings.uses_maps else paf.PictureStream
            self.paf = stream(f"{name}.paf", anchors, settings.patch_size)
        if settings.streams != "paf":
            self.pncc = PnccStream(f"{name}.pncc", face_model, settings.view)
        self.features = sum(stream.features for stream in (self.paf, self.pncc) if stream)
        count = face_model.parameter_count
        inputs = self.features + count * settings.sees_parameters
        self.join = Dense(f"{name}.join", inputs, settings.hidden_units, relu=True)
        self.head = Dense(f"{name}.head", settings.hidden_units, count, gain=0.05)

    def call(
        self,
        picture: tf.Tensor,
        source: tf.Tensor,
        parameters: tf.Tensor,
        scored: tf.Tensor,
        dtype: str,
        training: bool = False,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The change, and the features that it was read from."""
        looks = [(self.paf, source), (self.pncc, picture)]
        seen = [stream(x, parameters, dtype=dtype) for stream, x in looks if stream]
        inputs = [*seen, tf.cast(scored, dtype)] if self.sees_parameters else seen
        hidden = self.join(tf.concat(inputs, -1))
        return self.head(tf.cast(hidden, tf.float32)), tf.concat([*seen, hidden], -1)


class Ddfa(StoredModel):
    """[batch, crop size, crop size, 3] crops with values in 0..255 -> a Cascade.

    Its face model is stored with its weights, which mean nothing with another.
    """

    KIND = "3ddfa"
    SETTINGS = DdfaSettings
    settings: DdfaSettings

    def __init__(self, settings: DdfaSettings, face_model: FaceModel) -> None:
        super().__init__(settings)
        self.face_model = face_model = face_model.cut(settings.identities)
        self.parameter_mean, self.parameter_deviation = (
            self.add_weight((face_model.parameter_count,), start, trainable=False, name=name)
            for name, start in (("parameter_mean", "zeros"), ("parameter_deviation", "ones"))
        )
        self.coarse = CoarseStep() if settings.coarse_step else None
        self.maps = FeatureMaps(settings.map_width, finest=False) if settings.uses_maps else None
        points = face_model.anchors if settings.paf_from == "picture" else face_model.landmarks
        anchors = paf.Anchors(face_model, points, settings)
        self.stages = [
            Stage(f"stage{i + 1}", settings, face_model, anchors) for i in range(settings.stages)
        ]
        self.quality = Quality(self.stages[-1].features + settings.hidden_units, 68)

    def call(
        self,
        crops: tf.Tensor,
        training: bool = False,
        dtype: str = "float32",
        restart: Restart | None = None,
    ) -> Cascade:
        picture = standardize(crops)
        sources = [picture]
        if self.maps:
            sources = [tf.cast(x, tf.float32) for x in self.maps(tf.cast(picture, dtype))]
        mean, deviation = value(self.parameter_mean), value(self.parameter_deviation)
        # The mean face, frontal, and filling its frame.
        start = tf.concat([[1.0, 0.0, 0.0, 0.0, 0.0, 0.0], mean[6:]], 0)
        parameters, results = tf.tile(start[None], [tf.shape(crops)[0], 1]), []
        for i, stage in enumerate(self.stages):
            parameters = restart(i, parameters) if restart and i else parameters
            source, scored = sources[min(i, len(sources) - 1)], (parameters - mean) / deviation
            change, evidence = stage(picture, source, parameters, scored, dtype=dtype)
            parameters += change * (deviation * 0.5**i)
            results.append(parameters)
        # The published network has no such output, so there it must not steer the training.
        evidence = evidence if self.maps else tf.stop_gradient(evidence)
        return Cascade(tf.stack(results, 1), self.quality(evidence))

    def stored_arrays(self) -> dict[str, np.ndarray]:
        own = {_FACE_MODEL + name: array for name, array in self.face_model.to_arrays().items()}
        return super().stored_arrays() | own

    @classmethod
    def rebuilt(cls, settings: DdfaSettings, arrays: Mapping[str, np.ndarray]) -> Self:
        own = {name.removeprefix(_FACE_MODEL): array for name, array in arrays.items()}
        return cls(settings, FaceModel.from_arrays(own))
