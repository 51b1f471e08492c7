"""Reads the frames of a video file, a folder, a camera or an iterable, upright and in RGB."""

import os
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import cv2
import numpy as np

from mnemoface_core.files import in_numeric_order, is_image
from mnemoface_core.images import ImageLike, read_image

Source = str | os.PathLike[str] | int | Iterable[ImageLike]
Timed = tuple[float, np.ndarray]

_SLACK_SECONDS = 0.25


class VideoError(ValueError):
    """A clip cannot be read, or breaks off. The message names it and the cause."""


def read_video(source: Source, fps: float) -> Iterator[Timed]:
    """Each frame's time in seconds, and its pixels. `fps` serves where the source has no times."""
    if not 0 < fps < np.inf:
        raise ValueError(f"fps must be above 0, not {fps!r}")
    if isinstance(source, int):
        return _from_camera(source)
    if isinstance(source, bytes) or (isinstance(source, np.ndarray) and source.shape[2:] == (3,)):
        raise TypeError("a clip is a path, a camera's index or a sequence of images, not one image")
    if not isinstance(source, str | os.PathLike):
        return _from_images(source, fps)
    path = Path(source)
    if not path.exists():
        raise VideoError(f"cannot read {path}: there is no such file or folder")
    return _ahead(_from_images(_frame_files(path), fps) if path.is_dir() else _from_file(path, fps))


def _from_images(images: Iterable[ImageLike], fps: float) -> Iterator[Timed]:
    return ((index / fps, read_image(image)) for index, image in enumerate(images))


def _frame_files(folder: Path) -> list[Path]:
    files = [path for path in folder.iterdir() if is_image(path) and not path.name.startswith(".")]
    if not files:
        raise VideoError(f"{folder} holds no images")
    return sorted(files, key=lambda path: in_numeric_order(path.name))


def _from_file(path: Path, fps: float) -> Iterator[Timed]:
    count = 0
    try:
        with av.open(f"file:{path}") as container:
            if (stream := container.streams.best("video")) is None:
                raise VideoError(f"cannot read {path}: it holds no video")
            assert isinstance(stream, av.VideoStream)
            period, seconds = 1 / float(stream.average_rate or fps), None
            for frame in _decoded(container, stream):
                later = 0.0 if seconds is None else seconds + period
                seconds = later if frame.time is None else frame.time
                # The rotation tag is counter-clockwise, as NumPy's turn is.
                pixels = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                yield seconds, np.ascontiguousarray(pixels)
                count += 1
    except (av.FFmpegError, EOFError) as error:
        cause = getattr(error, "strerror", error)
        what = f"{path} breaks off after {count} frames" if count else f"cannot read {path}"
        raise VideoError(f"{what}: {cause}") from error


def _decoded(
    container: av.container.InputContainer, stream: av.VideoStream
) -> Iterator[av.VideoFrame]:
    """The frames. A file that ends before its header says, as a cut one does, is an error."""
    packets, end = 0, 0.0
    for packet in container.demux():
        if packet.pts is not None and packet.time_base:
            end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is stream:
            packets += packet.size > 0
            try:
                yield from stream.decode(packet)
            except av.FFmpegError:
                yield from stream.decode()  # The whole frames that the decoder still holds.
                raise
    declared = (container.duration or 0) / av.time_base
    if container.format.name == "avi":  # Its duration is guessed anew from the size that is left.
        declared = float(stream.frames * (stream.time_base or 0))
    if end < declared - _SLACK_SECONDS and not 0 < stream.frames <= packets:
        raise EOFError(f"it ends at {end:.2f} s of {declared:.2f} s")


def _from_camera(index: int) -> Iterator[Timed]:
    camera, start = cv2.VideoCapture(index), time.monotonic()
    try:
        if not camera.isOpened():
            raise VideoError(f"cannot open camera {index}")
        while (frame := camera.read())[0]:
            yield time.monotonic() - start, cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB)
        raise VideoError(f"camera {index} gives no more frames")
    finally:
        camera.release()


def _ahead(frames: Iterator[Timed]) -> Iterator[Timed]:
    """Decodes the next frame while this one is being fitted."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, frames, None)
        while (frame := coming.result()) is not None:
            coming = reader.submit(next, frames, None)
            yield frame
