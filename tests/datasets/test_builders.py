import numpy as np
import pytest
from PIL import Image

import small_data
from mnemoface_datasets.catalog import Catalog, DataSettings, parse_shares
from mnemoface_datasets.pts import format_pts


def catalog(root):
    return Catalog(DataSettings(str(root), str(root / ".tfds")))


def assert_points_lie_on_the_drawing(example):
    x, y = example["points"].round().astype(int).T
    assert np.median(example["image"][y, x].max(-1)) < 60


def test_a_large_16_bit_grey_photo_is_stored_small_with_its_points(tmp_path):
    small_data.write_pts_faces(tmp_path / "lfpw/testset", ["a"], side=1600, suffix=".png")
    path = tmp_path / "lfpw/testset/a.png"
    Image.fromarray(np.asarray(Image.open(path).convert("L"), np.uint16) * 257).save(path)
    (example,) = catalog(tmp_path).faces("300w", "test")
    assert max(example["image"].shape) <= 640
    assert 150 < example["image"].max() < 250
    assert_points_lie_on_the_drawing(example)


def test_an_edited_label_is_prepared_anew(tmp_path):
    (points,) = small_data.write_pts_faces(tmp_path / "ibug", ["a"])
    (before,) = catalog(tmp_path).faces("300w", "test")
    points[30, 0] += 3
    (tmp_path / "ibug/a.pts").write_text(format_pts(points))
    (after,) = catalog(tmp_path).faces("300w", "test")
    assert after["points"][30, 0] - before["points"][30, 0] == pytest.approx(3, abs=0.01)


def test_a_missing_split_or_folder_is_an_error(tmp_path):
    small_data.write_pts_faces(tmp_path / "ibug", ["a"])
    with pytest.raises(ValueError, match="has no train photos"):
        catalog(tmp_path).faces("300w", "train")
    with pytest.raises(FileNotFoundError, match=r"holds no faces\.json"):
        catalog(tmp_path).faces("faces.json", "train")
    with pytest.raises(ValueError, match="--data_dir must be a folder"):
        catalog(tmp_path / "nowhere")


def test_scenes_and_coco_files_load(tmp_path):
    small_data.write_scenes(tmp_path)
    small_data.write_coco(tmp_path / "faces.json", small_data.names(2, 1), unlabelled=[5])
    sets = catalog(tmp_path)
    assert [len(s["boxes"]) for s in sets.scenes("wider_face", "validation")] == [1, 1]
    assert [len(s["boxes"]) for s in sets.scenes("no_faces", "validation")] == [0, 0]
    faces = sets.faces("faces.json", "train")
    assert sorted(np.count_nonzero(face["visibility"]) for face in faces) == [67, 68]


def test_shares():
    assert parse_shares("a:3, c:/b.json") == {"a": 0.75, "c:/b.json": 0.25}
