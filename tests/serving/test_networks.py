import re
import shutil

import numpy as np
import pytest

import ddfa_tf
import mdm_tf
from benchmarks.runtimes import RUNTIMES
from ddfa_tf.model import Ddfa
from ddfa_tf.settings import DdfaSettings
from helpers import PORTRAIT, ROOT, error, resized, run_python
from mdm_tf.model import Mdm
from mnemoface import Aligner, detector
from mnemoface.detector.network import BOX_UNIT, DetectorNetwork
from mnemoface.exporting.networks import named_signatures


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    return {kind: Aligner("both").export(tmp_path_factory.mktemp(kind), kind) for kind in RUNTIMES}


@pytest.fixture(scope="module")
def signatures():
    networks = ((DetectorNetwork, detector), (Mdm, mdm_tf), (Ddfa, ddfa_tf))
    models = [network.from_folder(package.SHIPPED_WEIGHTS) for network, package in networks]
    return dict(pair for model in models for pair in named_signatures(model))


@pytest.mark.parametrize("stem", ["detector", "mdm", "mdm_locate", "ddfa", "ddfa_locate"])
def test_each_runtime_gives_keras_outputs(exports, signatures, portrait, stem):
    function, spec = signatures[stem]
    side = spec.shape[1] or 112
    face = resized(portrait[100:370, 130:400], side / 270)
    inputs = [np.stack([face, face[:, ::-1], np.rot90(face)]), face[None]]
    inputs += [] if spec.shape[1] else [portrait[None, :176, :208]]
    runners = [load(exports[kind] / stem) for kind, load in RUNTIMES.items()]
    for pixels in map(np.ascontiguousarray, inputs):
        expected = function(pixels)
        for outputs in (run(pixels) for run in runners):
            assert set(outputs) == set(expected)
            for name, values in outputs.items():
                in_px = "landmarks" in name or name in ("centre", "size")
                tolerance = 0.05 if in_px else 0.05 / BOX_UNIT
                np.testing.assert_allclose(values, expected[name], atol=tolerance, err_msg=name)


def test_the_manuals_onnx_example_needs_no_tensorflow(exports, aligner, tmp_path, monkeypatch):
    page = (ROOT / "docs/serving.md").read_text()
    (example,) = re.findall("```py\n(import cv2.*?)```", page, re.DOTALL)
    shutil.copy(PORTRAIT, tmp_path / "photo.jpg")
    shutil.copytree(exports["onnx"], tmp_path / "networks")
    monkeypatch.chdir(tmp_path)
    run_python(f"import sys\nsys.modules['tensorflow'] = None\n{example}np.save('p', landmarks)")
    (face,) = aligner(PORTRAIT, [(170, 130, 360, 340)])
    assert error(np.load("p.npy"), face.landmarks) < 0.015


def test_a_pncc_stream_is_refused_by_name_and_leaves_no_files(face_model, tmp_path):
    Ddfa(DdfaSettings(streams="both", stages=1), face_model).save_folder(tmp_path / "own")
    with pytest.raises(ValueError, match="no Z-buffer"):
        Aligner("3d", model_3d=tmp_path / "own").export(tmp_path / "out", "litert")
    assert [path.name for path in tmp_path.iterdir()] == ["own"]
