"""Draws faces onto their picture."""

from collections.abc import Iterable

import cv2
import numpy as np

from mnemoface.face import Face
from mnemoface_core.images import ImageLike, read_image
from mnemoface_core.schemes import scheme_for

_LINE, _CONFIDENT, _DOUBTFUL = (255, 255, 255), (40, 230, 90), (255, 150, 30)
_FRACTION_BITS = 4
_FARTHEST = 2**26  # OpenCV's fixed-point coordinates are 32-bit.


def draw(image: ImageLike, faces: Iterable[Face]) -> np.ndarray:
    """An RGB copy of the image with the landmarks: green, or orange below a confidence of 0.5."""
    picture = read_image(image).copy()
    for face in faces:
        size = min(np.ptp(face.landmarks, axis=0).max(), max(picture.shape))
        points = (face.landmarks * 2**_FRACTION_BITS).clip(-_FARTHEST, _FARTHEST)
        points = points.round().astype(np.int32)
        if (scheme := scheme_for(len(points))) and size > 60:
            strokes = [points[list(stroke)] for stroke in scheme.strokes]
            width = max(1, round(size / 250))
            cv2.polylines(picture, strokes, False, _LINE, width, cv2.LINE_AA, _FRACTION_BITS)
        radius = round(max(0.5, size / 90) * 2**_FRACTION_BITS)
        for point, confidence in zip(points.tolist(), face.confidence, strict=True):
            colour = _CONFIDENT if confidence >= 0.5 else _DOUBTFUL
            cv2.circle(picture, point, radius, colour, cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)
    return picture
