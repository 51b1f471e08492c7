import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest

import mnemoface
from helpers import PORTRAIT
from mnemoface import cli
from mnemoface_core.morphable.face_model import FaceModel


def pytest_addoption(parser):
    parser.addoption("--data-dir", type=Path, help="a folder with the labelled data sets")


def pytest_configure():
    # Test processes run side by side, and TensorFlow's threads would only get in their way.
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")


@pytest.fixture(scope="session")
def data_dir(request):
    return request.config.getoption("--data-dir") or pytest.skip("needs real faces: --data-dir")


@pytest.fixture(scope="session")
def aligner():
    return mnemoface.Aligner()


@pytest.fixture(scope="session")
def portrait():
    image = mnemoface.read_image(PORTRAIT)
    image.flags.writeable = False
    return image


@pytest.fixture(scope="session")
def face(aligner, portrait):
    (found,) = aligner(portrait)
    return found


class Outcome(NamedTuple):
    status: int
    lines: list
    messages: str


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs `mnemoface` with the given arguments, in this process, from the test's folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            cli.main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        lines = [json.loads(line) for line in printed.out.splitlines()]
        return Outcome(ended.value.code, lines, printed.err)

    return run


@pytest.fixture(scope="session")
def aligner_3d():
    return mnemoface.Aligner("3d")


@pytest.fixture(scope="session")
def face_3d(aligner_3d, portrait):
    (found,) = aligner_3d(portrait)
    return found


@pytest.fixture(scope="session")
def face_model():
    return FaceModel.load().cut(30)
