"""The protocols that 3D fits are scored by. Errors are in percent of a box's size."""

from collections.abc import Sequence

import numpy as np

from mnemoface_core import metrics
from mnemoface_core.morphable import rotations
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.schemes import AFLW_EAR_LOBES, AFLW_FROM_IBUG, UNLABELLED
from mnemoface_datasets.catalog import Example, column

YAW_BINS = ("to 30", "to 60", "beyond")
_FARTHEST_ANGLE = 99


def face_errors(faces: Sequence[Example], fixed: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Each face's NME, from [faces, 68, 2] fitted points of both kinds.

    It is measured on the first that the data set has: points with the jaw fixed on the head;
    AFLW's points but for the ear lobes; 68 points on the outline. `faces` have all markers.
    """
    truth, labelled = column(faces, "points"), column(faces, "visibility") != UNLABELLED
    if "fixed_points" in faces[0]:
        fitted, truth, labelled = fixed, column(faces, "fixed_points"), labelled[:, :68]
    elif labelled[:, 68:].any(1).all():
        fitted = np.stack([fixed[:, list(sources)].mean(1) for sources in AFLW_FROM_IBUG], 1)
        truth, labelled = truth[:, 68:], labelled[:, 68:]
        labelled[:, AFLW_EAR_LOBES] = False
    else:
        fitted, truth, labelled = outline, truth[:, :68], labelled[:, :68]
    return 100 * metrics.box_nme(fitted, truth, labelled, column(faces, "box"))


def by_yaw(faces: Sequence[Example], errors: np.ndarray) -> dict[str, float]:
    """The mean error in each bin of yaw that holds a face, and the plain "mean" of those."""
    yaws = [face["pose"][0] if "pose" in face else face.get("yaw", 0) for face in faces]
    bins = np.digitize(np.abs(yaws), (30, 60), right=True)
    means = {name: errors[bins == i].mean() for i, name in enumerate(YAW_BINS) if i in bins}
    return {**means, "mean": np.mean(list(means.values()))}


def by_stage(
    faces: Sequence[Example], steps: np.ndarray, model: FaceModel
) -> list[dict[str, float]]:
    """`by_yaw` for each stage of [faces, stages, parameters]."""
    return [
        by_yaw(faces, face_errors(faces, model.project_fixed(p)[..., :2], model.project_outline(p)))
        for p in steps.swapaxes(0, 1)
    ]


def pose_errors(faces: Sequence[Example], matrices: np.ndarray) -> np.ndarray:
    """The mean absolute errors of yaw, pitch and roll, over faces with no angle beyond 99."""
    truth = column(faces, "pose")
    errors = (rotations.to_euler(matrices) - truth + 180) % 360 - 180
    return np.abs(errors[(np.abs(truth) <= _FARTHEST_ANGLE).all(1)]).mean(0)
