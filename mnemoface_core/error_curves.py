"""Draws cumulative error curves."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mnemoface_core import metrics


def draw_error_curves(errors: Mapping[str, np.ndarray], path: Path) -> None:
    """One curve for each named array of faces' errors, which are fractions."""
    figure = Figure(figsize=(6, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    limits = np.linspace(0, metrics.FAILURE, 401)
    for name, values in errors.items():
        shares = np.searchsorted(np.sort(values), limits, side="right") / len(values)
        axes.plot(100 * limits, 100 * shares, label=f"{name} (AUC {100 * metrics.auc(values):.1f})")
    axes.set(xlim=(0, 100 * metrics.FAILURE), ylim=(0, 100), xlabel="NME, %", ylabel="Faces, %")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
