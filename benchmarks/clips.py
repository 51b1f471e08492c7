"""Makes clips from a still picture."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np


def panned(image: np.ndarray, speed: float, count: int, noise: float = 4.0) -> Iterator[np.ndarray]:
    """Frames that move right by `speed` px each, with sensor noise of this deviation."""
    random, size = np.random.default_rng(0), (image.shape[1] + round(speed * count), len(image))
    for index in range(count):
        frame = cv2.warpAffine(image, np.array([[1.0, 0, speed * index], [0, 1, 0]]), size)
        yield (frame + random.normal(0, noise, frame.shape)).round().clip(0, 255).astype(np.uint8)


def write_720p(path: Path, image: np.ndarray, count: int) -> None:
    """H.264 at 30 frames a second, in which the picture sways across the frame."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", rate=30, options={"preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 1280, 720, "yuv420p"
        for index in range(count):
            matrix = cv2.getRotationMatrix2D((0, 0), 5 * np.sin(index / 20), 720 / len(image))
            matrix[0, 2] = 330 + 150 * np.sin(index / 30)
            frame = np.asarray(cv2.warpAffine(image, matrix, (1280, 720)), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
