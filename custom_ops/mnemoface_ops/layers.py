"""Keras layers for the custom ops."""

from typing import Any

import keras
import tensorflow as tf

from mnemoface_ops.patches import extract_patches
from mnemoface_ops.rasterizing import Raster, rasterize


@keras.saving.register_keras_serializable("mnemoface")
class ExtractPatches(keras.layers.Layer):
    """`extract_patches` as a layer: `ExtractPatches(size)(images, centres)`."""

    def __init__(self, size: int, spacing: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**{"autocast": False, **kwargs})
        self.size = size
        self.spacing = spacing
        self.supports_jit = False  # XLA cannot compile a custom op.

    def call(self, images: tf.Tensor, centres: tf.Tensor) -> tf.Tensor:
        return extract_patches(images, centres, self.size, self.spacing)

    def compute_output_shape(
        self, images_shape: tuple[int | None, ...], centres_shape: tuple[int | None, ...]
    ) -> tuple[int | None, ...]:
        return (*centres_shape[:2], self.size, self.size, images_shape[-1])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "size": self.size, "spacing": self.spacing}


@keras.saving.register_keras_serializable("mnemoface")
class Rasterize(keras.layers.Layer):
    """`rasterize` as a layer: `Rasterize(height, width)(vertices, triangles)`."""

    def __init__(self, height: int, width: int, **kwargs: Any) -> None:
        super().__init__(**{"autocast": False, **kwargs})
        self.height = height
        self.width = width
        self.supports_jit = False

    def call(self, vertices: tf.Tensor, triangles: tf.Tensor) -> Raster:
        return rasterize(vertices, triangles, self.height, self.width)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "height": self.height, "width": self.width}
