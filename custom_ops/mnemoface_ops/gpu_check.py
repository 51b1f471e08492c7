"""Compares the GPU's kernels with the CPU's through TensorFlow, and times both.

python -m mnemoface_ops.gpu_check

The exit status is 0 if all agree, and otherwise 1.
"""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from mnemoface_ops import extract_patches, rasterize
from mnemoface_ops.library import PATH_VARIABLE, has_gpu_kernels

TOLERANCE = 1e-4  # Of an array's largest value.
_ROUNDS = 5


class Case(NamedTuple):
    name: str
    function: Callable[..., Sequence[tf.Tensor]]
    inputs: Sequence[np.ndarray]


def _patches(name: str, shape: tuple[int, ...], points: int, size: int, spacing: float) -> Case:
    """Bytes for 3 channels, and otherwise floats. Both gradients are among the results."""
    random, (batch, height, width, channels) = np.random.default_rng(0), shape
    images = random.uniform(0, 255, shape).astype(np.uint8 if channels == 3 else np.float32)
    # Positions are then exact on both devices, whose slopes could differ at a pixel's edge.
    centres = random.integers(-128, 64 * max(height, width) + 128, (batch, points, 2)) / 64
    edges = [(0, 0), (-1, -1), (width - 1, height - 1), (width, 0), (np.nan, 1), (1, np.inf)]
    centres[:, : len(edges)] = np.array(edges)[:points]
    gradient = random.normal(size=(batch, points, size, size, channels)).astype(np.float32)

    def run(images: tf.Tensor, centres: tf.Tensor, gradient: tf.Tensor) -> list[tf.Tensor]:
        sources = [centres, images] if images.dtype.is_floating else [centres]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            patches = extract_patches(images, centres, size, spacing)
        return [patches, *tape.gradient(patches, sources, gradient)]

    return Case(f"Patches and gradients: {name}", run, (images, centres.astype("f4"), gradient))


def _raster(name: str, batch: int, count: int, side: int, reach: float, level: bool) -> Case:
    random = np.random.default_rng(0)
    corners = random.uniform(0, side, (batch, count, 1, 3))
    corners = corners + random.uniform(-reach, reach, (batch, count, 3, 3))
    if level:
        corners[..., 2] = random.integers(-1, 2, (batch, count, 1))
    corners[:, :1, 0, 0] = np.nan
    triangles = np.arange(3 * count, dtype=np.int32).reshape(-1, 3)
    vertices = corners.reshape(batch, 3 * count, 3).astype(np.float32)
    return Case(f"Z-buffer: {name}", lambda v: rasterize(v, triangles, side, side + 3), (vertices,))


def cases() -> Iterator[Case]:
    yield _patches("68 of 24 px in 16 RGB images", (16, 224, 224, 3), 68, 24, 1.0)
    yield _patches("68 of 4 px in 64 maps", (64, 24, 24, 16), 68, 4, 1.0)
    yield _patches("spaced and reversed", (2, 9, 7, 5), 30, 6, -1.75)
    yield _patches("one pixel", (2, 1, 1, 1), 20, 1, 1.0)
    yield _patches("no points", (2, 4, 4, 2), 0, 2, 1.0)
    yield _raster("7,500 triangles in 16 images", 16, 7500, 200, 4, level=False)
    yield _raster("large triangles", 1, 12, 600, 900, level=False)
    yield _raster("equal depths", 3, 400, 40, 20, level=True)
    yield _raster("no triangles", 2, 0, 5, 1, level=False)


def run_on(device: str, case: Case) -> tuple[list[np.ndarray], float]:
    """The results, and the milliseconds of a call with its inputs on the device."""
    with tf.device(device):
        inputs, function = [tf.identity(x) for x in case.inputs], tf.function(case.function)
        results = [result.numpy() for result in function(*inputs)]
        start = time.perf_counter()
        for _ in range(_ROUNDS):
            function(*inputs)
            tf.test.experimental.sync_devices()
    return results, (time.perf_counter() - start) * 1000 / _ROUNDS


def difference(right: Sequence[np.ndarray], others: Sequence[np.ndarray]) -> float:
    """The largest difference, over its array's largest value. Integers must be equal."""
    worst = 0.0
    for first, second in zip(right, others, strict=True):
        unequal = first != second
        gaps = np.abs(first[unequal] - second[unequal])
        if gaps.size and (first.dtype.kind == "i" or not np.isfinite(gaps).all()):
            return np.inf
        worst = max(worst, gaps.max(initial=0) / np.abs(first[np.isfinite(first)]).max(initial=1))
    return float(worst)


def main() -> None:
    if not has_gpu_kernels():
        sys.exit(f"The op library has no GPU kernels. Set {PATH_VARIABLE} to one that has.")
    if not tf.config.list_physical_devices("GPU"):
        sys.exit("TensorFlow sees no GPU.")
    tf.config.set_soft_device_placement(False)  # Or a missing kernel would run on the CPU.
    print("| Case | Difference | CPU, ms | GPU, ms | |\n| --- | --- | --- | --- | --- |")
    failed = False
    for case in cases():
        (right, cpu), (others, gpu) = run_on("CPU", case), run_on("GPU:0", case)
        wrong = (gap := difference(right, others)) > TOLERANCE
        print(f"| {case.name} | {gap:.1e} | {cpu:.2f} | {gpu:.2f} | {'WRONG' if wrong else 'ok'} |")
        failed |= wrong
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
