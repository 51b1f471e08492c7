"""Labels that the command writes, and that users' tools save again."""

import json
import re

import numpy as np
import pytest

import small_data
from helpers import group_photo, wall
from mnemoface_core.schemes import parse_mirror
from mnemoface_datasets.coco import read_coco
from mnemoface_datasets.dlib_xml import read_dlib_xml
from mnemoface_datasets.pts import format_pts
from mnemoface_datasets.pts_folder import read_pts_folder

AWKWARD = '=1+1 "Zoë" <&\'>.png'


def test_written_labels_are_read_back_and_say_that_a_model_made_them(command, portrait, tmp_path):
    small_data.save(tmp_path / "in" / AWKWARD, group_photo(portrait))
    small_data.save(tmp_path / "in/sub/one.png", portrait)
    outcome = command("align", "in", "--out=in", "--save=pts,coco,dlib,overlay")
    expected = [face["landmarks"] for line in outcome.lines for face in line["faces"]]
    for labels, tolerance in (
        (read_pts_folder(tmp_path / "in"), 2e-3),
        (read_coco(tmp_path / "in/labels.json"), 2e-3),
        (read_dlib_xml(tmp_path / "in/labels.xml"), 0.5),
    ):
        assert [label.image.name for label in labels] == [AWKWARD] * 3 + ["one.png"]
        np.testing.assert_allclose([label.points for label in labels], expected, atol=tolerance)
    for name in ("labels.json", "labels.xml"):
        assert "Model-labelled" in (tmp_path / "in" / name).read_text()


def test_a_photo_without_a_face_is_listed_with_its_size(command, tmp_path):
    small_data.save(tmp_path / "in/wall.png", wall())
    assert command("align", "in", "--save=coco,dlib").status == 0
    (image,) = json.loads((tmp_path / "out/labels.json").read_text())["images"]
    assert image == {"id": 1, "file_name": "../in/wall.png", "width": 320, "height": 240}


def dlib_file(parts, encoding="UTF-8"):
    rows = "".join(f"\r\n\t<part name='{name}' x='{name}' y='7'/>" for name in parts)
    return (
        f"<?xml version='1.0' encoding='{encoding}'?>\r\n<dataset><images><image file='sub\\é.png'>"
        f"<box top='1' left='2' width='30' height='40'>{rows}</box>"
        f"<box top='1' left='2' width='30' height='40'>{rows[: rows.index('/>') + 2]}"
        "<part name='11' x='5' y='5'/></box>"
        f"<box top='0' left='0' width='9' height='9' ignore='1'>{rows}</box>"
        "</image></images></dataset>"
    )


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("UTF-8", "utf-8-sig"), ("ISO-8859-1", "latin-1"), ("UTF-16", "utf-16")],
)
def test_dlib_parts_named_0_to_11_keep_their_order(tmp_path, declared, encoding):
    small_data.save(tmp_path / "sub/é.png", wall())
    (tmp_path / "a.xml").write_bytes(
        dlib_file(sorted(map(str, range(12))), declared).encode(encoding)
    )
    whole, partial = read_dlib_xml(tmp_path / "a.xml")
    assert whole.points[:, 0].tolist() == list(range(12))
    assert np.flatnonzero(partial.visibility).tolist() == [0, 11]


def test_a_bad_dlib_file_is_named(tmp_path):
    small_data.save(tmp_path / "sub/é.png", wall())
    for text in (
        dlib_file("012")[:-5],
        dlib_file("011"),
        dlib_file("01").replace("y='7'", "y='a'"),
    ):
        (tmp_path / "a.xml").write_text(text)
        with pytest.raises(ValueError, match=r"a\.xml"):
            read_dlib_xml(tmp_path / "a.xml")


def test_faults_in_a_folder_of_pts_files_are_named(tmp_path):
    small_data.write_pts_faces(tmp_path, "abc")
    (tmp_path / "a.pts").write_text(re.sub(r"\{\n.*", "{\n-1 -1", format_pts(small_data.SHAPE)))
    assert np.flatnonzero(read_pts_folder(tmp_path)[0].visibility == 0).tolist() == [0]
    (tmp_path / "a.pts").write_text(format_pts(small_data.SHAPE[:67]))
    with pytest.raises(ValueError, match=r"a\.pts holds 67 points, and most files hold 68"):
        read_pts_folder(tmp_path)
    (tmp_path / "a.pts").unlink()
    with pytest.raises(ValueError, match=r"a\.jpg has no \.pts"):
        read_pts_folder(tmp_path)


def test_mirror_maps():
    assert parse_mirror("0:3, 1:2", 5) == (3, 2, 1, 0, 4)
    assert (parse_mirror("", 12), parse_mirror("none", 68), parse_mirror("", 68)[0]) == (
        None,
        None,
        16,
    )
    for bad in ("0:5", "0:1,1:2", "left"):
        with pytest.raises(ValueError, match="--mirror must be"):
            parse_mirror(bad, 5)
