import numpy as np
import pytest
import tensorflow as tf

import small_data
from helpers import resized
from mnemoface import Aligner, detector
from mnemoface.detector import evaluate, scoring, train
from mnemoface.detector.batches import cell_targets
from mnemoface.detector.finder import Finder
from mnemoface.detector.network import DetectorNetwork
from mnemoface_core import boxes, model_files


def test_cell_targets():
    rows = [[4, -4, 32, 32, 1], [-44, -44, 32, 32, 0], [44, 44, 5, 5, 1]]
    targets = {k: v.numpy()[0] for k, v in cell_targets(tf.constant([rows], tf.float32)).items()}
    assert np.argwhere(targets["positive"]).tolist() == [[7, 8]]
    np.testing.assert_allclose(targets["box"][7, 8], 0, atol=1e-6)
    assert targets["ignored"][7, 9] and targets["ignored"][2, 2]
    assert not targets["ignored"][13, 13]  # So small a face is another level's.


def test_a_duplicate_is_a_false_find_and_an_unclear_face_does_not_count():
    faces = np.array([[0, 0, 50, 50], [100, 0, 150, 50], [200, 0, 250, 50]], float)
    scene = {"boxes": faces, "clear": np.array([True, False, True])}
    tally = scoring.tally([scene], [(faces[[0, 0, 1]], np.array([0.9, 0.8, 0.7]))], 40)
    assert (tally.recall, tally.precision) == (0.5, 0.5)


def test_faces_on_the_seams_of_tiles_are_found_once(portrait):
    head = resized(portrait[60:380, 130:390], 0.2)
    crowd = np.tile(head, (14, 17, 1))
    found, _ = Finder(DetectorNetwork.from_folder(detector.SHIPPED_WEIGHTS)).find(crowd, 20, 0.5)
    cells = (found[:, :2] + found[:, 2:]) / 2 // head.shape[1::-1]
    assert len(found) == len(np.unique(cells, axis=0)) == 14 * 17


def test_training_learns_to_find_a_drawn_face(tmp_path, capsys):
    small_data.write_300w(tmp_path)
    small_data.write_scenes(tmp_path)
    data = [f"--data_dir={tmp_path}", f"--tfds_dir={tmp_path / '.tfds'}"]
    small = ["--datasets=300w", "--batch_size=8", "--max_steps=150", "--warmup_steps=10"]
    train.main([*data, "--config=default", *small, f"--train_dir={tmp_path / 'run'}"])
    assert model_files.read(tmp_path / "run/model.npz", "detector")[0]["notes"]["step"] == 150
    image, points = small_data.drawn_face(50)
    faces = Aligner(detector=tmp_path / "run", min_score=0)(image)
    found = np.array([face.box for face in faces])
    assert boxes.overlap(found, boxes.around(points)[None]).max() > 0.4
    evaluate.main([*data, f"--checkpoint_dir={tmp_path / 'run'}"])
    assert "2 photos, 2 clear faces" in capsys.readouterr().out


@pytest.mark.parametrize("width", [22, 34, 60, 100, 170])
def test_min_face(portrait, face, width):
    image = resized(portrait, width / (face.box[2] - face.box[0]))
    assert len(Aligner(min_face=20)(image)) == 1
    assert len(Aligner(min_face=2 * width)(image)) == 0
