"""What `track --save` writes, frame by frame: a table, and a video with the faces drawn."""

import contextlib
import csv
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from mnemoface.drawing import draw
from mnemoface.face import Face
from mnemoface.tracking import Frame

_TICK = Fraction(1, 90_000)
_FIRST_COLUMNS = ("frame", "time", "track_id", "score", "left", "top", "right", "bottom")

Writer = Callable[[Frame], None]


def _row(frame: Frame, face: Face) -> dict[str, Any]:
    first = (frame.index, round(frame.time, 6), face.track_id, round(face.score, 4))
    row = dict(zip(_FIRST_COLUMNS, (*first, *np.round(face.box, 3)), strict=True))
    if face.fit:
        row |= {name: round(getattr(face.fit.pose, name), 3) for name in ("yaw", "pitch", "roll")}
        row |= {name: round(weight, 4) for name, weight in face.fit.expression.items()}
    for i, (x, y) in enumerate(face.landmarks.astype(float).round(3).tolist()):
        row |= {f"x{i}": x, f"y{i}": y}
    return row


@contextlib.contextmanager
def table_writer(path: Path) -> Iterator[Writer]:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)

        def write(frame: Frame) -> None:
            for face in frame.faces:
                row = _row(frame, face)
                table.writerows([row.values()] if file.tell() else [row, row.values()])

        yield write
        if not file.tell():
            table.writerow(_FIRST_COLUMNS)


@contextlib.contextmanager
def overlay_writer(path: Path) -> Iterator[Writer]:
    """H.264 in MP4, with each frame at its own time."""
    with av.open(f"file:{path}", "w", "mp4", {"movflags": "faststart"}) as container:
        stream = container.add_stream("h264", options={"preset": "veryfast", "crf": "20"})
        codec = stream.codec_context
        codec.pix_fmt, codec.time_base = "yuv420p", _TICK
        last = None

        def write(frame: Frame) -> None:
            nonlocal last
            assert frame.image is not None
            pixels = draw(frame.image, frame.faces)
            height, width = (side + side % 2 for side in pixels.shape[:2])  # As 4:2:0 needs them.
            if last is None:
                codec.height, codec.width = height, width
            edges = [(0, height - pixels.shape[0]), (0, width - pixels.shape[1]), (0, 0)]
            picture = av.VideoFrame.from_ndarray(np.pad(pixels, edges, "edge"), "rgb24")
            last = max(round(frame.time / _TICK), 0 if last is None else last + 1)
            picture.pts, picture.time_base = last, _TICK
            container.mux(stream.encode(picture))

        yield write
        container.mux(stream.encode())
