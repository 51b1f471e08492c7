"""The speed of each default training run, on one core, in bfloat16."""

import argparse
import tempfile

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.commands import measured
from benchmarks.common import Table

# Fewer profiled faces change only the time before the first step.
_RUNS = (
    ("mdm_tf", 64, ()),
    ("ddfa_tf", 64, ("--profiled_faces=100",)),
    ("mnemoface.detector", 32, ()),
)


def table(options: argparse.Namespace) -> Table:
    yield "Command", "Pictures a second", "Peak MB"
    for package, batch, flags in _RUNS:
        with tempfile.TemporaryDirectory() as folder:
            _, peak = measured(
                *("--config=default", "--precision=bfloat16", "--max_steps=100", *flags),
                *(
                    f"--batch_size={batch}",
                    f"--data_dir={options.data_dir}",
                    f"--train_dir={folder}",
                ),
                module=f"{package}.train",
            )
            first, last = EventAccumulator(f"{folder}/summaries").Reload().Tensors("loss/total")
        rate = batch * (last.step - first.step) / (last.wall_time - first.wall_time)
        yield f"`{package}.train`", f"{rate:.0f}", peak
