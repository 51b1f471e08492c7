"""Trains the cascade once for each cost and each choice of streams, and prints a table.

python -m ddfa_tf.ablation --config=ablation --data_dir=DATA --train_dir=RUNS
"""

import dataclasses
import time
from collections.abc import Sequence
from pathlib import Path

from ddfa_tf.lessons import Lessons
from ddfa_tf.task import DdfaTask
from ddfa_tf.train import CONFIGS, GROUPS
from mnemoface_core.flags import parse_flags, run_command
from mnemoface_core.training import Trainer
from mnemoface_datasets.catalog import Catalog

_VARIANTS = (
    *((cost, "paf") for cost in ("pdc", "vdc", "wpdc", "owpdc", "distance")),
    *(("distance", streams) for streams in ("pncc", "both")),
)


def main(argv: Sequence[str]) -> None:
    groups = parse_flags(argv, __doc__, GROUPS, CONFIGS)
    model, sources, lesson, augmentation, cost, training, data = groups
    training.start()
    lessons = Lessons(model, sources, lesson, Catalog(data), training.seed)
    print("| Cost | Streams | Validation NME | Processor seconds |\n| --- | --- | --- | --- |")
    for name, streams in _VARIANTS:
        run = dataclasses.replace(
            training, train_dir=str(Path(training.train_dir, f"{name}-{streams}"))
        )
        variant = dataclasses.replace(model, streams=streams)
        run.start()
        task = DdfaTask(variant, lessons, augmentation, dataclasses.replace(cost, cost=name), run)
        start = time.process_time()
        error = Trainer(task, run).run().best_error
        seconds = time.process_time() - start
        print(
            f"| {name} | {streams} | {error:.2f} | {seconds:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    run_command(main)
