"""The aligner inside someone else's program."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

from helpers import PORTRAIT, group_photo, resized, run_python
from mnemoface import Aligner, process
from mnemoface_ops.library import PATH_VARIABLE


def test_no_state_carries_over(aligner, portrait):
    first, _, again = (aligner(image) for image in (portrait, group_photo(portrait), portrait))
    assert first[0].to_dict() == again[0].to_dict()


def test_results_and_aligners_pickle_and_results_have_a_plain_form(aligner, portrait, face):
    assert pickle.loads(pickle.dumps(face)).to_dict() == face.to_dict()
    assert pickle.loads(pickle.dumps(aligner))(portrait)[0].to_dict() == face.to_dict()
    plain = json.loads(json.dumps(face.to_dict()))
    np.testing.assert_allclose(plain["landmarks"], face.landmarks, atol=1e-3)


def test_threads_may_share_a_new_aligner(aligner, portrait):
    images = [resized(portrait, 0.3 + i / 50) for i in range(32)]
    with ThreadPoolExecutor(8) as pool:
        shared = list(pool.map(Aligner(), images))
    for image, (found,) in zip(images, shared, strict=True):
        np.testing.assert_array_equal(found.landmarks, aligner(image)[0].landmarks)


def test_given_boxes_load_no_detector(portrait, face, monkeypatch):
    monkeypatch.delattr("mnemoface.detector.finder.Finder.__init__")
    assert Aligner()(portrait, [face.box])[0].score > 0.5


def test_memory_levels_off_over_photos_of_many_sizes_and_a_large_one():
    code = """
        import resource, sys, numpy as np, tensorflow as tf, mnemoface
        aligner, image = mnemoface.Aligner(), mnemoface.read_image(sys.argv[1])[::2, ::2]
        aligner(image)
        tf.function = None  # Nothing is traced from here on.
        for first in (0, 400):
            for i in range(first, first + 400):
                assert aligner(image[: 200 + i % 97, : 200 + i % 53])
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)
        aligner(np.ones((4000, 6000, 3), np.uint8))
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)
    """
    early, late, large = map(int, run_python(code, PORTRAIT).stdout.split())
    assert late - early < 10
    assert large - late < 300


_POOL = """
import multiprocessing, sys
import mnemoface

def nose(path):
    try:
        return str(mnemoface.Aligner()(path)[0].landmarks[30])
    except RuntimeError as error:
        return str(error)

def in_pool(method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        return pool.apply_async(nose, [sys.argv[1]]).get(120)

if __name__ == "__main__":
    mnemoface.Aligner()
    print(in_pool("fork"), nose(sys.argv[1]), in_pool("spawn"), in_pool("fork"), sep="\\n")
"""


def test_process_pools_give_the_same_points_or_say_what_to_do(tmp_path, face):
    (tmp_path / "pool.py").write_text(_POOL)
    *results, late_fork = run_python(tmp_path / "pool.py", PORTRAIT).stdout.splitlines()
    assert results == [str(face.landmarks[30])] * 3
    assert "get_context('spawn')" in late_fork


def test_a_call_leaves_the_host_as_it_was():
    code = """
        import logging, os, random, sys
        import numpy as np, tensorflow
        from absl import flags

        def state():
            root = logging.getLogger()
            return (
                root.level, list(root.handlers), flags.FLAGS.is_parsed(), set(flags.FLAGS),
                dict(os.environ), random.getstate(), np.random.get_state()[1].tolist(),
            )

        def no_network(event, arguments):
            assert not event.startswith(("socket.connect", "socket.getaddrinfo")), event

        import cv2, keras
        before = state()
        sys.addaudithook(no_network)
        import mnemoface
        assert mnemoface.Aligner()(sys.argv[1])
        assert state() == before
    """
    assert run_python(code, PORTRAIT).stdout == ""


def test_a_gpus_memory_is_not_reserved(monkeypatch):
    asked = []
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: ["first", "second"])
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", lambda *a: asked.append(a))
    with process.as_guest():
        assert asked == [("first", True), ("second", True)]


@pytest.mark.parametrize("content", [None, b"\x7fELF of another time"])
def test_without_the_op_library_results_are_equal_and_one_message_says_so(tmp_path, face, content):
    if content:
        (tmp_path / "ops.so").write_bytes(content)
    code = """
        import json, sys, mnemoface
        for aligner in (mnemoface.Aligner(), mnemoface.Aligner()):
            (face,) = aligner(sys.argv[1])
        assert not aligner.uses_custom_ops
        print(json.dumps(face.to_dict()))
    """
    result = run_python(code, PORTRAIT, **{PATH_VARIABLE: str(tmp_path / "ops.so")})
    assert result.stderr.count("stock TensorFlow ops") == 1
    np.testing.assert_allclose(json.loads(result.stdout)["landmarks"], face.landmarks, atol=0.2)
