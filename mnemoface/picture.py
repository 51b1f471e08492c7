"""An RGB array that shows itself in a notebook, and its encoded forms."""

import io
from typing import Any

import numpy as np
from PIL import Image


def encoded(pixels: np.ndarray, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


class Picture(np.ndarray):
    def _repr_png_(self) -> bytes | None:
        is_picture = self.dtype == np.uint8 and self.shape[2:] == (3,) and self.size
        return encoded(self, "PNG", compress_level=1) if is_picture else None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array  # What is computed from it is a plain array.
