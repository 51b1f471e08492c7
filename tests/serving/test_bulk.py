import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from apache_beam.io.filesystem import FileMetadata
from apache_beam.io.localfilesystem import LocalFileSystem

import small_data
from helpers import PORTRAIT, group_photo, resized, wall
from mnemoface.file_patterns import images_matching


def lines_of(folder, name):
    shards = Path(folder).glob(f"{name}-*.jsonl")
    return [json.loads(line) for shard in shards for line in shard.read_text().splitlines()]


def test_several_processes_give_aligns_faces_and_each_input_once(command, portrait, tmp_path):
    pictures = resized(portrait, 0.25), wall(60, 80), group_photo(portrait, (0.25, 0.3, 0.2))
    for i in range(992):
        picture = pictures[2 if i % 50 == 0 else i % 2]
        small_data.save(tmp_path / f"photos/{i % 7}/{i}.jpg", np.roll(picture, i % 11, 0))
    for name in ("[1] é.JPG", os.fsdecode(b"\xff.png"), "*.jpg", "packed.gz.jpg"):
        small_data.save(tmp_path / "photos" / name, pictures[0])
    for i, content in enumerate([b"", b"text", PORTRAIT.read_bytes()[:9000]]):
        (tmp_path / f"photos/{i}/bad.jpg").write_bytes(content)
    (tmp_path / "photos/gone.jpg").symlink_to("nowhere")
    for name in ("photos/0/labels.pts", "photos/0/._7.jpg"):
        (tmp_path / name).write_text("other")

    inputs = ["photos", "photos/3/*", "photos/[1] é.JPG", "missing.jpg"]
    processes = ["--direct_num_workers=2", "--direct_running_mode=multi_processing"]
    arguments = [sys.executable, "-m", "mnemoface", "bulk", *inputs, "--out=out", "--", *processes]
    finished = subprocess.run(arguments, capture_output=True, text=True, timeout=300)
    assert (finished.returncode, finished.stdout) == (1, ""), finished.stderr
    results, errors = lines_of("out", "results"), lines_of("out", "errors")
    assert len(list(Path("out").glob("results-*"))) > 1

    expected = {line["image"]: line for line in command("align", "photos", "missing.jpg").lines}
    assert sorted(line["image"] for line in results + errors) == sorted(expected)
    assert (len(results), len(errors)) == (996, 5)
    assert all("error" in expected[line["image"]] and line["error"] for line in errors)
    assert {len(line["faces"]) for line in results} == {0, 1, 3}
    for line in results:
        for ours, theirs in zip(line["faces"], expected[line["image"]]["faces"], strict=True):
            np.testing.assert_allclose(ours["landmarks"], theirs["landmarks"], atol=0.002)


def test_a_clean_run_succeeds_and_another_does_not_replace_it(command, tmp_path):
    assert command("bulk", PORTRAIT, "--out=a[1]", "--mode=3d").status == 0
    (line,) = lines_of("a[1]", "results")
    assert abs(line["faces"][0]["fit"]["pose"]["yaw"]) < 20
    again = command("bulk", PORTRAIT, "--out=a[1]")
    assert again.status == 2 and "another run" in again.messages
    assert lines_of("a[1]", "results") == [line]
    bad = command("bulk", PORTRAIT, "--out=b", "--min-score=2")
    assert bad.status == 2 and "min_score" in bad.messages


def test_a_workers_threads_share_one_model_and_batch_their_files(command, monkeypatch, tmp_path):
    calls = []

    def record(aligner, jobs):
        calls.append((aligner, len(jobs)))
        return [[] for _ in jobs]

    monkeypatch.setattr("mnemoface.beam.faces_of", record)
    for i in range(300):
        small_data.save(tmp_path / f"photos/{i}.png", wall(4, 4))
    threads = ["--direct_num_workers=2", "--direct_running_mode=multi_threading"]
    assert command("bulk", "photos", "--out=out", "--", *threads).status == 0
    aligners, sizes = zip(*calls, strict=True)
    assert (len(set(aligners)), sum(sizes), max(sizes)) == (1, 300, 64)


def test_patterns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.jpg", "a.pts", "x/b.PNG", "x/y/c.jpg", "x/.y/d.jpg", "x/._b.PNG", "odd.data"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("content")
    Path("empty").mkdir()
    for pattern, names in (
        ("*", ["a.jpg"]),
        ("x/*", ["x/b.PNG"]),
        ("**.jpg", ["a.jpg", "x/y/c.jpg"]),
        ("x/", ["x/b.PNG", "x/y/c.jpg"]),
        ("x/.y/*", ["x/.y/d.jpg"]),
        (f"../{tmp_path.name}/?.*", [f"../{tmp_path.name}/a.jpg"]),
        ("odd.data", ["odd.data"]),
    ):
        assert sorted(images_matching(pattern)) == names
    for pattern in ("*.gif", "empty", "none/*", "b.jpg"):
        with pytest.raises(ValueError, match="no image"):
            images_matching(pattern)


class Store(LocalFileSystem):
    """An object store, which Beam finds by its scheme."""

    NAMES = tuple(
        f"store://b/{n}" for n in ("x/a.jpg", "x/.b.jpg", "x/y/c.png", "x/d.txt", "xe.jpg")
    )

    @classmethod
    def scheme(cls):
        return "store"

    def has_dirs(self):
        return False

    def exists(self, path):
        return path in self.NAMES

    def _list(self, prefix):
        return [FileMetadata(name, 1) for name in self.NAMES if name.startswith(prefix)]


def test_patterns_in_an_object_store():
    for pattern, rows in (("x", [0, 2]), ("x/", [0, 2]), ("x/*", [0]), ("x/d.txt", [3])):
        assert images_matching(f"store://b/{pattern}") == [Store.NAMES[row] for row in rows]
