"""iBUG's `.pts` landmark files. They count pixels from 1; our points count from 0."""

from pathlib import Path

import numpy as np


def read_pts(path: Path) -> np.ndarray:
    """[points, 2]. The header and the braces are optional."""
    points, declared = [], None
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(text.splitlines(), 1):
        fields = line.replace("{", " ").replace("}", " ").replace(":", " ").lower().split()
        try:
            if not fields or fields[0] == "version":
                continue
            if fields[0] == "n_points":
                (declared,) = map(int, fields[1:])
            else:
                x, y = map(float, fields)
                points.append((x, y))
        except ValueError:
            raise ValueError(f"{path}, line {number}: expected 'x y', not {line!r}") from None
    if declared not in (None, len(points)):
        raise ValueError(f"{path} declares {declared} points and holds {len(points)}")
    if not points or not np.isfinite(points).all():
        raise ValueError(f"{path} holds no points, or one that is not a finite number")
    return np.array(points) - 1


def format_pts(points: np.ndarray) -> str:
    lines = "".join(f"{x + 1:.3f} {y + 1:.3f}\n" for x, y in points.tolist())
    return f"version: 1\nn_points: {len(points)}\n{{\n{lines}}}\n"
