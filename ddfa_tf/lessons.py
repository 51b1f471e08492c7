"""The faces that 3DDFA learns from: fitted, profiled, and laid out in banks."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ddfa_tf import labels
from ddfa_tf.settings import DdfaSettings
from mnemoface_core import frames, resampling
from mnemoface_core.flags import require, setting
from mnemoface_core.morphable import geometry, rotations
from mnemoface_core.morphable.basel import load_basel
from mnemoface_core.morphable.face_model import SHIPPED_FACE_MODEL, FaceModel
from mnemoface_core.morphable.profiling import profile
from mnemoface_core.schemes import COVERED, SEEN
from mnemoface_datasets.catalog import Catalog, Example, column, parse_shares
from mnemoface_datasets.face_banks import FaceBank, make_bank
from mnemoface_datasets.face_feed import SourceSettings, canvas_for

_YAW_STEP = 5
_LEAST_TURN = 20
_WELL_LABELLED = 60
_TURNED = 50
_FACING_AWAY = -0.25
_HELD_OUT_EVERY, _MOST_HELD_OUT = 12, 512


@dataclasses.dataclass(frozen=True)
class LessonSettings:
    face_model: str = setting(
        "", "A face model's file, or a folder of Basel's .mat files. By default, the shipped one."
    )
    profiled_faces: int = setting(0, "Well labelled faces to turn to a larger yaw.")
    profiled_share: float = setting(0.2, "Their share of a batch.")
    turned_share: float = setting(
        0.0,
        f"A further share of a batch for faces turned beyond {_TURNED} degrees, up to their share "
        "of the data.",
    )
    regeneration: bool = setting(
        False, "Start later stages from the errors on held-out faces, taken at each refresh."
    )

    def __post_init__(self) -> None:
        require(0 < self.profiled_share < 1, self, "profiled_share", "between 0 and 1")
        require(0 <= self.turned_share < 1, self, "turned_share", "from 0 to below 1")


class Lessons:
    """Attributes:
    banks, shares: The training faces, and their shares of a batch.
    held_out: For regeneration, training faces that are in no bank.
    validation: Each data set's validation faces, with their `parameters`.
    """

    def __init__(
        self,
        model: DdfaSettings,
        sources: SourceSettings,
        settings: LessonSettings,
        catalog: Catalog,
        seed: int,
    ) -> None:
        path = Path(settings.face_model or SHIPPED_FACE_MODEL)
        face_model = load_basel(path) if path.is_dir() else FaceModel.load(path)
        self.face_model = face_model.cut(model.identities)
        self._canvas = canvas_for(model.view)
        self._normals = self.face_model.normals(self.face_model.landmarks)
        self.named_shares = parse_shares(sources.datasets)
        self.validation, self.held_out, sets = {}, [], []
        for name in self.named_shares:
            faces, self.validation[name] = (
                self._fitted(catalog, name, split) for split in ("train", "validation")
            )
            if settings.regeneration:
                held = slice(1, _HELD_OUT_EVERY * _MOST_HELD_OUT, _HELD_OUT_EVERY)
                self.held_out += faces[held]
                del faces[held]
            sets.append(faces)
        self.shares = list(self.named_shares.values())
        everyone = [face for faces in sets for face in faces]

        def add(faces: list[Example], share: float) -> None:
            sets.append(faces)
            self.shares = [*(other * (1 - share) for other in self.shares), share]

        turns = np.abs(rotations.turn_from_viewer(column(everyone, "parameters")[:, :4]))
        turned = [everyone[row] for row in np.flatnonzero(turns > _TURNED)]
        # A few turned faces would be learned by heart.
        if share := min(settings.turned_share, len(turned) / len(everyone)):
            add(turned, share)
        if settings.profiled_faces:
            add(self._profiled(everyone, settings, seed), settings.profiled_share)
        self.banks = [self._bank(faces) for faces in sets]
        self.scenes = sources.scenes(catalog)

    def frames_of(self, parameters: np.ndarray) -> np.ndarray:
        outline = self.face_model.project_outline(parameters)
        return frames.from_shapes(outline, self.face_model.mean_shape)

    def _fitted(self, catalog: Catalog, name: str, split: str) -> list[Example]:
        faces = labels.marked_faces(catalog, name, split)
        if not faces:
            raise ValueError(f"{name} has no {split} face with enough points for a 3D fit")
        fits = labels.fitted_parameters(faces, self.face_model, catalog.cache("fitted_labels"))
        return [face | {"parameters": fit} for face, fit in zip(faces, fits, strict=True)]

    def _profiled(
        self, faces: Sequence[Example], settings: LessonSettings, seed: int
    ) -> list[Example]:
        parameters = column(faces, "parameters")
        yaws = rotations.to_euler(rotations.unit_matrix(parameters[:, :4]))[:, 0]
        well_labelled = np.count_nonzero(column(faces, "visibility")[:, :68], 1) >= _WELL_LABELLED
        rows = np.flatnonzero(well_labelled & (np.abs(yaws) <= 90 - _LEAST_TURN))
        if not rows.size:
            raise ValueError(
                f"profiling needs faces with {_WELL_LABELLED} of the 68 points labelled"
            )
        random, profiled = np.random.default_rng(seed), []
        rows = np.resize(random.permutation(rows), settings.profiled_faces)
        for row, frame in zip(rows.tolist(), self.frames_of(parameters[rows]), strict=True):
            part = resampling.excerpt(faces[row]["image"], frame, self._canvas)
            fit = geometry.moved(parameters[row], part.shift, np.array([part.scale.mean(), 0]))
            turns = np.arange(abs(yaws[row]) + _LEAST_TURN, 90.01, _YAW_STEP)
            yaw = np.copysign(random.choice(turns), yaws[row])
            image, fit = profile(part.image, fit.astype(np.float32), self.face_model, yaw)
            profiled.append(faces[row] | {"image": image, "parameters": fit})
        return profiled

    def _bank(self, faces: Sequence[Example]) -> FaceBank:
        parameters = column(faces, "parameters")
        placed = self.frames_of(parameters)
        parameters = geometry.in_frames(parameters, placed)
        hidden = (geometry.facing(parameters, self._normals) < _FACING_AWAY) & (np.arange(68) > 16)
        hidden |= column(faces, "visibility")[:, :68] == COVERED
        shapes = self.face_model.project_outline(parameters)
        visibility = np.where(hidden, COVERED, SEEN).astype(np.int32)
        images = [face["image"] for face in faces]
        return make_bank(images, placed, shapes, visibility, self._canvas, parameters)
