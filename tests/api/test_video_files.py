"""Clips as files, folders and cameras, through the API and `mnemoface track`."""

import csv
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from helpers import error, resized
from mnemoface import VideoError
from small_data import save


@pytest.fixture(scope="module")
def head(portrait):
    return resized(portrait[60:400, 100:420], 0.6)


def write_clip(path, frames, milliseconds=None, rotation=0):
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("h264", options={"crf": "12"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts = milliseconds[index] if milliseconds else 40 * index
            frame.time_base = Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def read_clip(path):
    with av.open(str(path)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode()]


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_variable_rate_and_stretches_without_a_face(command, head, tmp_path):
    times, shown = [0, 30, 100, 110, 700, 740], [1, 1, 0, 0, 1, 1]
    write_clip(tmp_path / "a.mp4", [head * np.uint8(n) for n in shown], times)
    outcome = command("track", "a.mp4", "--mode=both", "--save=csv,overlay")
    seconds = pytest.approx(np.divide(times, 1000))
    assert (outcome.status, [line["time"] for line in outcome.lines]) == (0, seconds)
    assert [len(line["faces"]) for line in outcome.lines] == shown
    assert [time for time, _ in read_clip(tmp_path / "out/a.overlay.mp4")] == seconds
    rows, (last,) = rows_of(tmp_path / "out/a.csv"), outcome.lines[-1]["faces"]
    assert [row["frame"] for row in rows] == ["0", "1", "4", "5"]
    found = [float(rows[-1][name]) for name in ("time", "track_id", "y67", "yaw", "jawOpen")]
    fit = last["fit"]
    assert found == [
        0.74,
        1,
        last["landmarks"][67][1],
        fit["pose"]["yaw"],
        fit["expression"]["jawOpen"],
    ]


@pytest.mark.parametrize("rotation", [90, -90, 180])
def test_a_rotation_tag(command, aligner, head, tmp_path, rotation):
    write_clip(tmp_path / "a.mp4", [np.rot90(head, -rotation // 90)] * 2, rotation=rotation)
    outcome = command("track", "a.mp4", "--save=overlay")
    assert error(outcome.lines[0]["faces"][0]["landmarks"], aligner(head)[0].landmarks) < 0.02
    _, overlay = read_clip(tmp_path / "out/a.overlay.mp4")[0]
    assert np.median(np.abs(overlay.astype(int) - head)) < 6


def test_a_folder_is_read_in_numeric_order(command, head, tmp_path):
    for number in range(1, 13):
        save(tmp_path / f"frames/{number}.png", np.roll(head, number, 1)[:201, :191])
    outcome = command("track", "frames", "--fps=10", "--save=overlay")
    assert np.diff([np.mean(line["faces"][0]["landmarks"]) for line in outcome.lines]).min() > 0
    assert outcome.lines[-1]["time"] == 1.1
    assert len(read_clip(tmp_path / "out/frames.overlay.mp4")) == 12


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_clip_that_breaks_off_keeps_its_frames(command, aligner, head, tmp_path, suffix):
    noise = np.random.default_rng(0).integers(0, 12, (40, *head.shape), np.uint8)
    write_clip(path := tmp_path / f"a{suffix}", list(head // 8 * 7 + noise))
    assert len(list(aligner.track(path))) == 40
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    outcome = command("track", path, "--save=csv,overlay")
    assert outcome.status == 1
    assert f"breaks off after {len(outcome.lines)} frames" in outcome.messages
    assert len(rows_of(tmp_path / "out/a.csv")) == len(outcome.lines) >= 12
    assert len(read_clip(tmp_path / "out/a.overlay.mp4")) == len(outcome.lines)
    with pytest.raises(VideoError, match=path.name):
        list(aligner.track(path))


@pytest.mark.parametrize("name", ["missing.mp4", "empty.mp4", "folder"])
def test_what_is_no_clip_is_named_and_leaves_no_file(command, tmp_path, name):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "folder").mkdir()
    outcome = command("track", name, "--save=csv")
    assert (outcome.status, outcome.lines) == (2, [])
    assert name in outcome.messages
    assert not (tmp_path / "out").exists()


def test_a_camera_until_ctrl_c(command, head, tmp_path, monkeypatch):
    log = []

    class Camera:
        def __init__(self, index):
            log.append(index)

        def isOpened(self):
            return True

        def read(self):
            log.append("read")
            if len(log) > 4:
                raise KeyboardInterrupt
            return True, head[..., ::-1].copy()

        def release(self):
            log.append("released")

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    outcome = command("track", "2", "--save=csv")
    assert (outcome.status, outcome.messages, log[0], log[-1]) == (130, "", 2, "released")
    assert len(rows_of(tmp_path / "out/camera2.csv")) == len(outcome.lines) == 3
