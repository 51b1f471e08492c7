"""MediaPipe's face mesh. It needs other versions of our dependencies, and so its own Python."""

import pickle
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

_VERTICES = 468
_NEAREST = 8


def network(python: str) -> Callable[[], object]:
    """One pass of its mesh network alone, on LiteRT with one thread."""
    code = "import importlib.util as u; print(u.find_spec('mediapipe').origin)"
    package = Path(subprocess.check_output([python, "-c", code], text=True).strip()).parent
    model = Interpreter(str(package / "modules/face_landmark/face_landmark.tflite"), num_threads=1)
    model.allocate_tensors()
    return model.invoke


def meshes(python: str, images: Sequence[np.ndarray]) -> tuple[np.ndarray, float]:
    """With its detector: [images, 468, 2] points, NaN for no face, and the ms of an image."""
    request = pickle.dumps([(image.shape, image.tobytes()) for image in images])
    worker = [python, "-I", str(Path(__file__).with_name("mediapipe_worker.py"))]
    answer = subprocess.run(worker, input=request, capture_output=True, check=True).stdout
    found, seconds = pickle.loads(answer)
    shares = np.array([points or np.full((_VERTICES, 2), np.nan) for points in found])
    sizes = np.array([image.shape[1::-1] for image in images])
    return shares * sizes[:, None] - 0.5, seconds * 1000 / len(images)


def mix_for(meshes: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """[68, 468]: the mix of its nearest vertices that best gives each labelled point."""
    found = ~np.isnan(meshes[:, 0, 0])
    mix = np.zeros((truth.shape[1], _VERTICES))
    for row, points in zip(mix, truth[found].swapaxes(0, 1), strict=True):
        offsets = (meshes[found] - points[:, None]).swapaxes(0, 1).reshape(_VERTICES, -1)
        nearest = np.argsort(np.abs(offsets).mean(1))[:_NEAREST]
        weights = np.linalg.solve(offsets[nearest] @ offsets[nearest].T, np.ones(_NEAREST))
        row[nearest] = weights / weights.sum()
    return mix
