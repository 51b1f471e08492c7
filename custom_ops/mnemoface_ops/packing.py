"""Lays out and rounds weights as the fused kernels read them."""

import numpy as np

PANEL = 16

_LARGEST_SUM = 2**18  # Of a column of shorts. Inputs are below 2**13, so products sum to 31 bits.
# With fewer inputs to an output, rounding them costs more than it saves.
_FEWEST_IN_MAPS, _FEWEST_IN_ROWS = 32, 144
_MOST_ROUNDED = 2**14

# [panels, lanes, 16] int32, each of which holds several integers; and each column's scale.
Rounded = tuple[np.ndarray, np.ndarray]
_NOT_ROUNDED = np.zeros((0, 0, PANEL), np.int32), np.zeros(0, np.float32)


def in_panels(kernel: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[..., size, size, inputs, outputs] -> [..., panels, size, size, inputs, 16]; the bias."""
    kernel, bias = (
        np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, -array.shape[-1] % PANEL)])
        for array in (kernel, bias)
    )
    return np.moveaxis(kernel.reshape(*kernel.shape[:-1], -1, PANEL), -2, -5), bias


def in_shorts(panels: np.ndarray, by_row: bool) -> Rounded:
    """The inputs will be rounded `by_row`, or else a part of a map at a time."""
    columns = panels.reshape(len(panels), -1, PANEL).astype(np.float64)
    depth, fewest = columns.shape[1], _FEWEST_IN_ROWS if by_row else _FEWEST_IN_MAPS
    if depth % 2 or not fewest <= depth <= _MOST_ROUNDED:
        return _NOT_ROUNDED
    sizes = np.abs(columns)
    scales = np.maximum(sizes.sum(1) / (_LARGEST_SUM - depth), sizes.max(1) / 32767) + 1e-30
    return _in_lanes((columns / scales[:, None]).round().astype(np.int16), scales)


def in_bytes(panels: np.ndarray) -> Rounded:
    count, size, _, inputs, _ = panels.shape
    if inputs % 4 or size * size * inputs > _MOST_ROUNDED:
        return _NOT_ROUNDED
    taps = panels.reshape(count, size * size, inputs, PANEL).astype(np.float64)
    scales = np.abs(taps).max((1, 2)) / 126 + 1e-30
    # Neighbouring pixels are alike, so each tap's error of rounding is made good by the next tap.
    integers = np.diff((taps / scales[:, None, None]).cumsum(1).round(), axis=1, prepend=0)
    return _in_lanes(integers.astype(np.int8), scales)


def _in_lanes(integers: np.ndarray, scales: np.ndarray) -> Rounded:
    lanes = integers.reshape(len(integers), -1, 4 // integers.itemsize, PANEL).swapaxes(-1, -2)
    return np.ascontiguousarray(lanes).view(np.int32)[..., 0], scales.ravel().astype(np.float32)
