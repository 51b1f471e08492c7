"""Lets one function serve NumPy arrays, where speed matters, and tensors, where gradients do."""

from typing import Any

import keras
import numpy as np

from mnemoface_core.tracing import Traced

Array = Any  # A NumPy array, a traced one, or a TensorFlow tensor.


def namespace(array: Array) -> Any:
    """The module of NumPy-like functions that keeps the array's kind."""
    return np if isinstance(array, np.ndarray | Traced) else keras.ops
