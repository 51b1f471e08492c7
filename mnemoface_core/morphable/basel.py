"""Reads the Basel Face Model and its expressions, as 3DDFA's authors store them."""

from pathlib import Path

import numpy as np

from mnemoface_core.mat_files import read_mat
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.morphable.geometry import ShapeSpace
from mnemoface_core.morphable.surface import SurfacePoints


def load_basel(folder: Path) -> FaceModel:
    """From `Model_Shape.mat` and `Model_Exp.mat`. Its coefficients are 300W-LP's, unscaled."""
    shape = read_mat(folder / "Model_Shape.mat", "mu_shape", "w", "sigma", "tri", "keypoints")
    expression = read_mat(folder / "Model_Exp.mat", "mu_exp", "w_exp")
    try:
        mean = (shape["mu_shape"].ravel() + expression["mu_exp"].ravel()).reshape(-1, 3)
        basis = np.hstack([shape["w"], expression["w_exp"]]).T.reshape(-1, *mean.shape)
        # Indices count from 1, and may be stored in 16 bits.
        triangles, keypoints = (shape[name].astype(np.int64) - 1 for name in ("tri", "keypoints"))
        triangles = triangles.T if len(triangles) == 3 else triangles
        keypoints = keypoints.reshape(68)
        if not all(0 <= part.min() <= part.max() < len(mean) for part in (triangles, keypoints)):
            raise ValueError(f"an index lies beyond its {len(mean)} vertices")
        count = expression["w_exp"].shape[1]
        deviations = np.concatenate([shape["sigma"].reshape(len(basis) - count), np.ones(count)])
    except ValueError as error:
        raise ValueError(f"{folder} does not hold a Basel model's layout: {error}") from error
    return FaceModel.from_mesh(
        ShapeSpace(mean, basis),
        triangles,
        SurfacePoints.at_vertices(keypoints),
        tuple(f"expression{number}" for number in range(1, count + 1)),
        deviations,
        blends=False,
    )
