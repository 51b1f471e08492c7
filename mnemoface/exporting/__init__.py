"""Writes models that run without this package."""

import contextlib
import copy
from pathlib import Path

from mnemoface import defaults
from mnemoface.exporting import folders
from mnemoface.exporting.networks import write_networks
from mnemoface.exporting.serving import write_saved_model
from mnemoface.finding import Search
from mnemoface.methods import Methods
from mnemoface_ops import stock_ops, uses_custom_ops


def export(search: Search, methods: Methods, folder: Path, kind: str, custom_ops: bool) -> Path:
    """`Aligner.export` documents it."""
    if kind not in defaults.EXPORT_FORMATS:
        raise ValueError(f"format must be one of {defaults.EXPORT_FORMATS}, not {kind!r}")
    if custom_ops and kind != "savedmodel":
        raise ValueError(f"only a SavedModel can hold the custom ops; {kind} cannot")
    if custom_ops and not uses_custom_ops():
        raise ValueError("the custom ops cannot be exported, since their library did not load")
    detector = search.network()
    folder = folders.next_version(folder) if kind == "savedmodel" else folder
    ops = contextlib.nullcontext() if custom_ops else stock_ops()
    with folders.new_folder(folder) as partial, ops:
        if kind == "savedmodel":  # Copies trace their networks anew, on the chosen ops.
            write_saved_model(copy.deepcopy(search), copy.deepcopy(methods), partial)
        else:
            write_networks([detector, *methods.networks()], partial, kind)
    return folder
