import os
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import run_python
from mnemoface_ops.library import PATH_VARIABLE, library_path


@pytest.mark.parametrize("lanes", ["4", "8"])
def test_narrower_vector_instructions_pass_the_same_tests(lanes):
    others = [str(p) for p in Path(__file__).parent.glob("test_*.py") if p != Path(__file__)]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-k", "equal or fused", *others],
        env={**os.environ, "MNEMOFACE_MAX_LANES": lanes},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout


def test_the_environment_chooses_the_library(tmp_path):
    copy = tmp_path / "other.so"
    copy.write_bytes(library_path().read_bytes())
    code = """
        import mnemoface_ops
        assert mnemoface_ops.uses_custom_ops()
        print(open("/proc/self/maps").read())
    """
    loaded = run_python(code, **{PATH_VARIABLE: str(copy)}).stdout
    assert str(copy) in loaded
    assert "libmnemoface_ops.so" not in loaded


_COUNT_THREADS = """
    import os, pathlib, sys
    if sys.argv[1] == "affinity":
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    import tensorflow as tf
    from mnemoface_ops import extract_patches
    if sys.argv[1] == "setting":
        tf.config.threading.set_intra_op_parallelism_threads(1)
    images, centres = tf.zeros([8, 64, 64, 16]), tf.zeros([8, 500, 2])
    extract_patches(images[:1], centres[:1, :1], 8)
    before = len(os.listdir("/proc/self/task"))
    extract_patches(images, centres, 8)
    print(len(os.listdir("/proc/self/task")) - before)
"""


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize("limit", ["none", "affinity", "setting", "environment"])
def test_the_hosts_limit_on_threads_holds(limit):
    threads = "1" if limit == "environment" else "0"
    started = int(run_python(_COUNT_THREADS, limit, TF_NUM_INTRAOP_THREADS=threads).stdout)
    assert (started > 0) == (limit == "none")
