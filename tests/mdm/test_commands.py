import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import mdm_tf
import small_data
from helpers import run_python
from mdm_tf import evaluate, export, train
from mdm_tf.model import Mdm
from mnemoface import Aligner
from mnemoface_core import boxes, metrics, model_files
from mnemoface_datasets.pts import format_pts

STEPS = 90


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    small_data.write_300w(root / "deep/300w")
    small_data.write_scenes(root / "scenes")
    small_data.write_coco(root / "partial.json", small_data.names(6, 2), unlabelled=range(5))
    return [f"--data_dir={root}", f"--tfds_dir={root / '.tfds'}"]


@pytest.fixture(scope="module")
def flags(data):
    return [
        *data,
        f"--flagfile={train.CONFIGS / 'default.flags'}",
        *("--datasets=300w:3,partial.json", "--batch_size=8", f"--max_steps={STEPS}"),
        *("--map_width=16", "--hidden_units=32", "--crop_size=48", "--face_size=36"),
        *("--warmup_steps=5", "--validate_every=45", "--checkpoint_every=10", "--refresh_every=50"),
    ]


@pytest.fixture(scope="module")
def run(flags, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train.main([*flags, f"--train_dir={folder}"])
    return folder


def checkpoint(folder):
    return model_files.read(folder / "checkpoint.npz", "mdm checkpoint")


def test_a_run_learns_keeps_its_best_weights_and_writes_summaries(run):
    events = EventAccumulator(str(run / "summaries"), size_guidance={"tensors": 0}).Reload()
    assert [event.step for event in events.Tensors("validation/error")] == [45, 90]
    notes = model_files.read(run / "model.npz", "mdm")[0]["notes"]
    assert notes["validation"]["error"] == checkpoint(run)[0]["progress"]["best_error"]
    image, points = small_data.drawn_face(99)
    box = boxes.around(points) + np.array([8, 0, 8, 0])
    (face,) = Aligner(model_2d=run)(image, [box])
    assert metrics.nme(face.landmarks, points) < metrics.nme(points + np.array([8, 0]), points) / 2


def test_labels_that_lie_to_one_side_are_learned_as_a_lean(flags, tmp_path):
    stems = small_data.names(12, 2)
    for stem, points in zip(stems, small_data.write_pts_faces(tmp_path, stems), strict=True):
        (tmp_path / f"{stem}.pts").write_text(format_pts(points + np.array([4, 0])))
    own = [f"--data_dir={tmp_path}", "--datasets=.", "--backgrounds=", "--nocoarse_step"]
    train.main([*flags, *own, "--learn_leans", f"--train_dir={tmp_path / 'run'}"])
    assert checkpoint(tmp_path / "run")[1]["leans"][0] > 0.03


def test_a_killed_run_resumes_to_the_same_weights(flags, run, tmp_path):
    flags = [*flags, f"--train_dir={tmp_path}"]
    with subprocess.Popen([sys.executable, "-m", "mdm_tf.train", *flags]) as process:
        while not (tmp_path / "checkpoint.npz").exists() or (
            checkpoint(tmp_path)[0]["progress"]["step"] < 60
        ):
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(signal.SIGKILL)
    assert checkpoint(tmp_path)[0]["progress"]["step"] < STEPS
    train.main(flags)
    resumed = checkpoint(tmp_path)[1]
    for name, array in checkpoint(run)[1].items():
        np.testing.assert_allclose(resumed[name], array, atol=1e-5, err_msg=name)


def test_a_run_does_not_resume_as_another_network(flags, run):
    with pytest.raises(ValueError, match="--hidden_units=32, not 16"):
        train.main([*flags, f"--train_dir={run}", "--hidden_units=16"])


def test_a_model_without_a_checkpoint_is_not_overwritten(flags, tmp_path):
    (tmp_path / "model.npz").write_text("precious")
    with pytest.raises(ValueError, match="would overwrite"):
        train.main([*flags, f"--train_dir={tmp_path}"])
    assert (tmp_path / "model.npz").read_text() == "precious"


def test_paper_flags_train(data, tmp_path):
    small = ["--hidden_units=8", "--batch_size=2", "--max_steps=2"]
    train.main([*data, "--config=paper", *small, f"--train_dir={tmp_path}"])
    assert np.any(Mdm.from_folder(tmp_path).descent.head.bias.numpy())


def test_evaluation_prints_subsets_and_steps_and_draws_the_curve(data, run, tmp_path, capsys):
    evaluate.main([*data, f"--checkpoint_dir={run}", f"--curve={tmp_path / 'curve.png'}"])
    rows = {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines()}
    assert [rows[name][0] for name in ("common", "challenging", "full")] == ["2", "1", "3"]
    common, challenging, full = (float(rows[n][4]) for n in ("common", "challenging", "full"))
    assert full == pytest.approx((2 * common + challenging) / 3, abs=0.01)
    assert Image.open(tmp_path / "curve.png").width > 500


def test_the_export_runs_with_tensorflow_alone(tmp_path, portrait):
    export.main([f"--export_dir={tmp_path / 'model'}"])
    crops = portrait[None, 120:360, 140:380][:, ::2, ::2][:, 12:108, 12:108]
    np.save(tmp_path / "crops.npy", crops)
    code = """
        import sys, numpy as np, tensorflow as tf
        serve = tf.saved_model.load(sys.argv[1] + "/model").signatures["serving_default"]
        outputs = serve(crops=np.load(sys.argv[1] + "/crops.npy"))
        np.save(sys.argv[1] + "/landmarks.npy", outputs["landmarks"])
    """
    run_python(code, tmp_path)
    expected = Mdm.from_folder(mdm_tf.SHIPPED_WEIGHTS)(crops).shapes[:, -1] * 78 + 47.5
    np.testing.assert_allclose(np.load(tmp_path / "landmarks.npy"), expected, atol=0.01)
    with pytest.raises(ValueError, match="a new or empty folder"):
        export.main([f"--export_dir={tmp_path / 'model'}"])
