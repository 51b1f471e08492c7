"""Halves arrays of pixels: with the op library where it is faster, and otherwise with OpenCV."""

import cv2
import numpy as np

from mnemoface_ops.library import compiled_functions


def halve(image: np.ndarray) -> np.ndarray:
    """Averages 2 x 2 blocks. An odd last row or column is dropped."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    is_rgb = image.dtype == np.uint8 and image.shape[2:] == (3,) and image.strides[1:] == (3, 1)
    if is_rgb and (library := compiled_functions()):
        out = np.empty((height, width, 3), np.uint8)
        if library.MnemofaceHalve(
            image.ctypes.data, image.strides[0], height, width, out.ctypes.data
        ):
            return out
    return cv2.resize(
        image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA
    )
