import json

import numpy as np
import pytest

import mdm_tf
import small_data
from helpers import error, resized, scaled_points, wall
from mdm_tf import label
from mdm_tf.fitter import Fitter
from mdm_tf.model import Mdm
from mnemoface_core import frames, metrics
from mnemoface_core.schemes import AFLW_FROM_IBUG
from mnemoface_datasets.coco import format_coco, read_coco
from mnemoface_datasets.records import LabelledImage


def test_only_a_doubtful_face_is_averaged_with_its_mirror_image(portrait, face):
    fitter, covered = Fitter(Mdm.from_folder(mdm_tf.SHIPPED_WEIGHTS)), portrait.copy()
    covered[245:340, 200:330] = 128
    images = [portrait, covered, wall(600, 512)]
    placed = fitter.frames_of(np.stack([face.landmarks] * 3))
    single, followed = fitter.fit_in_frames(images, placed), fitter.follow(images, placed)
    assert fitter._doubt(single).tolist() == [0, 1, 0]
    np.testing.assert_array_equal(followed.landmarks[0], single.landmarks[0])

    own = fitter.frames_of(single.landmarks[1:2]).conj() * [-1, 1] + [511, 0]
    other = fitter.fit_in_frames([np.ascontiguousarray(covered[:, ::-1])], own).landmarks[0]
    other = frames.to_points(511 - frames.to_complex(other).conj())[list(fitter._mirror)]
    gap = error(single.landmarks[1], other)
    assert error(followed.landmarks[1], (single.landmarks[1] + other) / 2) < 0.15 * gap


def test_labelling_gives_68_points_to_the_faces_that_the_model_agrees_on(portrait, face, tmp_path):
    points, images = scaled_points(face.landmarks, 0.5), []
    sparse = np.array([points[list(sources)].mean(0) for sources in AFLW_FROM_IBUG])
    for name, shift in (("a.png", 0), ("b.png", 15)):
        small_data.save(tmp_path / name, resized(portrait, 0.5))
        columns = np.array([face.box]) / 2, sparse[None] + shift, np.full((1, 21), 2)
        images.append(LabelledImage(name, 256, 300, *columns))
    (tmp_path / "few.json").write_bytes(format_coco(images, ""))
    flags = [f"--labels={tmp_path / 'few.json'}", f"--output={tmp_path / 'many.json'}"]
    label.main(flags)
    (labelled,) = read_coco(tmp_path / "many.json")
    seen = labelled.visibility > 0
    assert labelled.image.name == "a.png" and seen.sum() > 50
    assert np.linalg.norm(labelled.points - points, axis=1)[seen].mean() < 1.5
    assert (
        "Model-labelled" in json.loads((tmp_path / "many.json").read_text())["info"]["description"]
    )
    with pytest.raises(ValueError, match="a new file"):
        label.main(flags)


def test_labelling_boxes_takes_rolled_faces_but_no_walls_or_held_out_photos(
    portrait, face, tmp_path
):
    scene, lines = np.hstack([np.rot90(portrait), wall(512, 300)]), []
    x0, y0, x1, y1 = np.round(face.box).astype(int)
    for name in small_data.names(1, 1):
        small_data.save(tmp_path / "WIDER_train/images" / f"{name}.png", scene)
        boxes = f"{y0} {511 - x1} {y1 - y0} {x1 - x0}", "650 100 200 200"
        lines += [f"{name}.png", "2", *(f"{box} 0 0 0 0 0 0" for box in boxes)]
    (folder := tmp_path / "wider_face_split").mkdir()
    (listed := folder / "wider_face_train_bbx_gt.txt").write_text("\n".join(lines))
    twice = f"--checkpoint_dir={mdm_tf.SHIPPED_WEIGHTS},{mdm_tf.SHIPPED_WEIGHTS}"
    label.main([f"--labels={listed}", f"--output={folder / 'model68.json'}", twice])
    (labelled,) = read_coco(folder / "model68.json")
    assert labelled.image.stem == small_data.names(1, 1)[0]
    upright = labelled.points[:, ::-1] * [-1, 1] + [511, 0]
    assert metrics.nme(upright, face.landmarks) < 0.02
