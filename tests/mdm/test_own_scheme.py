import cv2
import numpy as np
import pytest
import tensorflow as tf

import small_data
from helpers import moved_points, warped
from mdm_tf import evaluate, export, train
from mnemoface import Aligner
from mnemoface.crops import five_points
from mnemoface_datasets.pts import format_pts


def test_five_points_from_a_few_photos_work_with_the_shipped_detector(
    portrait, face, tmp_path, capsys
):
    five = five_points(face.landmarks)
    for index in range(6):
        matrix = cv2.getRotationMatrix2D((260, 240), 4 * index - 10, 0.5 + index / 20)
        points = moved_points(five, matrix)
        points[2] = points[2] if index % 3 else -2  # The file says -1 -1: no label.
        small_data.save(tmp_path / f"mine/{index}.png", warped(portrait, matrix))
        (tmp_path / f"mine/{index}.pts").write_text(format_pts(points))
    data, run = [f"--data_dir={tmp_path}", f"--tfds_dir={tmp_path / '.tfds'}"], tmp_path / "run"
    flags = ["--config=own", "--datasets=mine", "--mirror=0:1,3:4", "--batch_size=8"]
    train.main(
        [
            *data,
            *flags,
            "--max_steps=150",
            "--initial_learning_rate=0.004",
            "--warmup_steps=5",
            f"--train_dir={run}",
        ]
    )

    aligner = Aligner(model_2d=run)
    (found,) = aligner(portrait)
    assert np.linalg.norm(found.landmarks - five, axis=1).max() < 6
    assert [len(frame.faces) for frame in aligner.track([portrait] * 3)] == [1, 1, 1]
    for call in (lambda: found.crop(portrait), lambda: Aligner("both", model_2d=run)):
        with pytest.raises(ValueError, match="68 points"):
            call()

    scoring = ["--dataset=mine", "--split=validation", f"--curve={tmp_path / 'curve.png'}"]
    evaluate.main([*data, *scoring, f"--checkpoint_dir={run}"])
    assert "the box's size" in capsys.readouterr().out
    export.main([f"--checkpoint_dir={run}", f"--export_dir={tmp_path / 'saved'}"])
    serve = tf.saved_model.load(tmp_path / "saved").signatures["serving_default"]
    assert serve(crops=np.zeros((1, 96, 96, 3), np.uint8))["landmarks"].shape == (1, 5, 2)
