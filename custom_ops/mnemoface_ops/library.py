"""Finds and loads the compiled op library, on first use."""

import contextlib
import contextvars
import ctypes
import functools
import logging
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import kernels

PATH_VARIABLE = "MNEMOFACE_OPS_LIBRARY"
_PACKAGED = Path(__file__).with_name("libmnemoface_ops.so")

_loading = threading.Lock()
_stock_only = contextvars.ContextVar("stock_only", default=False)


def library_path() -> Path:
    """The library that the environment names, or else the one that pip built."""
    return Path(os.environ.get(PATH_VARIABLE) or _PACKAGED).absolute()


@functools.cache
def _load() -> tuple[Any, ctypes.CDLL] | None:
    path = str(library_path())
    try:
        ops, library = tf.load_op_library(path), ctypes.CDLL(path)
        library.MnemofaceHalve.argtypes = ctypes.c_void_p, *[ctypes.c_int64] * 3, ctypes.c_void_p
        library.MnemofaceHalve.restype = ctypes.c_bool
        return ops, library
    except (tf.errors.OpError, OSError, AttributeError) as error:  # The last: another release's.
        logging.getLogger("mnemoface").warning(
            "Mnemoface runs on stock TensorFlow ops, which give the same results more slowly. "
            "Its op library did not load (%s). Reinstall it with a C++ compiler on the PATH.",
            error,
        )
        return None


def _loaded() -> tuple[Any, ctypes.CDLL] | None:
    if _stock_only.get():
        return None
    with _loading:
        return _load()


def compiled_functions() -> ctypes.CDLL | None:
    """The library's plain C functions, or None where stock ones must do."""
    loaded = _loaded()
    return loaded[1] if loaded else None


def compiled_ops() -> Any:
    """The module of compiled ops, or None where stock ops must do."""
    loaded = _loaded()
    if loaded is None:
        return None
    ops, library = loaded
    library.MnemofaceSetThreadLimit(tf.config.threading.get_intra_op_parallelism_threads())
    return ops


def uses_custom_ops() -> bool:
    """Whether ops that are called or traced now are the compiled ones."""
    return compiled_ops() is not None


def has_gpu_kernels() -> bool:
    """Whether the library was built with CUDA. Without, its ops run on the CPU of a GPU host."""
    if not uses_custom_ops():
        return False
    registered = kernels.get_registered_kernels_for_op("MnemofaceRasterize").kernel
    return any(kernel.device_type == "GPU" for kernel in registered)


@contextlib.contextmanager
def stock_ops() -> Iterator[None]:
    """Within this block, this thread uses stock ops alone: graphs traced there load anywhere."""
    token = _stock_only.set(True)
    try:
        yield
    finally:
        _stock_only.reset(token)
