import dataclasses

import numpy as np
import pytest
import tensorflow as tf

import small_data
from ddfa_tf import evaluate, export, labels, train
from ddfa_tf.lessons import Lessons
from ddfa_tf.model import Ddfa
from mnemoface import Aligner
from mnemoface_core import boxes, model_files
from mnemoface_core.flags import parse_flags
from mnemoface_core.morphable.basel import load_basel
from mnemoface_core.morphable.rotations import turn_from_viewer
from mnemoface_datasets.catalog import Catalog, DataSettings, column

STEMS = [f"AFW_{name}_1_0" for name in small_data.names(24, 4)]
SMALL = (
    *("--datasets=300w_lp", "--backgrounds=", "--profiled_faces=4", "--identities=10"),
    *("--crop_size=48", "--face_size=36", "--map_width=16", "--hidden_units=32", "--batch_size=8"),
)


@pytest.fixture(scope="module")
def root(tmp_path_factory, face_model):
    folder = tmp_path_factory.mktemp("data")
    small_data.write_fits(folder / "300W_LP/AFW", STEMS, face_model)
    small_data.write_fits(folder / "AFLW2000", list("abcdef"), face_model)
    return folder


def data(root):
    return [f"--data_dir={root}", f"--tfds_dir={root / '.tfds'}"]


@pytest.fixture(scope="module")
def run(root):
    steps = ["--max_steps=150", "--warmup_steps=5", "--nocoarse_step", "--stages=2"]
    train.main([*data(root), "--config=default", *SMALL, *steps, f"--train_dir={root / 'run'}"])
    return root / "run"


def test_the_builders_keep_the_fits_and_the_test_set_apart(root):
    catalog = Catalog(DataSettings(str(root), str(root / ".tfds")))
    assert [len(catalog.faces("300w_lp", split)) for split in ("train", "validation")] == [24, 4]
    faces = catalog.faces("aflw2000", "test")
    poses = np.random.default_rng(0).uniform(-1, 1, (6, 3)) * (70, 15, 15)
    np.testing.assert_allclose(column(faces, "pose"), poses, atol=1e-4)
    np.testing.assert_allclose(
        column(faces, "box"), boxes.around(column(faces, "fixed_points")), atol=1e-4
    )
    with pytest.raises(ValueError, match="has no train photos"):
        catalog.faces("aflw2000", "train")


def test_turned_faces_get_a_share_of_their_own(root):
    flags = [*data(root), "--config=default", *SMALL, "--profiled_faces=0", "--train_dir=none"]
    model, sources, lesson, *_, found = parse_flags(flags, "", train.GROUPS, train.CONFIGS)
    lessons = Lessons(model, sources, lesson, Catalog(found), seed=0)
    assert lessons.shares == pytest.approx([0.8, 0.2])
    everyone, turned = (np.abs(turn_from_viewer(b.parameters[:, :4])) for b in lessons.banks)
    np.testing.assert_allclose(turned, everyone[everyone > 50], atol=1e-3)
    greedy = dataclasses.replace(lesson, turned_share=0.9)
    shares = Lessons(model, sources, greedy, Catalog(found), seed=0).shares
    assert shares[1] == pytest.approx(len(turned) / len(everyone))


def test_default_flags_take_data_without_a_turned_face(tmp_path):
    small_data.write_300w(tmp_path)
    flags = [*data(tmp_path), "--config=default", *SMALL, "--datasets=300w", "--train_dir=none"]
    model, sources, lesson, *_, found = parse_flags(flags, "", train.GROUPS, train.CONFIGS)
    assert Lessons(model, sources, lesson, Catalog(found), seed=0).shares == [0.84, 0.16]


def test_a_run_learns_and_its_folder_is_a_whole_model(run, root, capsys):
    figures = model_files.read(run / "model.npz", "3ddfa")[0]["notes"]["validation"]
    assert figures["stage2"] < figures["stage1"] < 12
    (face,) = Aligner("3d", model_3d=run)(root / "AFLW2000/a.jpg", [(35, 40, 95, 100)])
    assert face.fit.parameters.shape == (6 + 10 + 52,)
    evaluate.main([*data(root), f"--checkpoint_dir={run}"])
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("6 faces", "to 30", "stage 2", "pitch"))


def test_the_export_gives_the_models_points_in_the_crops_pixels(run, tmp_path):
    export.main([f"--checkpoint_dir={run}", f"--export_dir={tmp_path}"])
    crops = np.random.default_rng(0).integers(0, 256, (2, 48, 48, 3), np.uint8)
    outputs = tf.saved_model.load(tmp_path).signatures["serving_default"](crops=crops)
    model = Ddfa.from_folder(run)
    parameters = model(crops).parameters[:, -1].numpy().clip(*model.face_model.bounds)
    expected = model.face_model.project_fixed(parameters) * 36 + (23.5, 23.5, 0)
    np.testing.assert_allclose(outputs["fit_landmarks"], expected, atol=0.01)


def test_a_basel_model_trains_the_published_design_on_the_authors_coefficients(
    tmp_path, face_model
):
    small_data.write_basel(tmp_path / "basel", face_model)
    basel = load_basel(tmp_path / "basel")
    assert (basel.identities, len(basel.expressions), basel.coefficient_mirror) == (5, 29, None)
    np.testing.assert_array_equal(basel.triangles, face_model.triangles)
    np.testing.assert_allclose(basel.mean_shape, face_model.mean_shape, atol=0.08)

    truth = small_data.write_fits(tmp_path / "300W_LP/AFW", STEMS, basel)
    faces = labels.marked_faces(
        Catalog(DataSettings(str(tmp_path), str(tmp_path / ".tfds"))), "300w_lp", "train"
    )
    fits = labels.fitted_parameters(faces, basel, tmp_path)
    order = [STEMS.index(face["name"].decode()) for face in faces]
    np.testing.assert_allclose(fits[:, 6:], truth[order, 6:], rtol=1e-5)
    np.testing.assert_allclose(
        basel.project_fixed(fits)[..., :2], column(faces, "fixed_points"), atol=0.01
    )

    flags = ["--config=paper", *SMALL, "--stages=2", "--max_steps=2", "--refresh_every=1"]
    train.main(
        [
            *data(tmp_path),
            *flags,
            f"--face_model={tmp_path / 'basel'}",
            f"--train_dir={tmp_path / 'run'}",
        ]
    )
    assert model_files.read(tmp_path / "run/checkpoint.npz", None)[1][
        "regeneration.residuals"
    ].any()
    assert Ddfa.from_folder(tmp_path / "run").face_model.expressions == basel.expressions


def test_a_damaged_basel_file_is_named(tmp_path, face_model):
    small_data.write_basel(tmp_path / "basel", face_model)
    (tmp_path / "basel/Model_Exp.mat").write_bytes(b"MATLAB")
    with pytest.raises(ValueError, match=r"Model_Exp\.mat"):
        load_basel(tmp_path / "basel")
