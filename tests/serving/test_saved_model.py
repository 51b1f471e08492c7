import io
import pickle
import re

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

import mdm_tf
from helpers import ROOT, error, group_photo, resized, run_python, wall
from mnemoface import Aligner, cli

_SERVE = """
    import os, pickle, sys
    for name in "mnemoface mnemoface_core mnemoface_ops mdm_tf ddfa_tf cv2".split():
        sys.modules[name] = None  # Importing it fails.
    os.chdir(sys.argv[1])
    exec(sys.argv[2])  # The manual's example, which loads the model.
    signatures = model.signatures
    with open("requests", "rb") as file:
        requests = pickle.load(file)
    answers = [
        {name: value.numpy() for name, value in signatures[signature](**inputs).items()}
        for signature, inputs in requests
    ]
    with open("answers", "wb") as file:
        pickle.dump(answers, file)
"""
BOXES = np.array(
    [[[0, 0, 0, 0], [170, 130, 360, 340]], [[9, 9, 99, 99], [-900, 0, -800, 90]]], "f4"
)


def jpeg(pixels, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=90, **options)
    return file.getvalue()


@pytest.fixture(scope="module")
def photos(portrait):
    exif = Image.Exif()
    exif[0x0112] = 6
    phone = jpeg(np.rot90(resized(portrait, 3)), exif=exif)  # So large that it runs in tiles.
    rolled = np.asarray(Image.fromarray(portrait).rotate(50))
    pixels = portrait, wall(), group_photo(portrait), wall(1, 1), rolled
    return [*map(jpeg, pixels), phone]


@pytest.fixture(scope="module")
def both():
    return Aligner("both")


@pytest.fixture(scope="module")
def answers(both, photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    both(photos[0])  # It has then built its networks on the compiled ops.
    both.export(folder / "model")
    requests = [
        ("serving_default", {"images": photos}),
        ("serving_default", {"images": photos[1:2]}),
        ("from_boxes", {"images": photos[:2], "boxes": BOXES}),
    ]
    (folder / "requests").write_bytes(pickle.dumps(requests))
    (folder / "photo.jpg").write_bytes(photos[0])
    page = (ROOT / "docs/serving.md").read_text()
    (example,) = re.findall("```py\n(import tensorflow.*?)```", page, re.DOTALL)
    assert "shape=(1, 68, 2)" in run_python(_SERVE, folder, example).stdout
    return pickle.loads((folder / "answers").read_bytes())


def test_tensorflow_alone_gives_the_aligners_faces(both, photos, answers):
    outputs = answers[0]
    assert outputs["count"].tolist() == [1, 0, 3, 0, 1, 1]
    for i, faces in enumerate(both.batch(photos)):
        assert not outputs["score"][i, len(faces) :].any()
        for j, face in enumerate(faces):
            own, fit = {name: x[i, j] for name, x in outputs.items() if name != "count"}, face.fit
            assert error(own["landmarks"], face.landmarks) < 0.005
            assert error(own["fit_landmarks"], fit.landmarks) < 0.005
            assert (own["fit_visible"] == fit.visible).mean() > 0.95
            for name, expected, tolerance in (
                ("box", face.box, 0.01 * (face.box[2] - face.box[0])),
                ("score", face.score, 0.01),
                ("confidence", face.confidence, 0.05),
                ("fit_pose_yaw", fit.pose.yaw, 0.3),
                ("fit_pose_pitch", fit.pose.pitch, 0.3),
                ("fit_pose_roll", fit.pose.roll, 0.3),
                ("fit_pose_matrix", fit.pose.matrix, 0.01),
                ("fit_expression", list(fit.expression.values()), 0.02),
            ):
                np.testing.assert_allclose(own[name], expected, atol=tolerance, err_msg=name)


def test_a_request_without_a_face_has_empty_outputs(answers):
    assert answers[1]["count"].tolist() == [0]
    assert answers[1]["landmarks"].shape == (1, 0, 68, 2)


def test_each_given_box_gives_a_face_and_zeros_are_padding(both, photos, answers):
    outputs = answers[2]
    assert outputs["count"].tolist() == [1, 2]
    np.testing.assert_array_equal(outputs["box"], [BOXES[0, ::-1], BOXES[1]])
    assert error(outputs["landmarks"][0, 0], both(photos[0], BOXES[0, 1:])[0].landmarks) < 0.005
    assert (outputs["score"][1] < 0.5).all()


def test_the_command_adds_a_version_with_its_settings_and_the_custom_ops(photos, capsys, tmp_path):
    (tmp_path / "7").mkdir()
    flags = ["--custom-ops", "--max-faces=2", f"--model-2d={mdm_tf.SHIPPED_WEIGHTS}"]
    with pytest.raises(SystemExit, match="0"):
        cli.main(["export", str(tmp_path), *flags])
    assert capsys.readouterr().out == f"{tmp_path / '8'}\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["7", "8"]
    assert b"MnemofaceFusedConv" in (tmp_path / "8/saved_model.pb").read_bytes()

    signatures = tf.saved_model.load(tmp_path / "8").signatures
    outputs = signatures["serving_default"](images=photos[1:3])
    assert set(outputs) == {"count", "box", "score", "landmarks", "confidence"}
    assert outputs["count"].numpy().tolist() == [0, 2]
    faces = Aligner(model_2d=mdm_tf.SHIPPED_WEIGHTS)(photos[2])
    assert error(outputs["landmarks"][1, 1], faces[1].landmarks) < 0.005
    for boxes, message in (
        ([[[9.0, 9, 5, 20]]], "a box must be"),
        ([[[9.0, 9, np.nan, 20]]], "a box must be"),
        ([[[0.0, 0, 9, 9]]] * 2, "one list of boxes for each image"),
    ):
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            signatures["from_boxes"](images=photos[:1], boxes=boxes)


def test_what_cannot_be_exported_is_refused_and_leaves_nothing(aligner, tmp_path):
    with pytest.raises(ValueError, match="a Python function cannot be exported"):
        Aligner(detector=lambda image: []).export(tmp_path)
    with pytest.raises(ValueError, match="format must be one of"):
        aligner.export(tmp_path, "coreml")
    with pytest.raises(ValueError, match="only a SavedModel"):
        aligner.export(tmp_path, "onnx", custom_ops=True)
    (tmp_path / "mine").write_text("precious")
    with pytest.raises(FileExistsError, match="a new or empty folder"):
        aligner.export(tmp_path, "onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
