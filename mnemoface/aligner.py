"""The one object that users call."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import mnemoface_ops
from mnemoface import defaults, process
from mnemoface.face import Face
from mnemoface.finding import Detector, Search
from mnemoface.given_boxes import Boxes, checked_boxes
from mnemoface.grouping import in_groups
from mnemoface.loading import Folder
from mnemoface.methods import Methods
from mnemoface.tracking import Frame, Tracker
from mnemoface.video import Source, read_video
from mnemoface_core import flow
from mnemoface_core.images import ImageLike, read_image


class Aligner:
    """Finds faces and fits them. It keeps no state, and threads may share one.

    Args:
        mode: "2d" for MDM's landmarks, "3d" for 3DDFA's fit, or "both".
        model_2d: A folder that `mdm_tf.train` wrote. By default, the shipped weights.
        model_3d: A folder that `ddfa_tf.train` wrote. By default, the shipped weights.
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
        model_3d: Folder | None = None,
        detector: Detector = None,
        min_score: float = defaults.MIN_SCORE,
        min_face: float = defaults.MIN_FACE,
        max_faces: int | None = None,
    ) -> None:
        self.mode = mode
        judged = detector is None and (model_2d, model_3d) != (None, None)
        judge = Methods("2d", None, None) if judged else None
        self._search = Search(detector, min_score, min_face, max_faces, judge)
        self._methods = Methods(mode, model_2d, model_3d)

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

    def track(
        self, source: Source, *, fps: float = defaults.FPS, keep_images: bool = False
    ) -> Iterator[Frame]:
        """Follows the faces through a clip, and yields each frame's as soon as it is read.

        Args:
            source: A video file, a folder of frames, a camera's index, or an iterable of images.
            fps: Gives times to the frames of a folder or an iterable.
            keep_images: Whether each frame holds its `image`.
        """
        process.refuse_if_forked()
        tracker = Tracker(self._methods, self._search)
        return (
            Frame(index, time, tracker.update(image), image if keep_images else None)
            for index, (time, image) in enumerate(read_video(source, fps))
        )

    def export(self, folder: Folder, format: str = "savedmodel", custom_ops: bool = False) -> Path:
        """Writes a model that runs without this package. Returns the folder that holds it.

        Args:
            format: "savedmodel" is this aligner whole, as the next version in `folder`. "onnx" and
                "litert" give a file for each network, in a new or empty `folder`.
            custom_ops: Keeps the compiled ops in a SavedModel, which then needs their library.
        """
        from mnemoface import exporting

        process.refuse_if_forked()
        return exporting.export(self._search, self._methods, Path(folder), format, custom_ops)

    def _align(self, jobs: list[tuple[np.ndarray, np.ndarray | None]]) -> list[list[Face]]:
        found = [
            self._search.propose(image) if boxes is None else (boxes, None) for image, boxes in jobs
        ]
        owners = [job[0] for job, (boxes, _) in zip(jobs, found, strict=True) for _ in boxes]
        if not owners:
            return [[] for _ in jobs]
        boxes = flow.joined([boxes for boxes, _ in found])
        results, counts = self._methods.fit(owners, boxes), [len(boxes) for boxes, _ in found]
        if any(given is None for _, given in jobs):
            parts, ends = [], itertools.accumulate(counts)
            for (_, given), (own, detection), end in zip(jobs, found, ends, strict=True):
                fitted = results[end - len(own) : end]
                confirmed = given is not None
                parts.append(
                    (own, fitted) if confirmed else self._search.confirm(own, detection, fitted)
                )
            boxes, results = (flow.joined(list(column)) for column in zip(*parts, strict=True))
            counts = [len(own) for own, _ in parts]
        faces = iter(self._methods.faces(results, boxes))
        return [list(itertools.islice(faces, count)) for count in counts]
