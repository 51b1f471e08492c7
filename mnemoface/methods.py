"""Runs the landmark networks of a mode, and makes faces of what they give."""

import dataclasses
from collections.abc import Callable

import numpy as np

import ddfa_tf
import mdm_tf
from ddfa_tf import fitter as ddfa_fitter
from ddfa_tf.model import Ddfa
from mdm_tf import fitter as mdm_fitter
from mdm_tf.model import Mdm
from mnemoface import defaults
from mnemoface.face import Face
from mnemoface.fit import fits_of
from mnemoface.loading import Folder, OnFirstUse
from mnemoface_core import flow
from mnemoface_core.crop_fitter import CropFitter, Fits
from mnemoface_core.model_files import StoredModel
from mnemoface_core.morphable import rotations
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.pictures import Images, pictures_of

# Between these yaws, in degrees, the outline passes from MDM to the 3D fit.
_HANDOVER = (40, 50)
_LOST = 0.5


@dataclasses.dataclass(frozen=True)
class Results:
    """One row for each face."""

    scores: np.ndarray
    landmarks: np.ndarray
    confidences: np.ndarray
    parameters: np.ndarray  # Of the 3D fit. It has no columns in "2d" mode.
    placed: np.ndarray  # [faces, networks, 2]: the frames that the networks looked through.

    def __getitem__(self, rows: slice | np.ndarray) -> "Results":
        return flow.taken(self, rows)


class Methods:
    def __init__(self, mode: str, model_2d: Folder | None, model_3d: Folder | None) -> None:
        if mode not in defaults.MODES:
            raise ValueError(f"mode must be one of {defaults.MODES}, not {mode!r}")
        for name, folder, unused_in in (("model_2d", model_2d, "3d"), ("model_3d", model_3d, "2d")):
            if folder is not None and mode == unused_in:
                raise ValueError(f"{name} is not used in mode {mode!r}; choose another mode")
        self._mdm = self._ddfa = None
        if mode != "3d":
            folder = mdm_tf.SHIPPED_WEIGHTS if model_2d is None else model_2d
            self._mdm = OnFirstUse(mdm_fitter.Fitter, Mdm, folder)
            if (points := self._mdm.settings().get("points")) != 68 and mode == "both":
                raise ValueError(f"mode 'both' needs a model of 68 points; {folder} has {points}")
        if mode != "2d":
            folder = ddfa_tf.SHIPPED_WEIGHTS if model_3d is None else model_3d
            self._ddfa = OnFirstUse(ddfa_fitter.Fitter, Ddfa, folder)
            self._ddfa.settings()

    def fit(self, images: Images, boxes: np.ndarray) -> Results:
        """Fits the face in `boxes[i]` of `images[i]`, for each i."""
        pictures = pictures_of(images)
        return self._run(lambda fitter, _: fitter.fit(pictures, boxes))

    def follow(self, images: Images, placed: np.ndarray) -> Results:
        """Fits faces in [faces, networks, 2] frames that are nearly their own."""
        pictures = pictures_of(images)
        return self._run(lambda fitter, column: fitter.follow(pictures, placed[:, column]))

    def frames_of(self, landmarks: np.ndarray) -> np.ndarray:
        network = self._mdm or self._ddfa
        assert network is not None
        return network.get().frames_of(landmarks)

    def networks(self) -> list[StoredModel]:
        return [part.network() for part in (self._mdm, self._ddfa) if part]

    @property
    def face_model(self) -> FaceModel | None:
        return self._ddfa.get().face_model if self._ddfa else None

    @property
    def expressions(self) -> int:
        """How many of the parameters, the last, are expressions."""
        return len(self.face_model.expressions) if self.face_model else 0

    def with_own_landmarks(self, results: Results) -> Results:
        """Results whose parameters were changed: in "3d" mode the landmarks follow them."""
        if self._mdm or not self.face_model:
            return results
        outline = self.face_model.project_outline(results.parameters)
        return dataclasses.replace(results, landmarks=outline)

    def faces(self, results: Results, boxes: np.ndarray) -> list[Face]:
        # Copies, so that keeping one face does not keep its whole batch.
        landmarks = map(np.copy, results.landmarks.astype(np.float32))
        columns = map(tuple, boxes.tolist()), results.scores.tolist(), landmarks
        model = self.face_model
        fits = fits_of(model, results.parameters) if model else [None] * len(boxes)
        return list(map(Face, *columns, map(np.copy, results.confidences), fits))

    def _run(self, fit: Callable[[CropFitter, int], Fits]) -> Results:
        flat = fit(self._mdm.get(), 0) if self._mdm else None
        solid = fit(self._ddfa.get(), -1) if self._ddfa else None
        placed = np.stack([fits.placed for fits in (flat, solid) if fits], 1)
        own = _joined(flat, solid) if flat and solid else flat or solid
        assert own is not None
        parameters = solid.steps[:, -1] if solid else own.confidences[:, :0]
        return Results(own.scores, own.landmarks, own.confidences, parameters, placed)


def _joined(flat: Fits, solid: Fits) -> Fits:
    """MDM's fit, with the 3D fit's outline on a turned face, and all of it where MDM is lost."""
    yaws, (first, last) = np.abs(rotations.turn_from_viewer(solid.steps[:, -1, :4])), _HANDOVER
    turned = ((yaws - first) / (last - first)).clip(0, 1)
    lost = (flat.scores < _LOST) & (solid.scores > flat.scores)
    shares = np.maximum(turned[:, None] * (np.arange(68) < 17), lost[:, None]).astype(np.float32)
    return Fits(
        flat.steps,
        flat.landmarks + shares[..., None] * (solid.landmarks - flat.landmarks),
        np.where(lost, (flat.scores + solid.scores) / 2, flat.scores),
        flat.confidences + shares * (solid.confidences - flat.confidences),
        flat.placed,
    )
