"""Installs the project outside the checkout, with only what it declares."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from helpers import PORTRAIT, ROOT

_IN_3D = ("--mode=both", "--save=glb")
UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*arguments, cwd):
    names = set(os.environ) - {"PYTHONPATH", "MNEMOFACE_OPS_LIBRARY"}
    environment = {name: os.environ[name] for name in names}
    result = subprocess.run(arguments, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the files as they stand, without what was built from them."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *step, cwd=copy)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_finds_a_face_on_the_compiled_ops(repository, tmp_path, face, source):
    if source == "wheel":  # This builds the source archive, and the wheel from that.
        run(*UV, "build", "--python", sys.executable, "--out-dir", tmp_path, cwd=repository)
    requirement = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+file://{repository}"
    run(*UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(*UV, "pip", "install", "--python", "env/bin/python", requirement, cwd=tmp_path)

    line = json.loads(run("env/bin/mnemoface", "align", PORTRAIT, *_IN_3D, cwd=tmp_path))
    assert (tmp_path / "out/grace_hopper.glb").stat().st_size > 100_000
    np.testing.assert_allclose(line["faces"][0]["landmarks"], face.landmarks, atol=0.01)
    code = (
        "import importlib.util, mnemoface, mdm_tf.train, mdm_tf.evaluate, mnemoface.detector.train;"
        "assert mnemoface.Aligner().uses_custom_ops;"
        "assert (mdm_tf.train.CONFIGS / 'paper.flags').exists();"
        "assert not any(map(importlib.util.find_spec, ['datasets', 'custom_ops', 'tests']))"
    )
    run("env/bin/python", "-c", code, cwd=tmp_path)
    shutil.rmtree(tmp_path / "env")
