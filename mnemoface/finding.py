"""Finds faces: a detector proposes boxes, and the landmark networks confirm them."""

import dataclasses
from collections.abc import Callable

import numpy as np

from mnemoface import defaults, selection
from mnemoface.detector import SHIPPED_WEIGHTS
from mnemoface.detector.finder import MIN_FACE, Finder
from mnemoface.detector.network import DetectorNetwork
from mnemoface.given_boxes import Boxes, checked_boxes
from mnemoface.loading import Folder, OnFirstUse
from mnemoface.methods import Methods, Results
from mnemoface_core import boxes as box_math
from mnemoface_core import flow
from mnemoface_core.model_files import StoredModel
from mnemoface_core.pictures import all_in

Detector = Callable[[np.ndarray], Boxes] | Folder | None


class Search:
    """`Aligner`'s settings of these names, and the two halves of the search that they govern.

    Networks of a user's own may never have seen what is no face. With them, a `judge` confirms the
    finds of the shipped detector first.
    """

    def __init__(
        self,
        detector: Detector,
        min_score: float,
        min_face: float,
        max_faces: int | None,
        judge: Methods | None,
    ) -> None:
        self._judge = judge
        if not 0 <= min_score <= 1:
            raise ValueError(f"min_score must be from 0 to 1, not {min_score!r}")
        if not min_face >= MIN_FACE:
            raise ValueError(f"min_face must be {MIN_FACE} px or more, not {min_face!r}")
        if max_faces is not None and not (max_faces >= 1 and max_faces == int(max_faces)):
            raise ValueError(f"max_faces must be a whole number from 1, not {max_faces!r}")
        self.min_score, self._min_face = min_score, min_face
        self.max_faces = None if max_faces is None else int(max_faces)
        self._detector: Callable[[np.ndarray], Boxes] | OnFirstUse[Finder]
        if callable(detector):
            self._detector = detector
        else:
            self._detector = OnFirstUse(Finder, DetectorNetwork, detector or SHIPPED_WEIGHTS)
            if detector:
                self._detector.settings()

    def network(self) -> StoredModel:
        if callable(self._detector):
            raise ValueError("a detector that is a Python function cannot be exported")
        return self._detector.network()

    def propose(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Candidate boxes, and their scores if the detector has any."""
        if callable(self._detector):
            return checked_boxes(self._detector(image)), None
        boxes, scores = self._detector.get().find(
            image, self._min_face, selection.CANDIDATE_SCORE, defaults.MOST_FACES
        )
        large = box_math.sides(boxes).max(-1) >= self._min_face
        boxes, scores = boxes[large], scores[large]
        if (judge := self._judge) is None:
            return boxes, scores

        def judged() -> np.ndarray:
            return self.confirm(boxes, scores, judge.fit(all_in(image, boxes), boxes))[0]

        return flow.when(boxes.shape[0] > 0, judged, boxes), None

    def confirm(
        self, boxes: np.ndarray, detection: np.ndarray | None, results: Results
    ) -> tuple[np.ndarray, Results]:
        """The candidates that are faces, largest first, with joint scores."""
        if detection is not None:
            scores = selection.joint_score(detection, results.scores, results.confidences)
            results = dataclasses.replace(results, scores=scores.astype(np.float32))
            if results.landmarks.shape[1] == 68:
                boxes = selection.corrected(boxes, results.landmarks)
        rows = selection.select(boxes, results.scores, results.landmarks, self.min_score)
        return boxes[rows[: self.max_faces]], results[rows[: self.max_faces]]
