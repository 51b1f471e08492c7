"""Scores a 3DDFA cascade by yaw and by stage, from a data set's own boxes.

python -m ddfa_tf.evaluate --data_dir=DATA [--checkpoint_dir=RUN]
"""

import dataclasses
from collections.abc import Sequence

import ddfa_tf
from ddfa_tf import scoring
from ddfa_tf.fitter import Fitter
from ddfa_tf.labels import marked_faces
from ddfa_tf.model import Ddfa
from mnemoface_core.flags import parse_flags, run_command, setting
from mnemoface_core.morphable import rotations
from mnemoface_datasets.catalog import Catalog, DataSettings, column


@dataclasses.dataclass(frozen=True)
class EvaluationSettings:
    checkpoint_dir: str = setting("", "The model's folder. By default, the shipped weights.")
    dataset: str = setting("aflw2000", "aflw2000, 300w_lp, or labels of 21 or 68 points.")
    split: str = setting(
        "test", "Training sets have no test split.", ["train", "validation", "test"]
    )


def main(argv: Sequence[str]) -> None:
    settings, data = parse_flags(argv, __doc__, (EvaluationSettings, DataSettings))
    model = Ddfa.from_folder(settings.checkpoint_dir or ddfa_tf.SHIPPED_WEIGHTS)
    faces = marked_faces(Catalog(data), settings.dataset, settings.split)
    steps = Fitter(model).fit([face["image"] for face in faces], column(faces, "box")).steps
    stages = scoring.by_stage(faces, steps, model.face_model)
    print(f"NME of {len(faces)} faces, in % of the box's size, by degrees of yaw")
    print(f"{'':<10}" + "".join(f"{name:>10}" for name in stages[0]))
    for number, errors in enumerate(stages, 1):
        print(f"{f'stage {number}':<10}" + "".join(f"{error:>10.2f}" for error in errors.values()))
    if "pose" in faces[0]:
        yaw, pitch, roll = angles = scoring.pose_errors(
            faces, rotations.unit_matrix(steps[:, -1, :4])
        )
        print(f"Pose: yaw {yaw:.2f}, pitch {pitch:.2f}, roll {roll:.2f}, mean {angles.mean():.2f}")


if __name__ == "__main__":
    run_command(main)
