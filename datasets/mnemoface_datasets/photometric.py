"""Changes to the colour and the sharpness of [batch, size, size, 3] crops with values in 0..255."""

import functools

import numpy as np
import tensorflow as tf

from mnemoface_datasets.randomness import Random

_LUMA = (0.299, 0.587, 0.114)
_NOISE_VALUES = 1 << 21


@functools.cache
def _noise_pool() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(_NOISE_VALUES, np.float32)


@tf.function(jit_compile=True)
def _relight(
    crops: tf.Tensor, light: tf.Tensor, curve: tf.Tensor, haze: tf.Tensor, noise: tf.Tensor
) -> tf.Tensor:
    crops += curve * crops * (1 - crops / 255)
    crops = crops * light[..., None] + haze
    return tf.clip_by_value(crops + noise[0] * noise[1], 0.0, 255.0)


def recolour(rng: Random, crops: tf.Tensor) -> tf.Tensor:
    """Random saturation, white balance, tone curve, uneven light, haze and sensor noise."""
    count, size = crops.shape[:2]
    grey = rng.chance([count, 1, 1], 0.12)
    saturation = tf.where(grey, 0.0, rng.uniform([count, 1, 1], 0.5, 1.4))
    gains = tf.where(grey, 1.0, tf.exp(rng.normal([count, 1, 3], 0.1)))
    mix = (saturation * tf.eye(3) + (1 - saturation) * tf.constant(_LUMA)[:, None]) * gains
    crops = tf.reshape(tf.reshape(crops, [count, -1, 3]) @ mix, crops.shape)

    blotches = rng.normal([count, 4, 4, 1], rng.uniform([count, 1, 1, 1], 0.0, 0.3))
    exposure = rng.uniform([count, 1, 1, 1], -0.7, 0.25)
    light = tf.image.resize(tf.exp(blotches + exposure), [size, size])[..., 0]
    # A slice of stored noise is far cheaper than fresh noise.
    values = size * size * 3
    start = rng.integers([], _NOISE_VALUES - values)
    noise = tf.reshape(tf.slice(_noise_pool(), [start], [values]), [size, size, 3])
    return _relight(
        crops,
        light,
        rng.uniform([count, 1, 1, 1], -0.7, 0.8),
        40 * rng.uniform([count, 1, 1, 1]) ** 3,
        (noise, 9 * rng.uniform([count, 1, 1, 1]) ** 4),
    )


def blur_some(rng: Random, crops: tf.Tensor, share: float, most: float) -> tf.Tensor:
    """Lowers the resolution of about `share` of the crops, by a factor of up to `most`."""
    count, size = crops.shape[:2]
    chosen = tf.argsort(rng.uniform([count]))[: round(count * share)]
    factors = rng.log_uniform([], 1.3, most) * rng.log_uniform([2], 0.85, 1.15)
    small = tf.cast(size / factors, tf.int32)
    blurred = tf.image.resize(tf.gather(crops, chosen), small, antialias=True)
    return tf.tensor_scatter_nd_update(crops, chosen[:, None], tf.image.resize(blurred, [size] * 2))
