"""Gives labelled faces the parameters of a face model. These are model-made labels."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mnemoface_core import boxes, frames, model_files
from mnemoface_core.morphable import geometry
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.morphable.fitting import fit_landmarks, posed
from mnemoface_core.morphable.geometry import POSE
from mnemoface_core.morphable.markers import Markers, from_68
from mnemoface_core.schemes import AFLW_EAR_LOBES, UNLABELLED
from mnemoface_datasets.catalog import Catalog, Example, column

_KIND = "fitted labels 1"  # The number changes with the fitter, so that old fits are made anew.
_FACES_FOR_OFFSETS = 1500
FEWEST_POINTS = 6
_MOST_YAW = 85
_SAME_BOX = 0.99


def marked_faces(catalog: Catalog, name: str, split: str) -> list[Example]:
    """A data set's faces with `points` and `visibility` for all markers: 68, and then 21.

    A name such as "a.json+b.json" adds the second file's labels to the first one's faces.
    """
    first, *others = (as_markers(catalog.faces(part, split), part) for part in name.split("+"))
    by_image: dict[str, list[Example]] = {}
    for face in first:
        by_image.setdefault(_image_name(face), []).append(face)
    for other in (face for faces in others for face in faces):
        for face in by_image.get(_image_name(other), []):
            if boxes.overlap(face["box"][None], other["box"][None])[0, 0] > _SAME_BOX:
                new = other["visibility"] != UNLABELLED
                face["points"][new], face["visibility"][new] = (
                    other[key][new] for key in ("points", "visibility")
                )
    return [face for face in first if np.count_nonzero(face["visibility"]) >= FEWEST_POINTS]


def fitted_parameters(faces: Sequence[Example], model: FaceModel, cache: Path) -> np.ndarray:
    """[faces, parameters] in pixels. They are kept in the `cache` folder for the next run."""
    if "fixed_points" in faces[0]:
        return _refit(faces, model)
    points, labelled = column(faces, "points"), column(faces, "visibility") != UNLABELLED
    yaws = column(faces, "yaw").clip(-_MOST_YAW, _MOST_YAW) if "yaw" in faces[0] else None
    parts = (points, labelled, np.array(0) if yaws is None else yaws, *model.to_arrays().values())
    digest = hashlib.sha256(_KIND.encode() + b"".join(part.tobytes() for part in parts))
    path = cache / f"{digest.hexdigest()[:16]}.npz"
    if not path.exists():
        markers = _markers_for(model, points, labelled)
        parameters = fit_landmarks(model, markers, points, labelled, yaws=yaws)
        model_files.write(path, _KIND, {}, {"parameters": parameters})
    return model_files.read(path, _KIND)[1]["parameters"]


def _markers_for(model: FaceModel, points: np.ndarray, labelled: np.ndarray) -> Markers:
    """Learns how the labellers place their points, from fits to the points that are best known."""
    markers, known = Markers.of(model, on_outline=True), labelled.copy()
    known[:, np.add(AFLW_EAR_LOBES, 68)] = False
    if (dense := known[:, :68].sum(1) >= 34).any():
        known[:, 68:] = False
    rows = np.flatnonzero(dense if dense.any() else known.sum(1) >= 4)
    rows = rows[:: -(-len(rows) // _FACES_FOR_OFFSETS)]
    fits = fit_landmarks(model, markers, points[rows], known[rows])
    return markers.adapted(fits, points[rows], labelled[rows])


def _refit(faces: Sequence[Example], model: FaceModel) -> np.ndarray:
    """Keeps the poses of 300W-LP's fits and, for the model that they are of, their shapes."""
    points, poses = column(faces, "fixed_points"), column(faces, "pose")
    if model.blends:
        return fit_landmarks(model, Markers.of(model, on_outline=False), *from_68(points), poses)
    coefficients, parameters = column(faces, "coefficients"), posed(model, poses)
    parameters[:, POSE : POSE + model.identities] = coefficients[:, : model.identities]
    parameters[:, POSE + model.identities :] = coefficients[:, -len(model.expressions) :]
    own = model.project_fixed(parameters)[..., :2]
    placed = frames.to_points(frames.between(own, points, np.ones(points.shape[:2], bool)))
    return geometry.moved(parameters, placed[:, 0], placed[:, 1]).astype(np.float32)


def as_markers(faces: Sequence[Example], name: str) -> list[Example]:
    count = len(faces[0]["points"])
    if count not in (68, 21):
        raise ValueError(
            f"{name} has {count} points a face; a 3D fit needs 300-W's 68 or AFLW's 21"
        )
    room = (0, 21) if count == 68 else (68, 0)
    return [
        face
        | {
            "points": np.pad(face["points"], [room, (0, 0)]),
            "visibility": np.pad(face["visibility"], room),
        }
        for face in faces
    ]


def _image_name(face: Example) -> str:
    return str(face["name"].decode().partition("#")[0])
