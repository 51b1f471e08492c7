"""Branches and loops that run at once on arrays, and become part of the graph on traced ones."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import tensorflow as tf

from mnemoface_core.graphs import concrete
from mnemoface_core.tracing import Traced, as_tensor

T = TypeVar("T")  # An array, or a dataclass of arrays that have one row for each item.


def _mapped(function: Callable[..., Any], *values: T) -> T:
    kind = type(values[0])
    if not hasattr(kind, "__dataclass_fields__"):
        return function(*values)
    return kind(*map(function, *(vars(value).values() for value in values)))


def taken(values: T, rows: Any) -> T:
    return _mapped(lambda column: column[rows], values)


def joined(parts: list[T]) -> T:
    return parts[0] if len(parts) == 1 else _mapped(lambda *cs: np.concatenate(cs), *parts)


def when(condition: Any, change: Callable[[], T], otherwise: T) -> T:
    """`change() if condition else otherwise`."""
    if not isinstance(condition, Traced):
        return change() if condition else otherwise

    def tensors(values: T) -> list[tf.Tensor]:
        found: list[tf.Tensor] = []
        _mapped(lambda new, old: found.append(as_tensor(new, old.dtype)), values, otherwise)
        return found

    results = tf.cond(condition.tensor, lambda: tensors(change()), lambda: tensors(otherwise))
    remaining = iter(tf.nest.flatten(results))
    return _mapped(lambda _: Traced(next(remaining)), otherwise)


def revised(values: T, mask: Any, revise: Callable[[np.ndarray], T]) -> T:
    """The values with `revise(rows)` in the rows that the mask picks. It may reuse their memory."""
    rows = np.flatnonzero(mask)

    def put(column: Any, new: Any) -> Any:
        if not isinstance(column, Traced):
            column[rows] = new
            return column
        places, updates = as_tensor(rows[:, None]), as_tensor(new, column.dtype)
        return Traced(tf.tensor_scatter_nd_update(column.tensor, places, updates))

    return when(rows.shape[0] > 0, lambda: _mapped(put, values, revise(rows)), values)


def repeated(step: Callable[..., tuple[Any, ...]], going: Any, *state: Any) -> tuple[Any, ...]:
    """`while going: going, *state = step(*state)`. All but the last axis of a value may change."""
    if not isinstance(going, Traced):
        while going:
            going, *changed = step(*state)
            state = tuple(changed)
        return state
    first = [as_tensor(value) for value in (going, *state)]

    def body(_: tf.Tensor, *last: tf.Tensor) -> list[tf.Tensor]:
        values = step(*map(Traced, last))
        return [as_tensor(v, t.dtype.as_numpy_dtype) for v, t in zip(values, first, strict=True)]

    shapes = [tf.TensorShape([None] * (t.shape.rank - 1) + [*t.shape[-1:]]) for t in first]
    return tuple(map(Traced, tf.while_loop(lambda going, *_: going, body, first, shapes)[1:]))


def gathered(part: Callable[[Any], np.ndarray], count: Any) -> Any:
    """The rows of `part(0)`, `part(1)` and so on. Only a traced count may be 0."""
    if not isinstance(count, Traced):
        return joined([part(i) for i in range(count)])
    function = concrete(lambda i: as_tensor(part(Traced(i))), tf.TensorSpec([], tf.int64))
    row, dtype = function.output_shapes[1:], function.output_dtypes
    _, rows = tf.while_loop(
        lambda i, _: i < count.tensor,
        lambda i, rows: (i + 1, tf.concat([rows, function(i)], 0)),
        (tf.constant(0, tf.int64), tf.zeros([0, *row], dtype)),
        (tf.TensorShape([]), tf.TensorShape([None, *row])),
        parallel_iterations=1,
    )
    return Traced(rows)


def require(condition: Any, message: str) -> None:
    """Raises a ValueError, or makes the graph fail, unless the condition holds."""
    if isinstance(condition, Traced):
        tf.debugging.Assert(condition.tensor, [message])
    elif not condition:
        raise ValueError(message)
