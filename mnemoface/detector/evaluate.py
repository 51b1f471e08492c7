"""Scores face finding on held-out scenes, through `Aligner`, which confirms each find.

python -m mnemoface.detector.evaluate --data_dir=DATA [--checkpoint_dir=RUN]
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from mnemoface import Aligner, defaults
from mnemoface.detector import scoring
from mnemoface_core.flags import parse_flags, run_command, setting
from mnemoface_datasets.catalog import Catalog, DataSettings, Example


@dataclasses.dataclass(frozen=True)
class EvaluationSettings:
    checkpoint_dir: str = setting("", "The detector's folder. By default, the shipped one.")
    split: str = setting("validation", "'test' is WIDER's validation set.", ["validation", "test"])
    min_face: int = setting(defaults.MIN_FACE, "Aligner's min_face.")
    min_width: int = setting(40, "Clear faces at least this wide should be found.")


def score_scenes(aligner: Aligner, scenes: Sequence[Example], min_width: float) -> scoring.Tally:
    finds = [
        (np.reshape([face.box for face in faces], (-1, 4)), np.array([f.score for f in faces]))
        for faces in aligner.batch(scene["image"] for scene in scenes)
    ]
    return scoring.tally(scenes, finds, min_width)


def main(argv: Sequence[str]) -> None:
    settings, data = parse_flags(argv, __doc__, (EvaluationSettings, DataSettings))
    aligner = Aligner(detector=settings.checkpoint_dir or None, min_face=settings.min_face)
    scenes = Catalog(data).scenes("wider_face", settings.split)
    tally = score_scenes(aligner, scenes, settings.min_width)
    print(
        f"{len(scenes)} photos, {tally.wanted} clear faces {settings.min_width} px or wider: "
        f"{tally.recall:.1%} found, at {tally.precision:.1%} precision"
    )


if __name__ == "__main__":
    run_command(main)
