"""Scores an MDM from a data set's own boxes. With 68 points, only complete faces count.

python -m mdm_tf.evaluate --data_dir=DATA [--checkpoint_dir=RUN]
"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import mdm_tf
from mdm_tf.fitter import Fitter
from mdm_tf.framing import starting_boxes
from mdm_tf.model import Mdm
from mnemoface_core import metrics
from mnemoface_core.error_curves import draw_error_curves
from mnemoface_core.flags import parse_flags, run_command, setting
from mnemoface_datasets import ibug_300w
from mnemoface_datasets.catalog import Catalog, DataSettings, column, complete_faces
from mnemoface_datasets.face_banks import in_scheme


@dataclasses.dataclass(frozen=True)
class EvaluationSettings:
    checkpoint_dir: str = setting("", "The model's folder. By default, the shipped weights.")
    dataset: str = setting("300w", "300w, a label file, or a folder of .pts files.")
    split: str = setting("test", "Only 300-W has a test split.", ["train", "validation", "test"])
    curve: str = setting("out/error_curve.png", "Where to draw the cumulative error curve.")


def groups_of(subsets: np.ndarray) -> dict[str, np.ndarray]:
    """A mask for each subset, for 300-W's two halves where it has both, and for all."""
    groups = {name: subsets == name for name in np.unique(subsets).tolist()}
    if "ibug" in groups and len(groups) > 1:
        groups["common"] = np.isin(subsets, ibug_300w.COMMON_SUBSETS)
        groups["challenging"] = groups.pop("ibug")
    return {**groups, "full": np.ones(len(subsets), bool)}


def main(argv: Sequence[str]) -> None:
    settings, data = parse_flags(argv, __doc__, (EvaluationSettings, DataSettings))
    model = Mdm.from_folder(settings.checkpoint_dir or mdm_tf.SHIPPED_WEIGHTS)
    examples = Catalog(data).faces(settings.dataset, settings.split)
    examples = in_scheme(examples, model.settings.points, settings.dataset)
    by_eyes = model.settings.points == 68
    examples = complete_faces(examples) if by_eyes else examples
    boxes = starting_boxes(examples, model.mean_shape.numpy())
    fits = Fitter(model).fit([example["image"] for example in examples], boxes)
    truth, visibility = (column(examples, key)[:, None] for key in ("points", "visibility"))
    errors = (
        metrics.nme(fits.steps, truth)
        if by_eyes
        else metrics.box_nme(fits.steps, truth, visibility > 0, boxes[:, None])
    )
    groups = groups_of(column(examples, "subset").astype(str))

    steps = [f"step {step + 1}" for step in range(errors.shape[1] - 1)]
    print(f"{'':<14}" + "".join(f"{h:>10}" for h in ["faces", *steps, "NME", "AUC", "failures"]))
    for name, members in groups.items():
        final = errors[members, -1]
        figures = [*(100 * errors[members].mean(0)), 100 * metrics.auc(final)]
        cells = "".join(f"{figure:>10.2f}" for figure in figures)
        print(f"{name:<14}{members.sum():>10}{cells}{metrics.failure_rate(final):>10.2%}")
    unit = "the outer eye corners' distance" if by_eyes else "the box's size"
    print(f"NME is in % of {unit}. AUC and failures: {metrics.FAILURE:.0%}.")
    draw_error_curves(
        {name: errors[rows, -1] for name, rows in groups.items()}, Path(settings.curve)
    )
    print(f"The cumulative error curve is in {settings.curve}")


if __name__ == "__main__":
    run_command(main)
