import json

import numpy as np
import pytest

import ddfa_tf
import mdm_tf
from mnemoface import Aligner, ModelFileError, detector
from mnemoface_core import model_files
from mnemoface_core.files import atomic_writer

SHIPPED = mdm_tf.SHIPPED_WEIGHTS / "model.npz"


def test_shipped_weights_are_small():
    assert SHIPPED.stat().st_size <= 10e6
    assert (ddfa_tf.SHIPPED_WEIGHTS / "model.npz").stat().st_size <= 15e6
    assert (detector.SHIPPED_WEIGHTS / "model.npz").stat().st_size <= 2e6


@pytest.mark.parametrize("kept", [0, 3, 5000, -40])
def test_truncated_weights_are_named(tmp_path, kept):
    (tmp_path / "model.npz").write_bytes(SHIPPED.read_bytes()[:kept])
    with pytest.raises(ModelFileError, match=f"{tmp_path}/model.npz is damaged"):
        Aligner(model_2d=tmp_path)


def test_another_format_version_is_named(tmp_path):
    header = json.dumps({"format_version": 99, "kind": "mdm"}).encode()
    np.savez(tmp_path / "model.npz", header=np.frombuffer(header, np.uint8))
    with pytest.raises(ModelFileError, match=r"model\.npz has format version 99"):
        Aligner(model_2d=tmp_path)


def test_a_missing_model_and_one_of_another_kind_are_named(tmp_path):
    with pytest.raises(ModelFileError, match=f"cannot read {tmp_path}"):
        Aligner(model_2d=tmp_path)
    with pytest.raises(ModelFileError, match="of the kind 'detector'"):
        Aligner(model_2d=detector.SHIPPED_WEIGHTS)


def test_pickles_are_not_loaded(tmp_path):
    np.savez(tmp_path / "model.npz", header=np.array([{}], object))
    with pytest.raises(ModelFileError, match="damaged"):
        model_files.read(tmp_path / "model.npz", "mdm")


def test_a_write_that_breaks_off_leaves_the_old_file(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_writer(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [p.read_text() for p in tmp_path.iterdir()] == ["old"]
