import shutil
import subprocess

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import kernels

from helpers import ROOT
from mnemoface_ops import gpu_check, stock_ops
from mnemoface_ops.library import has_gpu_kernels, library_path

needs_kernels = pytest.mark.skipif("not has_gpu_kernels()", reason="needs --config=cuda's library")
needs_gpu = pytest.mark.skipif("not tf.config.list_physical_devices('GPU')", reason="needs a GPU")
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
CASES = list(gpu_check.cases())


def stand_alone_check(*arguments):
    result = subprocess.run(["make", "-s", "gpu-check", *arguments], cwd=ROOT, capture_output=True)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    return result.stdout.decode()


@needs_nvcc
def test_the_gpus_threads_agree_with_the_cpu_when_run_on_the_host():
    assert stand_alone_check("CHECK=--on-host").count("| ok |") == 27


@needs_nvcc
@needs_gpu
def test_the_stand_alone_check_passes_on_a_gpu():
    assert stand_alone_check().count("| ok |") == 27


@needs_kernels
@needs_gpu
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_gpu_agrees_with_the_cpu_through_tensorflow(case):
    right, others = (gpu_check.run_on(device, case)[0] for device in ("CPU", "GPU:0"))
    assert gpu_check.difference(right, others) <= gpu_check.TOLERANCE


@needs_kernels
@pytest.mark.parametrize(
    ("op", "on_host"),
    [
        ("ExtractPatches", ["spacing", "size"]),
        ("ExtractPatchesImageGrad", ["spacing", "size"]),
        ("ExtractPatchesCentreGrad", ["spacing", "size"]),
        ("Rasterize", ["triangles", "size"]),
    ],
)
def test_the_cuda_library_registers_a_kernel_for_each_device(op, on_host):
    registered = kernels.get_registered_kernels_for_op(f"Mnemoface{op}").kernel
    found = {kernel.device_type: list(kernel.host_memory_arg) for kernel in registered}
    assert found == {"CPU": [], "GPU": on_host}


@needs_kernels
def test_the_cuda_library_holds_code_for_each_architecture():
    content = library_path().read_bytes()
    assert all(f"-arch sm_{number}".encode() in content for number in (75, 80, 86, 89, 90))


@pytest.mark.parametrize("case", [CASES[2], CASES[4], CASES[7]], ids=lambda case: case.name)
def test_the_check_accepts_the_stock_ops(case):
    right, _ = gpu_check.run_on("CPU", case)
    with stock_ops():
        others, _ = gpu_check.run_on("CPU", case)
    assert gpu_check.difference(right, others) <= gpu_check.TOLERANCE


def test_the_check_notices_a_wrong_value_or_winner():
    right = [np.array([100, -np.inf], np.float32), np.array([7000, 3])]
    assert gpu_check.difference(right, right) == 0
    assert gpu_check.difference(right, [right[0] + 1, right[1]]) == pytest.approx(0.01)
    assert gpu_check.difference(right, [right[0] * np.nan, right[1]]) == np.inf
    assert gpu_check.difference(right, [right[0], right[1] + 1]) == np.inf


def test_the_check_fails_where_it_cannot_run():
    if has_gpu_kernels() and tf.config.list_physical_devices("GPU"):
        pytest.skip("it can run here")
    with pytest.raises(SystemExit, match="no GPU"):
        gpu_check.main()
