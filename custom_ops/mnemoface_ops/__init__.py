"""Mnemoface's TensorFlow ops. Each has an equal on stock ops, for where the library is missing."""

from mnemoface_ops.layers import ExtractPatches, Rasterize
from mnemoface_ops.library import stock_ops, uses_custom_ops
from mnemoface_ops.patches import extract_patches
from mnemoface_ops.rasterizing import Raster, interpolate, rasterize

__all__ = [
    "ExtractPatches",
    "Raster",
    "Rasterize",
    "extract_patches",
    "interpolate",
    "rasterize",
    "stock_ops",
    "uses_custom_ops",
]
