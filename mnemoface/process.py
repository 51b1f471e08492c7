"""Keeps TensorFlow from harming the program that hosts us."""

import contextlib
import os
import random
import sys
from collections.abc import Iterator

_forked_while_running = False


def _note_fork() -> None:
    # TensorFlow has no public way to ask whether it has started its threads.
    global _forked_while_running
    module = sys.modules.get("tensorflow.python.eager.context")
    _forked_while_running = bool(module and getattr(module.context_safe(), "_initialized", False))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def refuse_if_forked() -> None:
    """A fork has none of TensorFlow's threads, and would wait for them for ever."""
    if _forked_while_running:
        raise RuntimeError(
            "TensorFlow cannot run in a process that was forked after it started. Use "
            "multiprocessing.get_context('spawn'), or start the workers before the first call."
        )


@contextlib.contextmanager
def as_guest() -> Iterator[None]:
    """Networks that are built in this block leave the GPU's memory and the random state alone."""
    import tensorflow as tf

    for gpu in tf.config.list_physical_devices("GPU"):
        # This fails where the host has already started or configured TensorFlow, as is its right.
        with contextlib.suppress(RuntimeError, ValueError):
            tf.config.experimental.set_memory_growth(gpu, True)
    state = random.getstate()  # Keras draws its initialisers' seeds from it.
    try:
        with tf.init_scope(), tf.device("CPU"):
            yield
    finally:
        random.setstate(state)
