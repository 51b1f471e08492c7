import json

import numpy as np
import pytest

import small_data
from mnemoface_datasets.coco import read_coco
from mnemoface_datasets.ibug_300w import read_300w
from mnemoface_datasets.pts import format_pts, read_pts
from mnemoface_datasets.wider_face import read_wider_face

CLEAN = "version: 1\nn_points:  2\n{\n1 2.5\n30 40\n}\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(" ", "\t").replace("\n", "\n\n").encode(),
        b"1 2.5\n30 40",
    ],
)
def test_pts_files_as_users_save_them(tmp_path, content):
    (tmp_path / "a.pts").write_bytes(content)
    np.testing.assert_array_equal(read_pts(tmp_path / "a.pts"), [[0, 1.5], [29, 39]])


def test_pts_files_are_written_from_1():
    assert format_pts(np.array([[0, 1.5]])).splitlines()[3] == "1.000 2.500"


@pytest.mark.parametrize("text", ["", "1 2\n3", "1 nan", CLEAN.replace("30 40\n", "")])
def test_a_bad_pts_file_is_named(tmp_path, text):
    (tmp_path / "a.pts").write_text(text)
    with pytest.raises(ValueError, match=r"a\.pts"):
        read_pts(tmp_path / "a.pts")


def test_300w_is_split_by_photo_and_keeps_its_test_set_apart(tmp_path):
    kept, held = small_data.names(1, 1)
    small_data.write_pts_faces(tmp_path / "x/helen/trainset", [f"{held}_1", f"{held}_2"])
    small_data.write_pts_faces(tmp_path / "x/lfpw/trainset", [kept, "image_0215"], suffix=".png")
    small_data.write_pts_faces(tmp_path / "y/ibug", ["image_092 _01"])
    assert {label.name: label.split for label in read_300w(tmp_path)} == {
        f"helen/trainset/{held}_1": "validation",
        f"helen/trainset/{held}_2": "validation",
        f"lfpw/trainset/{kept}": "train",
        "ibug/image_092_01": "test",
    }


def test_near_duplicates_share_a_split(tmp_path):
    pair = small_data.names(1, 1)
    small_data.write_pts_faces(tmp_path / "lfpw/trainset", pair)
    (tmp_path / "lfpw_near_duplicates.json").write_text(json.dumps([pair]))
    assert len({label.split for label in read_300w(tmp_path)}) == 1


def test_the_benchmarks_box_is_used_where_there_is_one(tmp_path):
    small_data.write_pts_faces(tmp_path / "ibug", ["a"])
    (tmp_path / "bbs/ibug").mkdir(parents=True)
    (tmp_path / "bbs/ibug/a.pts").write_text("11 21\n11 61\n51 61\n51 21")
    np.testing.assert_array_equal(read_300w(tmp_path)[0].box, [10, 20, 50, 60])


def test_a_short_or_missing_label_is_named(tmp_path):
    small_data.write_pts_faces(tmp_path / "afw", ["a_1"])
    (tmp_path / "afw/a_1.pts").write_text(format_pts(small_data.SHAPE[:67]))
    with pytest.raises(ValueError, match=r"a_1\.pts holds 67 points"):
        read_300w(tmp_path)
    (tmp_path / "afw/a_1.pts").unlink()
    with pytest.raises(ValueError, match=r"a_1\.jpg has no \.pts"):
        read_300w(tmp_path)


@pytest.mark.parametrize("reader", [read_300w, read_wider_face])
def test_a_folder_of_other_data_says_what_to_put_there(tmp_path, reader):
    small_data.write_pts_faces(tmp_path / "cats", ["a"])
    with pytest.raises(FileNotFoundError, match="Put there"):
        reader(tmp_path)


def test_coco_is_offset_by_half_a_pixel_and_masks_unlabelled_points(tmp_path):
    small_data.write_coco(tmp_path / "a.json", ["a", "b"], keep=range(12), unlabelled=[3])
    (tmp_path / "a.json").write_text((tmp_path / "a.json").read_text(), encoding="utf-8-sig")
    whole, partial = read_coco(tmp_path / "a.json")
    np.testing.assert_allclose(whole.points, small_data.drawn_face(0)[1][:12])
    assert np.flatnonzero(partial.visibility == 0).tolist() == [3]


def test_a_coco_file_without_its_image_names_it(tmp_path):
    small_data.write_coco(tmp_path / "a.json", ["a"])
    (tmp_path / "images/a.png").unlink()
    with pytest.raises(FileNotFoundError, match=r"images/a\.png"):
        read_coco(tmp_path / "a.json")


def test_wider_face_with_an_empty_photo_and_flags(tmp_path):
    for name in ("a.jpg", "b.jpg"):
        small_data.save(tmp_path / "WIDER_train/images" / name, np.zeros((9, 9, 3), np.uint8))
    rows = ["1 2 3 4 0 0 0 0 0 0", "1 2 3 4 2 0 0 0 0 0", "1 2 3 4 0 0 0 1 0 0"]
    (tmp_path / "wider_face_split").mkdir()
    (tmp_path / "wider_face_split/wider_face_train_bbx_gt.txt").write_text(
        "\r\n".join(["a.jpg", "0", "0 0 0 0 0 0 0 0 0 0", "b.jpg", "3", *rows])
    )
    empty, full = read_wider_face(tmp_path)
    assert empty.boxes.shape == (0, 4)
    np.testing.assert_array_equal(full.boxes[0], [0.5, 1.5, 3.5, 5.5])
    assert (full.clear.tolist(), full.invalid.tolist()) == ([1, 0, 0], [0, 0, 1])
