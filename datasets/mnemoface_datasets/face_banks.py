"""Training faces in memory, in the form that augmentation samples batches from."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from mnemoface_core import frames, resampling, schemes
from mnemoface_core.schemes import UNLABELLED
from mnemoface_core.shape_completion import complete_shapes
from mnemoface_datasets.catalog import Example


@dataclasses.dataclass(frozen=True)
class FaceBank:
    """Faces on canvases of one size.

    Attributes:
        canvases: [faces, size, size, 3] uint8. A face's picture fills the top left corner.
        extents: [faces, 2], the width and height of that picture.
        frames: [faces, 2] complex, each face's frame on its canvas.
        shapes: [faces, points, 2] in face units. Points without a label hold a guess.
        visibility: [faces, points].
        parameters: [faces, parameters] of the 3D fits in face units. Without fits it is empty.
    """

    canvases: np.ndarray
    extents: np.ndarray
    frames: np.ndarray
    shapes: np.ndarray
    visibility: np.ndarray
    parameters: np.ndarray


def in_scheme(examples: Sequence[Example], points: int, name: str) -> list[Example]:
    """The examples with `points` points each. AFLW's 21 points can stand for some of the 68."""
    found = len(examples[0]["points"])
    if found == points:
        return list(examples)
    if (found, points) != (21, 68):
        raise ValueError(f"{name} has {found} points a face, and the model has {points}")
    converted = [
        {**example, **{key: schemes.aflw_as_ibug(example[key]) for key in ("points", "visibility")}}
        for example in examples
    ]
    return [example for example in converted if np.count_nonzero(example["visibility"]) >= 4]


def face_banks(
    sets: Sequence[Sequence[Example]],
    view: resampling.View,
    mirror: tuple[int, ...] | None,
    wanted: np.ndarray | None = None,
) -> list[FaceBank]:
    """One bank for each set of examples.

    A face's frame is the extent of its points. With frames that are `wanted` for the examples, some
    of them NaN, it lies about that extent as those do on average.
    """
    examples = [example for examples in sets for example in examples]
    visibility = np.array([example["visibility"] for example in examples])
    if unlabelled := np.flatnonzero(~visibility.any(0)).tolist():
        raise ValueError(f"no training face has a label for the points {unlabelled}")
    shapes = np.array([example["points"] for example in examples], float)
    shapes, mean_shape = complete_shapes(shapes, visibility != UNLABELLED, mirror)
    placed = frames.from_shapes(shapes, mean_shape)
    if wanted is not None:
        centres, axes = frames.compose(frames.inverse(placed), wanted)[~np.isnan(wanted[:, 0])].T
        centre = np.median(centres.real) * (mirror is None) + 1j * np.median(centres.imag)
        placed = frames.compose(placed, np.array([centre, np.median(np.abs(axes))]))
    shapes = frames.to_face(placed, shapes)
    banks, end = [], 0
    for members in sets:
        start, end = end, end + len(members)
        images = [example["image"] for example in members]
        banks.append(
            make_bank(images, placed[start:end], shapes[start:end], visibility[start:end], view)
        )
    return banks


def make_bank(
    images: Sequence[np.ndarray],
    placed: np.ndarray,
    shapes: np.ndarray,
    visibility: np.ndarray,
    view: resampling.View,
    parameters: np.ndarray | None = None,
) -> FaceBank:
    """The bank of one face in each image, with its frame, and its shape in that frame."""
    parts = [resampling.excerpt(*pair, view) for pair in zip(images, placed, strict=True)]
    extents = np.array([part.image.shape[1::-1] for part in parts])
    size = extents.max() + extents.max() % 2
    canvases = np.zeros((len(parts), size, size, 3), np.uint8)
    moved = np.empty_like(placed)
    for i, part in enumerate(parts):
        canvases[i, : extents[i, 1], : extents[i, 0]] = part.image
        points = part.place(frames.to_picture(placed[i], shapes[i]))
        centre = frames.to_complex(part.place(frames.to_points(placed[i, :1])))[0]
        moved[i] = centre, placed[i, 1] * part.scale.mean()
        shapes[i] = frames.to_face(moved[i], points)
    fits = np.zeros((len(parts), 0)) if parameters is None else parameters
    return FaceBank(canvases, extents, moved, shapes.astype("f4"), visibility, fits.astype("f4"))
