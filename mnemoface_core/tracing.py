"""Lets NumPy code build a TensorFlow graph, so that an export runs the very code that the API does.

Such code changes no array in place, and takes its branches and loops from `flow`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf


class Traced(np.lib.mixins.NDArrayOperatorsMixin):
    """A tensor that NumPy's functions and operators take for an array, with NumPy's types."""

    def __init__(self, tensor: tf.Tensor) -> None:
        self.tensor = tensor
        self.dtype = np.dtype(tensor.dtype.as_numpy_dtype)
        self.ndim = tensor.shape.rank

    def __tf_tensor__(self, dtype: Any = None, name: Any = None) -> tf.Tensor:
        return self.tensor

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        # An augmented assignment gives its name a new value.
        if method != "__call__" or options.keys() - {"out"} or ufunc not in _UFUNCS:
            return NotImplemented
        types = ufunc.resolve_dtypes((*map(_type_of, inputs), None))
        return Traced(_UFUNCS[ufunc](*map(as_tensor, inputs, types)))

    def __array_function__(self, function: Any, _: Any, inputs: Any, options: Any) -> Any:
        if function not in _FUNCTIONS:
            return NotImplemented
        result = _FUNCTIONS[function](*inputs, **options)
        return Traced(result) if tf.is_tensor(result) else result

    def __getattr__(self, name: str) -> Any:
        function: Any = getattr(np, name, None)
        if function not in _FUNCTIONS:
            raise AttributeError(f"a traced array has no {name}")
        return lambda *inputs, **options: function(self, *inputs, **options)

    def __bool__(self) -> bool:
        raise TypeError("a traced array has no value yet; branch with `flow`")

    def __iter__(self) -> Iterator["Traced"]:
        return map(Traced, tf.unstack(self.tensor))

    def __getitem__(self, key: Any) -> "Traced":
        """Slices, and an array of indices or a mask on one axis."""
        key, tensor = list(key) if isinstance(key, tuple) else [key], self.tensor
        for axis, part in enumerate(key):
            if isinstance(part, slice):
                ends = part.start, part.stop, part.step
                key[axis] = slice(*(e if e is None else as_tensor(e, np.int32) for e in ends))
            elif part is not None and part is not Ellipsis and not isinstance(part, int):
                rows = as_tensor(part)
                rows = tf.where(rows)[:, 0] if rows.dtype == tf.bool else rows
                tensor = tf.gather(tensor, rows, axis=axis)
                key[axis : axis + 1] = [slice(None)] * rows.shape.rank
                return Traced(tensor)[tuple(key)] if key else Traced(tensor)
        whole = all(isinstance(part, slice) and part == slice(None) for part in key)
        return Traced(tensor if whole else tensor[tuple(key)])

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple(
            Traced(tf.shape(self.tensor, tf.int64)[axis]) if size is None else size
            for axis, size in enumerate(self.tensor.shape)
        )

    @property
    def real(self) -> "Traced":
        return Traced(tf.math.real(self.tensor))

    @property
    def imag(self) -> "Traced":
        return Traced(tf.math.imag(self.tensor))

    @property
    def T(self) -> "Traced":
        return Traced(tf.transpose(self.tensor, list(range(self.ndim))[::-1]))

    def astype(self, dtype: Any, **layout: Any) -> "Traced":
        return Traced(as_tensor(self, dtype))

    def reshape(self, *shape: Any) -> "Traced":
        return Traced(_reshape(self, shape))

    def view(self, dtype: Any) -> "Traced":
        """Pairs of floats on the last axis as one complex number, or the reverse."""
        if np.dtype(dtype).kind == "c":
            return Traced(tf.complex(*tf.split(self.tensor, 2, -1)))
        return Traced(tf.concat([self.real.tensor, self.imag.tensor], -1))


def as_tensor(value: Any, dtype: Any = None) -> tf.Tensor:
    if not isinstance(value, Traced):
        return tf.constant(np.asarray(value, dtype))
    tensor = value.tensor
    if dtype is None or np.dtype(dtype) == value.dtype:
        return tensor
    if np.dtype(dtype).kind == "c" and value.dtype.kind != "c":
        real = tf.cast(tensor, np.finfo(dtype).dtype)
        return tf.complex(real, tf.zeros_like(real))
    return tf.cast(tensor, np.dtype(dtype))


def as_array(tensor: tf.Tensor) -> Any:
    """The tensor's value if it has one, and otherwise a traced array."""
    return Traced(tensor) if tf.is_symbolic_tensor(tensor) else tensor.numpy()


def _type_of(value: Any) -> Any:
    if type(value) in (int, float, complex):  # Python's numbers adapt to the other operand.
        return type(value)
    return value.dtype if isinstance(value, Traced) else np.asarray(value).dtype


def _alike(values: Sequence[Any]) -> list[tf.Tensor]:
    dtype = np.result_type(*(v if type(v) in (int, float) else _type_of(v) for v in values))
    return [as_tensor(value, dtype) for value in values]


def _reshape(x: Traced, shape: Sequence[Any]) -> tf.Tensor:
    return tf.reshape(x.tensor, tf.stack([as_tensor(size, np.int64) for size in shape]))


def _matmul(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    rows, columns = a[None] if a.shape.rank == 1 else a, b[:, None] if b.shape.rank == 1 else b
    product = tf.matmul(rows, columns)
    product = product[..., 0, :] if a.shape.rank == 1 else product
    return product[..., 0] if b.shape.rank == 1 else product


def _swapaxes(x: Traced, first: int, second: int) -> tf.Tensor:
    order = list(range(x.ndim))
    order[first], order[second] = order[second], order[first]
    return tf.transpose(x.tensor, order)


def _take_along_axis(x: Traced, indices: Traced, axis: int) -> tf.Tensor:
    """The indices have a size of 1 on the axes after `axis`."""
    axis %= x.ndim
    rows = tf.squeeze(indices.tensor, list(range(axis + 1, x.ndim)))
    return tf.gather(x.tensor, rows, axis=axis, batch_dims=axis)


def _reduction(reduce: Callable[..., tf.Tensor]) -> Callable[..., tf.Tensor]:
    return lambda x, axis=None, keepdims=False: reduce(x.tensor, axis, keepdims)


_UFUNCS: dict[np.ufunc, Callable[..., tf.Tensor]] = {
    **{
        getattr(np, name): getattr(tf.math, name)
        for names in (
            "add subtract multiply divide negative abs sign square sqrt pow exp log sin cos ceil",
            "minimum maximum conj equal less less_equal greater greater_equal",
        )
        for name in names.split()
    },
    np.arctan2: tf.atan2,
    np.floor_divide: tf.math.floordiv,
    np.remainder: tf.math.floormod,
    np.bitwise_and: tf.logical_and,
    np.bitwise_or: tf.logical_or,
    np.invert: tf.logical_not,
    np.rint: tf.round,
    np.matmul: _matmul,
    np.hypot: lambda a, b: tf.sqrt(a * a + b * b),
    np.log2: lambda x: tf.math.log(x) / np.log(2),
    np.degrees: lambda x: x * (180 / np.pi),
}

_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.all: _reduction(tf.reduce_all),
    np.any: _reduction(tf.reduce_any),
    np.max: _reduction(tf.reduce_max),
    np.min: _reduction(tf.reduce_min),
    np.prod: _reduction(tf.reduce_prod),
    np.sum: _reduction(tf.reduce_sum),
    np.angle: lambda x: tf.math.angle(x.tensor),
    np.argmax: lambda x, axis: tf.argmax(x.tensor, axis),
    np.argsort: lambda x, kind: tf.argsort(x.tensor, stable=True),
    np.clip: lambda x, low, high: np.minimum(np.maximum(x, low), high),
    np.concatenate: lambda parts, axis=0: tf.concat(_alike(parts), axis),
    np.copy: lambda x: x,
    np.flatnonzero: lambda x: tf.where(tf.reshape(x.tensor, [-1]))[:, 0],
    np.ones_like: lambda x, dtype: tf.ones_like(x.tensor, np.dtype(dtype)),
    np.reshape: _reshape,
    np.shape: lambda x: x.shape,
    np.stack: lambda parts, axis=0: tf.stack(_alike(parts), axis),
    np.swapaxes: _swapaxes,
    np.take: lambda x, indices, axis: tf.gather(x.tensor, as_tensor(indices), axis=axis),
    np.take_along_axis: _take_along_axis,
    np.where: lambda condition, a, b: tf.where(as_tensor(condition), *_alike([a, b])),
}
