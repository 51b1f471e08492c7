"""What `align --save` writes for one image."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import PngImagePlugin

from mnemoface import rendering
from mnemoface.drawing import draw
from mnemoface.face import Face
from mnemoface.picture import encoded
from mnemoface_datasets.pts import format_pts

_MESHES = ("obj", "ply", "glb")


@dataclasses.dataclass(frozen=True)
class Outputs:
    kinds: Sequence[str]
    crop_style: str
    crop_size: int | None

    def files(
        self, stem: str, image: np.ndarray, faces: Sequence[Face]
    ) -> Iterator[tuple[str, bytes]]:
        """Names and contents."""
        if "overlay" in self.kinds:
            yield (
                f"{stem}.overlay.jpg",
                encoded(draw(image, faces), "JPEG", quality=92, subsampling=0),
            )
        if "mask" in self.kinds:
            yield f"{stem}.mask.png", _png(rendering.mask(faces, image.shape))
        if "pncc" in self.kinds:
            yield f"{stem}.pncc.png", _png(rendering.pncc(faces, image.shape))
        if "depth" in self.kinds:
            yield f"{stem}.depth.png", _depth_png(rendering.depth_map(faces, image.shape))
        for number, face in enumerate(faces, 1):
            yield from self._of_face(
                stem if len(faces) == 1 else f"{stem}.face{number}", image, face
            )

    def _of_face(self, stem: str, image: np.ndarray, face: Face) -> Iterator[tuple[str, bytes]]:
        if "pts" in self.kinds:
            yield f"{stem}.pts", format_pts(face.landmarks).encode()
        if "crop" in self.kinds:
            yield f"{stem}.crop.png", _png(face.crop(image, self.crop_style, self.crop_size).image)
        if face.fit and (kinds := [kind for kind in _MESHES if kind in self.kinds]):
            from mnemoface.mesh_files import mesh_files  # trimesh is slow to import.

            mesh = face.fit.textured(image)
            for kind in kinds:
                yield from mesh_files(mesh, kind, stem).items()


def _png(pixels: np.ndarray, notes: PngImagePlugin.PngInfo | None = None) -> bytes:
    return encoded(pixels, "PNG", compress_level=1, pnginfo=notes)


def _depth_png(depths: np.ndarray) -> bytes:
    """16 bits: 0 beside the faces, and 1 to 65535 from the z in the note `far` to `near`."""
    drawn = ~np.isnan(depths)
    far, near = (depths[drawn].min(), depths[drawn].max() + 1e-3) if drawn.any() else (0.0, 1.0)
    levels, notes = np.zeros(depths.shape, np.uint16), PngImagePlugin.PngInfo()
    levels[drawn] = 1.5 + 65534 * (depths[drawn] - far) / (near - far)
    notes.add_text("far", str(far))
    notes.add_text("near", str(near))
    return _png(levels, notes)
