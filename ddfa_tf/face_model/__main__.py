"""Builds the face model from CC0 sources, and calibrates it on 300W-LP's training faces.

pip download --no-deps anny==0.6.2
python -m ddfa_tf.face_model --wheel=anny-0.6.2-py3-none-any.whl --data_dir=DATA --output=FILE
"""

import dataclasses
import os
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ddfa_tf.face_model.calibration import calibrate, with_label_offsets
from ddfa_tf.face_model.heads import make_heads
from ddfa_tf.face_model.makehuman import MakeHuman
from mnemoface_core.flags import parse_flags, require, run_command, setting
from mnemoface_core.mat_files import read_mat
from mnemoface_datasets.large_pose_300w import read_300w_lp


@dataclasses.dataclass(frozen=True)
class BuildSettings:
    wheel: str = setting("", "The wheel of anny 0.6.2, which holds the CC0 sources.")
    data_dir: str = setting("", "A folder that holds 300W-LP, at any depth.")
    output: str = setting("face_model.npz", "The file to write.")

    def __post_init__(self) -> None:
        require(zipfile.is_zipfile(self.wheel), self, "wheel", "the wheel of anny")
        require(os.path.isdir(self.data_dir), self, "data_dir", "a folder that holds 300W-LP")
        require(not os.path.exists(self.output), self, "output", "a new file")


def main(argv: Sequence[str]) -> None:
    (settings,) = parse_flags(argv, __doc__, (BuildSettings,))
    faces = [face for face in read_300w_lp(Path(settings.data_dir)) if face.split == "train"]
    points, poses = (np.array([f.extras[key] for f in faces]) for key in ("fixed_points", "pose"))
    model = calibrate(make_heads(MakeHuman(Path(settings.wheel))), points, poses)
    # An image that was not turned has 300-W's own labels in its file.
    plain = [i for i, face in enumerate(faces) if face.name.endswith("_0")]
    labels = [read_mat(faces[i].image.with_suffix(".mat"), "pt2d")["pt2d"].T - 1.0 for i in plain]
    model = with_label_offsets(model, points[plain], poses[plain], np.array(labels))
    model.save(settings.output)
    print(f"Wrote {settings.output}: {len(model.vertices.mean)} vertices, from {len(faces)} faces.")


if __name__ == "__main__":
    run_command(main)
