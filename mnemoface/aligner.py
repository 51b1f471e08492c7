"""The one object that users call."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

import mdm_tf
import mnemoface_ops
from mdm_tf.fitter import Fitter
from mdm_tf.model import Mdm
from mnemoface import defaults, detector, process, selection
from mnemoface.detector.finder import MIN_FACE, Finder
from mnemoface.detector.network import DetectorNetwork
from mnemoface.face import Face
from mnemoface.given_boxes import checked_boxes
from mnemoface.grouping import in_groups
from mnemoface_core import boxes as box_math
from mnemoface_core import model_files
from mnemoface_core.images import ImageLike, read_image

Boxes = Sequence[Sequence[float]] | np.ndarray
Folder = str | os.PathLike[str]
T = TypeVar("T")

_SHIPPED_DETECTOR = detector.SHIPPED_WEIGHTS


class _OnFirstUse(Generic[T]):
    """Builds a network when it is first needed. A copy that is unpickled builds its own."""

    def __init__(self, runner: Callable[[Any], T], network: Any, folder: Folder) -> None:
        self._recipe = runner, network, Path(folder).absolute()
        self._lock = threading.Lock()
        self._built: T | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._recipe

    def check(self) -> None:
        """Raises now if the folder holds no such model. This does not start TensorFlow."""
        _, network, folder = self._recipe
        model_files.read(folder / model_files.MODEL_FILE, network.KIND)

    def get(self) -> T:
        with self._lock:
            if self._built is None:
                runner, network, folder = self._recipe
                with process.as_guest():
                    self._built = runner(network.from_folder(folder))
            return self._built


class Aligner:
    """Finds faces and fits their landmarks. It keeps no state, and threads may share one.

    Args:
        mode: "2d", for MDM's landmarks.
        model_2d: A folder that `mdm_tf.train` wrote. By default, the shipped weights.
        detector: A function from an RGB uint8 array to boxes, or a folder that
            `mnemoface.detector.train` wrote. By default, the shipped detector.
        min_score: Faces that are found with a lower score are left out.
        min_face: The width, in px, of the smallest faces to look for: 20 or more. Larger is faster.
        max_faces: Keep at most this many of the faces that are found, the largest.
    """

    def __init__(
        self,
        mode: str = "2d",
        *,
        model_2d: Folder | None = None,
        detector: Callable[[np.ndarray], Boxes] | Folder | None = None,
        min_score: float = defaults.MIN_SCORE,
        min_face: float = defaults.MIN_FACE,
        max_faces: int | None = None,
    ) -> None:
        if mode not in defaults.MODES:
            raise ValueError(f"mode must be one of {defaults.MODES}, not {mode!r}")
        if not 0 <= min_score <= 1:
            raise ValueError(f"min_score must be from 0 to 1, not {min_score!r}")
        if not min_face >= MIN_FACE:
            raise ValueError(f"min_face must be {MIN_FACE} px or more, not {min_face!r}")
        if max_faces is not None and not (max_faces >= 1 and max_faces == int(max_faces)):
            raise ValueError(f"max_faces must be a whole number from 1, not {max_faces!r}")
        self.mode = mode
        self._min_score, self._min_face = min_score, min_face
        self._max_faces = None if max_faces is None else int(max_faces)
        self._fitter = _OnFirstUse(
            Fitter, Mdm, mdm_tf.SHIPPED_WEIGHTS if model_2d is None else model_2d
        )
        self._fitter.check()
        self._detector: Callable[[np.ndarray], Boxes] | _OnFirstUse[Finder]
        if callable(detector):
            self._detector = detector
        else:
            self._detector = _OnFirstUse(Finder, DetectorNetwork, detector or _SHIPPED_DETECTOR)
            if detector:
                self._detector.check()

    @property
    def uses_custom_ops(self) -> bool:
        """False where the compiled op library did not load, and stock ops do its work."""
        return mnemoface_ops.uses_custom_ops()

    def __call__(self, image: ImageLike, boxes: Boxes | None = None) -> list[Face]:
        """The faces in an image, largest first; or, with `boxes`, one face for each, in order.

        An image is a path, encoded bytes, an open file, a Pillow image or an RGB array.
        """
        return self.batch([image], [boxes])[0]

    def batch(
        self, images: Iterable[ImageLike], boxes: Iterable[Boxes | None] | None = None
    ) -> list[list[Face]]:
        """The results of calling the aligner on each image, faster. `boxes` has one list each."""
        process.refuse_if_forked()
        if isinstance(images, str | bytes | os.PathLike):
            raise TypeError("batch takes a list of images; for one image, call the aligner itself")
        if isinstance(images, np.ndarray) and images.ndim < 4 and images.dtype != object:
            raise TypeError(f"batch takes a list of images, not one array of shape {images.shape}")
        if boxes is None:
            jobs: Iterable[Any] = ((read_image(image), None) for image in images)
        else:
            images, given = list(images), [b if b is None else checked_boxes(b) for b in boxes]
            if len(given) != len(images):
                raise ValueError(
                    f"{len(images)} images need as many lists of boxes, not {len(given)}"
                )
            jobs = zip(map(read_image, images), given, strict=True)
        groups = in_groups(jobs, lambda job: job[0].nbytes)
        return [faces for group in groups for faces in self._align(group)]

    def _align(self, jobs: list[tuple[np.ndarray, np.ndarray | None]]) -> list[list[Face]]:
        found = [self._detect(image) if boxes is None else (boxes, None) for image, boxes in jobs]
        owners = [job[0] for job, (boxes, _) in zip(jobs, found, strict=True) for _ in boxes]
        if not owners:
            return [[] for _ in jobs]
        fits = self._fitter.get().fit(owners, np.concatenate([boxes for boxes, _ in found]))
        landmarks, results, end = fits.landmarks.astype(np.float32), [], 0
        for (_, given), (boxes, detection) in zip(jobs, found, strict=True):
            own = slice(end, end := end + len(boxes))
            scores = fits.scores[own]
            if detection is not None:
                scores = selection.joint_score(detection, scores)
            # Copies, so that keeping one face does not keep its whole batch.
            faces = [
                Face(tuple(box), score, landmarks[i].copy(), fits.confidences[i].copy())
                for i, (box, score) in enumerate(
                    zip(boxes.tolist(), scores.tolist(), strict=True), own.start
                )
            ]
            if given is None:
                faces = selection.select(faces, self._min_score, self._max_faces)
            results.append(faces)
        return results

    def _detect(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Candidate boxes, and their scores if the detector has any."""
        if callable(self._detector):
            return checked_boxes(self._detector(image)), None
        boxes, scores = self._detector.get().find(image, self._min_face, selection.CANDIDATE_SCORE)
        large = box_math.sides(boxes).max(-1) >= self._min_face
        return boxes[large], scores[large]
