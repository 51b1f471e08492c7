"""Mnemoface's TensorFlow ops. Each has an equal on stock ops, for where the library is missing."""

from mnemoface_ops.layers import ExtractPatches
from mnemoface_ops.library import stock_ops, uses_custom_ops
from mnemoface_ops.patches import extract_patches

__all__ = ["ExtractPatches", "extract_patches", "stock_ops", "uses_custom_ops"]
