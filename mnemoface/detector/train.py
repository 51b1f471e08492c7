"""Trains the face detector.

python -m mnemoface.detector.train --config=default --data_dir=DATA --train_dir=RUN
"""

from collections.abc import Sequence
from pathlib import Path

from mnemoface.detector.network import DetectorSettings
from mnemoface.detector.task import DetectorTask, SourceSettings
from mnemoface_core.flags import parse_flags, run_command
from mnemoface_core.training import Trainer, TrainingSettings
from mnemoface_datasets.catalog import Catalog, DataSettings

CONFIGS = Path(__file__).with_name("configs")
GROUPS = (DetectorSettings, SourceSettings, TrainingSettings, DataSettings)


def main(argv: Sequence[str]) -> None:
    model, sources, training, data = parse_flags(argv, __doc__, GROUPS, CONFIGS)
    training.start()
    Trainer(DetectorTask(model, sources, training, Catalog(data)), training).run()


if __name__ == "__main__":
    run_command(main)
