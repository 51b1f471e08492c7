"""Places the marching lines and the PAF's anchors, in a face's cylindrical coordinates."""

import numpy as np
import scipy.ndimage

from mnemoface_core.morphable.surface import SurfacePoints, draw

LINE_LENGTH = 12
ANCHOR_SIDE = 64
_SIDE = 768
# Where each line ends, as a share of its jaw point's distance from the middle of the face: short
# of the nose and the lips, which are no part of the outline.
_LINE_ENDS = (0.52, 0.52, 0.5, 0.45, 0.42, 0.3, 0.2, 0.15)


class Cylinder:
    """A face unrolled about a vertical axis between its ears."""

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray, landmarks: np.ndarray) -> None:
        self._axis = landmarks[[0, 16]].mean(0)
        self._landmarks = landmarks
        unrolled = self._unroll(vertices)
        self._low = unrolled[:, :2].min(0)
        self._scale = (_SIDE - 1) / np.ptp(unrolled[:, :2], axis=0)
        unrolled[:, :2] = (unrolled[:, :2] - self._low) * self._scale
        self._triangles = triangles[np.ptp(unrolled[triangles, 0], axis=1) < _SIDE / 2]
        self._found, self._weights, _ = draw(unrolled, self._triangles, _SIDE, _SIDE)
        self._nearest = scipy.ndimage.distance_transform_edt(self._found < 0, return_indices=True)[
            1
        ]

    def anchors(self) -> SurfacePoints:
        """An even grid from ear to ear, and from the forehead to the chin, row by row."""
        azimuths, heights, _ = self._unroll(self._landmarks).T
        top = heights.max() + 0.15 * np.ptp(heights)
        grid = np.meshgrid(
            np.linspace(azimuths.min(), azimuths.max(), ANCHOR_SIDE),
            np.linspace(top, heights.min(), ANCHOR_SIDE),
        )
        return self._at(np.stack(grid, -1).reshape(-1, 2))

    def lines(self, landmarks: SurfacePoints) -> SurfacePoints:
        """17 lines, one after another. Each starts at its jaw point and runs level, forward."""
        offsets = self._landmarks[:17] - self._axis
        starts = self._unroll(self._landmarks[:17])[:, :2]
        depth = self._landmarks[[39, 42], 2].mean() - self._axis[2]
        ends = np.arctan2(offsets[:, 0] * [*_LINE_ENDS, 0, *_LINE_ENDS[::-1]], depth)
        points = self._at(
            np.linspace(starts, np.stack([ends, starts[:, 1]], -1), LINE_LENGTH, axis=1).reshape(
                -1, 2
            )
        )
        rows = 68 + np.arange(17 * LINE_LENGTH).reshape(17, -1)
        rows[:, 0], rows[8] = np.arange(17), 8
        return (landmarks + points)[rows.ravel()]

    def _unroll(self, points: np.ndarray) -> np.ndarray:
        x, y, z = (points - self._axis).T
        return np.stack([np.arctan2(x, z), y, np.hypot(x, z)], -1)

    def _at(self, positions: np.ndarray) -> SurfacePoints:
        x, y = ((positions - self._low) * self._scale).round().astype(int).clip(0, _SIDE - 1).T
        y, x = self._nearest[:, y, x]
        return SurfacePoints(self._triangles[self._found[y, x]], self._weights[y, x])
