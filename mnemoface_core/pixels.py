"""The steps that touch an image's pixels: on an array, or with equal ops on a traced one."""

from typing import Any

import cv2
import numpy as np
import tensorflow as tf

from mnemoface_core.tracing import Traced, as_tensor
from mnemoface_ops import extract_patches, halving


def _to_bytes(values: tf.Tensor) -> Any:
    return Traced(tf.cast(values + 0.5, tf.uint8))


def halve(image: np.ndarray) -> np.ndarray:
    """Averages 2 x 2 blocks. An odd last row or column is dropped."""
    if isinstance(image, Traced):
        floats = as_tensor(image, np.float32)[None]
        return _to_bytes(tf.nn.avg_pool2d(floats, 2, 2, "VALID")[0])
    return halving.halve(image)


def resize(image: np.ndarray, height: Any, width: Any, averaging: Any) -> np.ndarray:
    """With `averaging`, a pixel is the mean of its area. Otherwise it is a bilinear sample."""
    if isinstance(image, Traced):
        size = as_tensor(np.stack([height, width]), np.int32)
        return _to_bytes(
            tf.cond(
                as_tensor(averaging),
                lambda: tf.image.resize(image.tensor, size, "area"),
                lambda: tf.image.resize(image.tensor, size, "bilinear"),
            )
        )
    method = cv2.INTER_AREA if averaging else cv2.INTER_LINEAR_EXACT
    return cv2.resize(image, (int(width), int(height)), interpolation=method)


def pad(image: np.ndarray, below: Any, right: Any) -> Any:
    """Adds black rows and columns."""
    if isinstance(image, Traced):
        rows, columns = (as_tensor(count, np.int32) for count in (below, right))
        return Traced(tf.pad(image.tensor, [[0, rows], [0, columns], [0, 0]]))
    return cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_CONSTANT)


def mirrored(crops: np.ndarray) -> Any:
    """[crops, size, size, 3], each with its left and right exchanged."""
    if isinstance(crops, Traced):
        return Traced(tf.reverse(crops.tensor, [2]))
    return cv2.flip(crops.reshape(-1, *crops.shape[2:]), 1).reshape(crops.shape)


def sample(image: np.ndarray, corner: Any, step: Any, size: int, out: Any = None) -> Any:
    """Bilinear samples at `corner + step * (column + i row)`. Outside the image is black."""
    if isinstance(image, Traced):
        grid = corner + step * (np.arange(size) + 1j * np.arange(size)[:, None]).reshape(1, -1, 1)
        samples = extract_patches(image.tensor[None], grid.view(float).tensor, 1)
        return _to_bytes(tf.reshape(samples, [size, size, 3]))
    matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    return cv2.warpAffine(image, matrix, (size, size), out, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
