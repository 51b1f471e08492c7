"""Reads MATLAB files."""

from pathlib import Path

import numpy as np
import scipy.io


def read_mat(path: Path, *names: str) -> dict[str, np.ndarray]:
    """The named arrays, or an error that names the file."""
    try:
        with path.open("rb") as file:
            content = scipy.io.loadmat(file, variable_names=names)
        return {name: content[name] for name in names}
    except KeyError as error:
        raise ValueError(f"{path} holds no {error}") from error
    except Exception as error:  # SciPy raises many kinds on a damaged file.
        raise ValueError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from error
