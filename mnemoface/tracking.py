"""Follows faces from frame to frame."""

import dataclasses
import itertools
from typing import Any

import numpy as np

from mnemoface import motion, selection, smoothing
from mnemoface.face import Face
from mnemoface.finding import Search
from mnemoface.methods import Methods, Results
from mnemoface_core import boxes as box_math
from mnemoface_core import frames

_SEARCH_EVERY = 5  # Frames from one search for new faces to the next, while any face is followed.
_REMEMBERED_FRAMES = 4  # For so long, a face that is found where one was lost gets its ID.
_SAME_PLACE = 0.4
_LIKELY = 0.5  # While a face is followed, doubtful finds are not fitted again at every search.


@dataclasses.dataclass(frozen=True, eq=False)
class Frame:
    """A frame's faces, largest first. `time` is in seconds."""

    index: int
    time: float
    faces: list[Face]
    image: np.ndarray | None = dataclasses.field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        faces = [face.to_dict() for face in self.faces]
        return {"frame": self.index, "time": round(self.time, 6), "faces": faces}


@dataclasses.dataclass(eq=False)
class _Track:
    number: int
    results: Results  # Of this one face.
    frame: np.ndarray
    corners: np.ndarray  # [2, 2]: the box, from the frame's centre and in its size.
    # The networks' frames in the face's own, as when it was found. Keeping them keeps its points.
    framing: np.ndarray
    snapshot: np.ndarray
    missing: int = 0

    @property
    def box(self) -> np.ndarray:
        return frames.to_picture(_upright(self.frame), self.corners).ravel()


def _upright(frame: np.ndarray) -> np.ndarray:
    return np.array([frame[0], abs(frame[1])])


class Tracker:
    """The state of one clip."""

    def __init__(self, methods: Methods, search: Search) -> None:
        self._methods, self._search = methods, search
        self._tracks: list[_Track] = []
        self._lost: list[_Track] = []
        self._numbers = itertools.count(1)
        self._unsearched = 0

    def update(self, image: np.ndarray) -> list[Face]:
        """The faces in the next frame."""
        if self._tracks:
            self._follow(image)
        self._unsearched += 1
        if self._lost or not self._tracks or self._unsearched >= _SEARCH_EVERY:
            self._find_new(image)
            self._unsearched = 0
        for track in self._lost:
            track.missing += 1
        self._lost = [track for track in self._lost if track.missing <= _REMEMBERED_FRAMES]
        faces = [
            dataclasses.replace(face, track_id=track.number)
            for track in self._tracks
            for face in self._methods.faces(track.results, track.box[None])
        ]
        return sorted(faces, key=lambda face: -box_math.area(np.array(face.box)))

    def _follow(self, image: np.ndarray) -> None:
        tracks, self._tracks = self._tracks, []
        expected = [
            smoothing.carried(track.results, motion.motion(track.snapshot, image, track.frame))
            for track in tracks
        ]
        starts = np.concatenate([results.landmarks for results in expected])
        framings = np.array([track.framing for track in tracks])
        placed = frames.compose(self._methods.frames_of(starts)[:, None], framings)
        measured = self._methods.follow([image] * len(tracks), placed)
        held = measured.scores >= self._search.min_score
        # Where two have come onto one face, it belongs to the one that moved less to get there.
        order = np.argsort(np.abs(measured.landmarks - starts).mean((1, 2)))
        order = order[held[order]]
        held[order] = selection.distinct(measured.landmarks[order])
        for i, track in enumerate(tracks):
            if held[i]:
                size, count = abs(track.frame[1]), self._methods.expressions
                results = smoothing.smoothed(expected[i], measured[i : i + 1], size, count)
                track.results = self._methods.with_own_landmarks(results)
                track.frame = self._methods.frames_of(track.results.landmarks[0])
                track.snapshot = motion.snapshot(image, track.frame)
            (self._tracks if held[i] else self._lost).append(track)

    def _find_new(self, image: np.ndarray) -> None:
        room = (
            None if self._search.max_faces is None else self._search.max_faces - len(self._tracks)
        )
        if room == 0:
            return
        boxes, detection = self._search.propose(image)
        unknown = (box_math.overlap(boxes, _boxes_of(self._tracks)) < _SAME_PLACE).all(1)
        if self._tracks and detection is not None:
            unknown &= detection >= _LIKELY
        if not unknown.any():
            return
        boxes, detection = boxes[unknown], None if detection is None else detection[unknown]
        results = self._methods.fit([image] * len(boxes), boxes)
        boxes, results = self._search.confirm(boxes, detection, results)
        known = [track.results.landmarks for track in self._tracks]
        new = selection.distinct(np.concatenate([*known, results.landmarks]))[len(known) :]
        for row in np.flatnonzero(new)[:room]:
            frame = self._methods.frames_of(results.landmarks[row])
            corners = frames.to_face(_upright(frame), boxes[row].reshape(2, 2))
            number, snapshot = self._number_for(boxes[row]), motion.snapshot(image, frame)
            framing = frames.compose(frames.inverse(frame), results.placed[row])
            own = results[row : row + 1]
            self._tracks.append(_Track(number, own, frame, corners, framing, snapshot))

    def _number_for(self, box: np.ndarray) -> int:
        overlaps = box_math.overlap(box[None], _boxes_of(self._lost))[0]
        if (overlaps >= _SAME_PLACE).any():
            return self._lost.pop(overlaps.argmax()).number
        return next(self._numbers)


def _boxes_of(tracks: list[_Track]) -> np.ndarray:
    return np.reshape([track.box for track in tracks], (-1, 4))
