"""Tracking's steadiness and lag on held-out 300-W faces, and its speed on two cores."""

import argparse
import itertools
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import dlib
import numpy as np

from benchmarks import clips, common
from benchmarks.common import Table
from mnemoface import Aligner, Face, defaults, read_image
from mnemoface.video import read_video
from mnemoface_core import metrics
from mnemoface_datasets.records import FaceLabel

_FRAMES = 30
_CLIP_FRAMES = 300


def _nearest(results: Iterable[Sequence[Face]], truth: np.ndarray) -> np.ndarray:
    """[frames, 68, 2], and NaN in a frame without a face."""
    points = np.full_like(truth, np.nan)
    for i, faces in enumerate(results):
        if faces:
            options = common.stacked(faces, "landmarks")
            points[i] = options[metrics.nme(options, truth[i]).argmin()]
    return points


def _errors(aligner: Aligner, labels: Sequence[FaceLabel], speed: float) -> np.ndarray:
    """Movement and NME in percent, for tracking and for aligning each frame alone."""
    rows = []
    for label in labels:
        frames = list(clips.panned(read_image(label.image), speed, _FRAMES))
        truth = label.points + np.outer(speed * np.arange(_FRAMES), (1, 0))[:, None]
        both = (frame.faces for frame in aligner.track(frames)), aligner.batch(frames)
        points = np.array([_nearest(results, truth) for results in both])
        movement = metrics.nme(truth[1:] + np.diff(points - truth, axis=1), truth[1:])
        rows.append([movement, metrics.nme(points, truth)[:, 1:]])
    return 100 * np.nanmean(rows, (0, 3))


def table(options: argparse.Namespace) -> Table:
    yield "Measure", "Tracked", "Each frame alone", "dlib"
    aligner, labels = Aligner(), common.faces_300w(options.data_dir, "validation")[::8]
    name = "Movement of a still face between frames, % of the eye distance"
    yield name, *(f"{value:.3f}" for value in _errors(aligner, labels, 0)[0]), ""
    for speed in (0.2, 8):
        figures = (f"{value:.2f}" for value in _errors(aligner, labels, speed)[1])
        yield f"NME in a pan of {speed} px a frame", *figures, ""

    predictor, hog = dlib.shape_predictor(options.dlib_model), dlib.get_frontal_face_detector()
    with tempfile.TemporaryDirectory() as folder:
        clips.write_720p(path := Path(folder, "clip.mp4"), common.portrait(), _CLIP_FRAMES)

        def with_dlib() -> object:
            frames = itertools.islice(read_video(path, defaults.FPS), _CLIP_FRAMES // 10)
            return [predictor(image, box) for _, image in frames for box in hog(image)]

        rival = (
            f"{1000 / common.milliseconds(with_dlib, count=_CLIP_FRAMES // 10, rounds=1)[0]:.0f}"
        )
        for mode in defaults.MODES:
            tracker = Aligner(mode)
            (time,) = common.milliseconds(
                lambda tracker=tracker: list(tracker.track(path)),  # type: ignore[misc]
                count=_CLIP_FRAMES,
                rounds=3,
            )
            name = f'Frames a second in "{mode}" mode: 720p H.264, one face, decoding included'
            yield name, f"{1000 / time:.0f}", "", rival if mode == "2d" else ""
