"""TFDS builders for labelled faces and for whole scenes.

A builder's config is named by a digest of its labels and images, so edited data is prepared anew.
"""

import contextlib
import hashlib
import os
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import filelock
import numpy as np
import tensorflow_datasets as tfds

from mnemoface_core import frames, resampling
from mnemoface_core.images import read_image
from mnemoface_datasets import (
    aflw2000,
    coco,
    dlib_xml,
    ibug_300w,
    large_pose_300w,
    pts_folder,
    wider_face,
)
from mnemoface_datasets.records import FaceLabel, SceneLabel, with_both_splits

PathLike = str | os.PathLike[str]

# A face is stored with its surroundings, shrunk if it is larger than any network needs.
_STORED_VIEW = resampling.View(size=640, face=256)


def _png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image[..., ::-1])[1].tobytes()


def _digest(labels: Sequence[FaceLabel | SceneLabel]) -> str:
    digest = hashlib.sha256()
    for label in labels:
        for value in vars(label).values():
            if isinstance(value, Path):
                digest.update(value.read_bytes())
            else:
                for part in value.values() if isinstance(value, dict) else [value]:
                    digest.update(np.asarray(part).tobytes())
    return digest.hexdigest()[:16]


class _Builder(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    VERSION = tfds.core.Version("1.0.0")

    def __init__(self, labels: Sequence[Any], data_dir: PathLike | None) -> None:
        self._labels = labels
        config = tfds.core.BuilderConfig(name=f"d{_digest(labels)}")
        super().__init__(data_dir=data_dir, config=config)

    def prepare(self) -> None:
        """`download_and_prepare`, without looking for a prepared copy on the network."""
        if self.info.splits:
            return
        state = random.getstate()  # TFDS draws names from it, and Keras the seeds of weights.
        # Of several workers, one prepares the data set, and the others then find it.
        with filelock.FileLock(f"{self.data_dir}.lock"), contextlib.redirect_stdout(sys.stderr):
            config = tfds.download.DownloadConfig(try_download_gcs=False)
            self.download_and_prepare(download_config=config)
            self.info.read_from_directory(self.data_dir)
        random.setstate(state)

    def _split_generators(self, dl_manager: Any) -> dict[str, Any]:
        splits = sorted({label.split for label in self._labels})
        return {split: self._generate_examples(split) for split in splits}

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        for key, label in enumerate(self._labels):
            if label.split == split:
                yield key, self._example(label)

    def _describe(self, features: dict[str, Any]) -> tfds.core.DatasetInfo:
        common = {
            "name": tfds.features.Text(),
            "image": tfds.features.Image(shape=(None, None, 3), encoding_format="png"),
        }
        return tfds.core.DatasetInfo(
            builder=self,
            description=self.__doc__,
            features=tfds.features.FeaturesDict({**common, **features}),
        )


class _FaceBuilder(_Builder, skip_registration=True):  # type: ignore[call-arg]
    def _info(self) -> tfds.core.DatasetInfo:
        count, extras = len(self._labels[0].points), self._labels[0].extras
        return self._describe(
            {
                "subset": tfds.features.Text(),
                "box": tfds.features.Tensor(shape=(4,), dtype=np.float32),
                "points": tfds.features.Tensor(shape=(count, 2), dtype=np.float32),
                "visibility": tfds.features.Tensor(shape=(count,), dtype=np.int32),
                **{
                    name: tfds.features.Tensor(shape=value.shape, dtype=np.float32)
                    for name, value in extras.items()
                },
            }
        )

    def _example(self, label: FaceLabel) -> dict[str, Any]:
        frame = frames.from_boxes(label.box)
        size = min(abs(frame[1]), _STORED_VIEW.face)
        view = resampling.View(round(size * _STORED_VIEW.size / _STORED_VIEW.face), size)
        part = resampling.excerpt(read_image(label.image), frame, view)
        return {
            "name": label.name,
            "subset": label.subset,
            "image": _png(part.image),
            "box": part.place(label.box.reshape(2, 2)).ravel().astype(np.float32),
            "points": (part.place(label.points) * (label.visibility > 0)[:, None]).astype("f4"),
            "visibility": label.visibility.astype(np.int32),
            **{
                name: (part.place(value) if name == "fixed_points" else value).astype(np.float32)
                for name, value in label.extras.items()
            },
        }


class _SceneBuilder(_Builder, skip_registration=True):  # type: ignore[call-arg]
    def _info(self) -> tfds.core.DatasetInfo:
        return self._describe(
            {
                "boxes": tfds.features.Tensor(shape=(None, 4), dtype=np.float32),
                "invalid": tfds.features.Tensor(shape=(None,), dtype=np.bool_),
                "clear": tfds.features.Tensor(shape=(None,), dtype=np.bool_),
            }
        )

    def _example(self, label: SceneLabel) -> dict[str, Any]:
        return {
            "name": label.name,
            "image": _png(read_image(label.image)),
            "boxes": label.boxes.astype(np.float32),
            "invalid": label.invalid,
            "clear": label.clear,
        }


class Mnemoface300w(_FaceBuilder):
    """300-W (Sagonas et al., iBUG): faces with 68 points, from LFPW, HELEN, AFW and IBUG."""

    def __init__(self, source: PathLike, data_dir: PathLike | None = None) -> None:
        super().__init__(ibug_300w.read_300w(Path(source)), data_dir)


class Mnemoface300wLp(_FaceBuilder):
    """300W-LP (Zhu et al.): 300-W's faces turned to large yaws, with their authors' model fits.

    Unless it is `whole`, it leaves out the subsets that hold 300-W's test faces.
    """

    def __init__(self, source: PathLike, data_dir: PathLike | None = None, whole: bool = False):
        super().__init__(large_pose_300w.read_300w_lp(Path(source), whole), data_dir)


class MnemofaceAflw2000(_FaceBuilder):
    """AFLW2000-3D (Zhu et al.): a test set of AFLW faces, with their authors' model fits."""

    def __init__(self, source: PathLike, data_dir: PathLike | None = None) -> None:
        super().__init__(aflw2000.read_aflw2000(Path(source)), data_dir)


class MnemofaceCocoKeypoints(_FaceBuilder):
    """The faces of one COCO keypoint file. A point without a label has a visibility of 0."""

    def __init__(self, source: PathLike, data_dir: PathLike | None = None) -> None:
        super().__init__(with_both_splits(coco.read_coco(Path(source))), data_dir)


class MnemofaceDlibXml(_FaceBuilder):
    """The faces of one of dlib's XML files. A point without a label has a visibility of 0."""

    def __init__(self, source: PathLike, data_dir: PathLike | None = None) -> None:
        super().__init__(with_both_splits(dlib_xml.read_dlib_xml(Path(source))), data_dir)


class MnemofacePtsFolder(_FaceBuilder):
    """The faces of a folder of images, each beside its .pts file or files."""

    def __init__(self, source: PathLike, data_dir: PathLike | None = None) -> None:
        super().__init__(with_both_splits(pts_folder.read_pts_folder(Path(source))), data_dir)


class MnemofaceWiderFace(_SceneBuilder):
    """WIDER FACE (Yang et al.): whole photos with a box on every face."""

    def __init__(self, source: PathLike, data_dir: PathLike | None = None) -> None:
        super().__init__(wider_face.read_wider_face(Path(source)), data_dir)


class MnemofaceFaceFree(_SceneBuilder):
    """Photos that show no face."""

    def __init__(self, source: PathLike, folder: str, data_dir: PathLike | None = None) -> None:
        super().__init__(wider_face.read_face_free(Path(source), folder), data_dir)
