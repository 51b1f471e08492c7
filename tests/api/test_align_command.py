import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from helpers import PORTRAIT, files_in, group_photo, run_python, wall
from mnemoface import defaults
from mnemoface_datasets.pts import read_pts
from small_data import save


def test_the_line_and_the_saved_files_hold_the_apis_result(command, portrait, face, tmp_path):
    outcome = command("align", PORTRAIT, "--save", "overlay,pts")
    assert outcome[:2] == (0, [{"image": str(PORTRAIT), "faces": [face.to_dict()]}])
    np.testing.assert_allclose(
        read_pts(tmp_path / "out/grace_hopper.pts"), face.landmarks, atol=1e-3
    )
    overlay = np.asarray(Image.open(tmp_path / "out/grace_hopper.overlay.jpg")).astype(int)
    x, y = face.landmarks.round().astype(int).T
    assert np.abs(overlay - portrait).max(-1)[y, x].min() > 25
    assert np.abs(overlay - portrait)[:100].mean() < 3


def test_photos_without_a_face_keep_their_place(command, portrait, tmp_path):
    images = [portrait, wall(), group_photo(portrait), wall(1, 1), wall(10, 800)]
    for name, image in zip("abcde", images, strict=True):
        save(tmp_path / f"in/{name}.png", image)
    outcome = command("align", "in", "--mode", "both", "--save", ",".join(defaults.OUTPUTS))
    assert (outcome.status, [len(line["faces"]) for line in outcome.lines]) == (0, [1, 0, 3, 0, 0])
    assert [name for name in files_in(tmp_path / "out") if name.endswith(".pts")] == [
        "a.pts",
        *(f"c.face{number}.pts" for number in (1, 2, 3)),
    ]


def test_other_files_in_a_folder_are_passed_over(command, tmp_path):
    shutil.copy(PORTRAIT, tmp_path / "x.jpg")
    for name in ("x.pts", ".DS_Store", "._x.jpg", "notes.txt"):
        (tmp_path / name).write_bytes(b"\0\5")
    outcome = command("align", ".")
    assert (outcome.status, [line["image"] for line in outcome.lines]) == (0, ["x.jpg"])


def test_equal_names_get_files_of_their_own(command, portrait, tmp_path):
    for name in ("a/x.jpg", "a/x.png", "b/x.jpg"):
        save(tmp_path / name, portrait)
    assert command("align", "a", "b/x.jpg", "--save", "pts").status == 0
    assert files_in(tmp_path / "out") == ["a/x.jpg.pts", "a/x.png.pts", "b/x.pts"]


def test_a_link_or_a_folder_at_an_outputs_name_is_left_alone(command, tmp_path):
    (tmp_path / "grace_hopper.pts").symlink_to("nowhere")
    (tmp_path / "grace_hopper.new1.pts").mkdir()
    assert command("align", PORTRAIT, "--out", ".", "--save", "pts").status == 0
    assert files_in(tmp_path) == ["grace_hopper.new2.pts"]


def test_saving_into_the_input_folder_overwrites_nothing(command, tmp_path):
    shutil.copy(PORTRAIT, tmp_path / "x.jpg")
    (tmp_path / "x.pts").write_text("my own labels")
    for _ in range(2):
        outcome = command("align", ".", "--out", ".", "--save", "overlay,pts")
        assert (outcome.status, len(outcome.lines)) == (0, 1)
        assert "x.new1.pts" in outcome.messages
    assert files_in(tmp_path) == ["x.jpg", "x.new1.pts", "x.overlay.jpg", "x.pts"]
    assert (tmp_path / "x.pts").read_text() == "my own labels"
    assert (tmp_path / "x.jpg").read_bytes() == PORTRAIT.read_bytes()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.json", json.dumps({"x.jpg": [[170, 150, 360, 340]]}, indent=1)),
        ("b.jsonl", json.dumps({"image": "in/x.jpg", "faces": [{"box": [170, 150, 360, 340]}]})),
        ("b.csv", "image;x0;y0;x1;y1\nx.jpg;170,0;150;360;340"),
        ("b.csv", "Image, x0, y0, x1, y1\r\nx.jpg,170,150,360,340\r\n\r\n"),
    ],
)
def test_a_file_of_boxes(command, portrait, tmp_path, name, text):
    save(tmp_path / "in/x.jpg", portrait)
    save(tmp_path / "in/y.jpg", portrait)
    (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="")
    listed, unlisted = command("align", "in", "--boxes", name).lines
    assert [face["box"] for face in listed["faces"]] == [[170, 150, 360, 340]]
    assert "lists no boxes" in unlisted["error"]


def test_a_bad_box_or_box_file_names_the_format(command, tmp_path):
    (tmp_path / "b.json").write_text(json.dumps({str(PORTRAIT): [[9, 9, 0, 0]]}))
    assert "(x0, y0, x1, y1)" in command("align", PORTRAIT, "--boxes", "b.json").lines[0]["error"]
    (tmp_path / "b.json").write_text("[1")
    outcome = command("align", PORTRAIT, "--boxes", "b.json")
    assert outcome.status == 2
    assert "cannot read b.json" in outcome.messages


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--save", "gif"], defaults.OUTPUTS[0]),
        (["--save", "obj"], "needs --mode 3d"),
        (["--crop-size", "0"], "size"),
        (["--model-3d", "x"], "not used in mode '2d'"),
        (["--min-face", "5"], "min_face"),
        (["--model-2d", "nowhere"], "nowhere"),
    ],
)
def test_a_wrong_flag_is_named(command, flags, message):
    outcome = command("align", PORTRAIT, *flags)
    assert (outcome.status, outcome.lines) == (2, [])
    assert message in outcome.messages


def test_a_folder_that_cannot_be_written_is_reported(command, tmp_path):
    (tmp_path / "out").write_text("a file")
    outcome = command("align", PORTRAIT, "--save", "pts")
    assert outcome.status == 1
    assert "cannot save" in outcome.messages


def test_help_does_not_load_tensorflow():
    code = """
        import atexit, sys
        from mnemoface.cli import main
        atexit.register(lambda: print("tensorflow" in sys.modules))
        main(["align", "--help"])
    """
    assert run_python(code).stdout.endswith("False\n")


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    arguments = [sys.executable, "-m", "mnemoface", "align", PORTRAIT]
    result = subprocess.run(arguments, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, "")


def test_a_stopped_run_goes_on_where_it_was(command, portrait, tmp_path, monkeypatch):
    for name in "abc":
        save(tmp_path / f"in/{name}.png", portrait)
    whole = command("align", "in", "--resume", "whole.jsonl").lines
    text = (tmp_path / "whole.jsonl").read_text()
    assert [json.loads(line) for line in text.splitlines()] == whole
    (tmp_path / "cut.jsonl").write_text(text[: len(text) // 2])
    (tmp_path / "in/a.png").write_text("It is not read again.")
    outcome = command("align", "in", "--resume", "cut.jsonl", "--save", "pts")
    assert (outcome.status, outcome.lines[0], len(outcome.lines)) == (0, whole[0], 3)
    assert len((tmp_path / "cut.jsonl").read_text().splitlines()) == 3
    assert files_in(tmp_path / "out") == ["b.pts", "c.pts"]


def test_a_file_of_something_else_is_not_resumed(command, tmp_path):
    (tmp_path / "notes.txt").write_text("My notes")
    outcome = command("align", PORTRAIT, "--resume", "notes.txt")
    assert (outcome.status, (tmp_path / "notes.txt").read_text()) == (2, "My notes")


def test_an_image_with_too_many_faces_is_refused_alone(command, portrait, tmp_path, monkeypatch):
    monkeypatch.setattr(defaults, "MOST_FACES", 20)
    save(tmp_path / "a.png", np.tile(portrait[::4, ::4], (6, 6, 1)))
    save(tmp_path / "b.png", portrait)
    crowd, single = command("align", ".").lines
    assert "limit of 20 faces" in crowd["error"]
    assert len(single["faces"]) == 1
