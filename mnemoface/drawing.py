"""Draws faces onto their picture."""

from collections.abc import Iterable

import cv2
import numpy as np

from mnemoface import rendering
from mnemoface.face import Face
from mnemoface.picture import Picture
from mnemoface_core.images import ImageLike, read_image
from mnemoface_core.schemes import scheme_for

_LINE, _SEEN, _HIDDEN = (255, 255, 255), (40, 230, 90), (255, 150, 30)
_AXES = ((255, 60, 60), (250, 240, 60), (70, 130, 255))
_MESH_COLOUR, _MESH_OPACITY = np.array([205, 220, 255], np.float32), 0.5
_FRACTION_BITS = 4
_FARTHEST = 2**26  # OpenCV's fixed-point coordinates are 32-bit.


def draw(image: ImageLike, faces: Iterable[Face]) -> Picture:
    """An RGB copy of the image with the faces drawn on it.

    Points are green, or orange where hidden or of a confidence below 0.5. A 3D fit adds its mesh,
    and the head's axes: red to its left, yellow up, and blue forward.
    """
    picture, faces = np.array(read_image(image)), list(faces)
    for window, covered, light in rendering.render(faces, picture.shape, rendering.shading):
        below = picture[window][covered]
        picture[window][covered] = below + _MESH_OPACITY * (light * _MESH_COLOUR - below)
    for face in faces:
        _draw_face(picture, face)
    return picture.view(Picture)


def _fixed(points: np.ndarray) -> np.ndarray:
    return (points * 2**_FRACTION_BITS).clip(-_FARTHEST, _FARTHEST).round().astype(np.int32)


def _draw_face(picture: np.ndarray, face: Face) -> None:
    size = min(np.ptp(face.landmarks, axis=0).max(), max(picture.shape))
    width, style = max(1, round(size / 250)), (cv2.LINE_AA, _FRACTION_BITS)
    points, seen = _fixed(face.landmarks), face.confidence >= 0.5
    if face.fit:
        points, seen = _fixed(face.fit.landmarks[:, :2]), face.fit.visible
        nose = face.fit.landmarks[30, :2]
        for axis, colour in zip(face.fit.pose.matrix[:2].T * (1, -1), _AXES, strict=True):
            line = _fixed(np.array([nose, nose + 0.45 * size * axis]))
            cv2.polylines(picture, [line], False, colour, width + 1, *style)
    elif (scheme := scheme_for(len(points))) and size > 60:
        strokes = [points[list(stroke)] for stroke in scheme.strokes]
        cv2.polylines(picture, strokes, False, _LINE, width, *style)
    radius = round(max(0.5, size / 90) * 2**_FRACTION_BITS)
    for i in np.argsort(seen, kind="stable"):
        cv2.circle(
            picture, points[i].tolist(), radius, _SEEN if seen[i] else _HIDDEN, cv2.FILLED, *style
        )
    if face.track_id is not None:
        corner = (_fixed(np.array(face.box[:2])) >> _FRACTION_BITS).tolist()
        scale = max(0.5, size / 200)
        cv2.putText(
            picture, str(face.track_id), corner, cv2.FONT_HERSHEY_SIMPLEX, scale, _SEEN, width
        )
