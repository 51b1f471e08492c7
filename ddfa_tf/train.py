"""Trains 3DDFA.

python -m ddfa_tf.train --config=default --data_dir=DATA --train_dir=RUN
"""

from collections.abc import Sequence
from pathlib import Path

from ddfa_tf.costs import CostSettings
from ddfa_tf.lessons import Lessons, LessonSettings
from ddfa_tf.settings import DdfaSettings
from ddfa_tf.task import DdfaTask
from mnemoface_core.flags import parse_flags, run_command
from mnemoface_core.training import Trainer, TrainingSettings
from mnemoface_datasets.catalog import Catalog, DataSettings
from mnemoface_datasets.face_batches import AugmentationSettings
from mnemoface_datasets.face_feed import SourceSettings

CONFIGS = Path(__file__).with_name("configs")
GROUPS = (
    *(DdfaSettings, SourceSettings, LessonSettings, AugmentationSettings, CostSettings),
    *(TrainingSettings, DataSettings),
)


def main(argv: Sequence[str]) -> None:
    groups = parse_flags(argv, __doc__, GROUPS, CONFIGS)
    model, sources, lesson, augmentation, cost, training, data = groups
    training.start()
    lessons = Lessons(model, sources, lesson, Catalog(data), training.seed)
    Trainer(DdfaTask(model, lessons, augmentation, cost, training), training).run()


if __name__ == "__main__":
    run_command(main)
