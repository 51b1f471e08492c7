"""Face alignment: `Aligner()("photo.jpg")` gives each face's landmarks."""

import importlib
from typing import TYPE_CHECKING, Any

from mnemoface import process  # noqa: F401 (It must watch for forks from now on.)

if TYPE_CHECKING:
    from mnemoface.aligner import Aligner
    from mnemoface.crops import Crop
    from mnemoface.drawing import draw
    from mnemoface.face import Face
    from mnemoface.fit import Fit, Mesh, Pose
    from mnemoface.tracking import Frame
    from mnemoface.video import VideoError
    from mnemoface_core.images import ImageError, read_image
    from mnemoface_core.model_files import ModelFileError
    from mnemoface_core.schemes import REGIONS

__all__ = [
    "REGIONS",
    "Aligner",
    "Crop",
    "Face",
    "Fit",
    "Frame",
    "ImageError",
    "Mesh",
    "ModelFileError",
    "Pose",
    "VideoError",
    "draw",
    "read_image",
]

# TensorFlow takes seconds to import, which `mnemoface --help` should not wait for.
_HOMES = {
    "Aligner": "mnemoface.aligner",
    "Crop": "mnemoface.crops",
    "Face": "mnemoface.face",
    "Fit": "mnemoface.fit",
    "Frame": "mnemoface.tracking",
    "Mesh": "mnemoface.fit",
    "Pose": "mnemoface.fit",
    "REGIONS": "mnemoface_core.schemes",
    "VideoError": "mnemoface.video",
    "ImageError": "mnemoface_core.images",
    "ModelFileError": "mnemoface_core.model_files",
    "draw": "mnemoface.drawing",
    "read_image": "mnemoface_core.images",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
