"""Trains MDM.

python -m mdm_tf.train --config=default --data_dir=DATA --train_dir=RUN
python -m mdm_tf.train --config=own --data_dir=DATA --datasets=labels.json --train_dir=RUN

--pretrained_model_checkpoint_path=shipped starts from the shipped weights.
"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import mdm_tf
from mdm_tf.losses import LossSettings
from mdm_tf.settings import MdmSettings
from mdm_tf.task import MdmTask
from mnemoface_core.flags import parse_flags, run_command
from mnemoface_core.training import Trainer, TrainingSettings
from mnemoface_datasets.catalog import Catalog, DataSettings
from mnemoface_datasets.face_batches import AugmentationSettings
from mnemoface_datasets.face_feed import SourceSettings

CONFIGS = Path(__file__).with_name("configs")
GROUPS = (
    *(MdmSettings, SourceSettings, AugmentationSettings, LossSettings),
    *(TrainingSettings, DataSettings),
)


def main(argv: Sequence[str]) -> None:
    model, sources, augmentation, loss, training, data = parse_flags(argv, __doc__, GROUPS, CONFIGS)
    if training.pretrained_model_checkpoint_path == "shipped":
        start = str(mdm_tf.SHIPPED_WEIGHTS)
        training = dataclasses.replace(training, pretrained_model_checkpoint_path=start)
    training.start()
    task = MdmTask(model, sources, augmentation, loss, training, Catalog(data))
    Trainer(task, training).run()


if __name__ == "__main__":
    run_command(main)
