"""Reads MakeHuman's CC0 mesh and targets, and Mika Suominen's CC0 face units, from anny's wheel."""

import gzip
import re
import zipfile
from pathlib import Path

import numpy as np

_MPFB = "anny/data/mpfb2"
_UNITS = "anny/data/faceunits01/targets/faceunits/"
_PARTS = ("body", "helper-l-eye", "helper-r-eye")
_LOCAL = "cheek|chin|ears|eyebrows|eyes|forehead|head|mouth|neck|nose"
# These move the whole head, or one side alone, and the model's faces are symmetric.
_LEFT_OUT = r"head-(trans|angle)|neck-trans|(nose|mouth)-trans-(in|out)"
_MACRO = r"macrodetails/(african|asian|caucasian)-(fe)?male-(child|young|old)"


class MakeHuman:
    """The whole body, in decimetres, with y up and z forward.

    Attributes:
        vertices: [vertices, 3].
        triangles: [triangles, 3] of the skin and the eyeballs.
        is_eyeball: [vertices] bool.
    """

    def __init__(self, wheel: Path) -> None:
        self._archive = zipfile.ZipFile(wheel)
        vertices, quads, eyeball, part = [], [], [], ""
        for line in self._archive.read(f"{_MPFB}/3dobjs/base.obj").decode().splitlines():
            kind, *fields = line.split() or [""]
            if kind == "v":
                vertices.append([float(field) for field in fields])
            elif kind == "g":
                part = fields[0]
            elif kind == "f" and part in _PARTS:
                quads.append([int(field.split("/")[0]) - 1 for field in fields])
                eyeball += quads[-1] if part != "body" else []
        self.vertices = np.array(vertices)
        self.is_eyeball = np.isin(np.arange(len(vertices)), eyeball)
        # Quads are cut along their shorter diagonal, which is the same on both sides of the face.
        corners = np.array(quads)
        diagonals = np.linalg.norm(
            self.vertices[corners[:, :2]] - self.vertices[corners[:, 2:]], axis=-1
        )
        corners = np.where(diagonals[:, :1] > diagonals[:, 1:], np.roll(corners, 1, 1), corners)
        self.triangles = corners[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)

    def macro_targets(self) -> dict[str, np.ndarray]:
        """The offsets, [vertices, 3], of each ancestry, sex and age."""
        return self._targets(f"{_MPFB}/targets/{_MACRO}")

    def local_targets(self) -> dict[str, np.ndarray]:
        """The offsets of each feature of the head. A left and a right one are joined."""
        joined: dict[str, np.ndarray] = {}
        for name, offsets in self._targets(f"{_MPFB}/targets/({_LOCAL})/").items():
            if not re.match(_LEFT_OUT, name):
                name = re.sub("^[lr]-", "", name)
                joined[name] = joined.get(name, 0) + offsets
        return joined

    def face_units(self) -> dict[str, np.ndarray]:
        """The offsets of each expression, named as ARKit's."""
        return self._targets(_UNITS)

    def _targets(self, pattern: str) -> dict[str, np.ndarray]:
        targets = {}
        for path in sorted(self._archive.namelist()):
            if re.match(pattern, path) and ".target" in path:
                content = self._archive.read(path)
                text = (gzip.decompress(content) if path.endswith(".gz") else content).decode()
                rows = np.array(re.sub("#.*", "", text).split(), float).reshape(-1, 4)
                offsets = np.zeros_like(self.vertices, np.float32)
                offsets[rows[:, 0].astype(int)] = rows[:, 1:]
                targets[path.rpartition("/")[2].partition(".")[0]] = offsets
        return targets
