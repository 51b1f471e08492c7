"""The training loop that every network uses."""

import contextlib
import dataclasses
import math
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import keras
import tensorflow as tf
from tqdm import tqdm

from mnemoface_core import model_files, replicas
from mnemoface_core.checkpoints import Checkpoint, Progress
from mnemoface_core.flags import require, setting
from mnemoface_core.optimizers import Muon, is_kernel

_LOG_EVERY = 50
_DECAY_STEPS = 15_000


@dataclasses.dataclass(frozen=True)
class TrainingSettings:
    train_dir: str = setting("", "Where the run is kept. Run the command again to resume.")
    pretrained_model_checkpoint_path: str = setting(
        "", "A model folder to start from. Each weight of the same name and shape is taken."
    )
    max_steps: int = setting(20_000, "Batches to train on.")
    batch_size: int = setting(32, "Pictures in a batch, over all devices and workers.")
    devices: int = setting(1, "GPUs to use on this host, or parts to divide its CPU into.")
    optimizer: str = setting(
        "muon", "Muon takes Adam's step for all but kernels.", ["muon", "adam"]
    )
    initial_learning_rate: float = setting(3e-3, "The learning rate after the warm-up.")
    warmup_steps: int = setting(100, "Steps over which the learning rate rises from 0.")
    schedule: str = setting("linear", "How the learning rate falls.", ["linear", "exponential"])
    learning_rate_decay_factor: float = setting(
        0.1, f"The exponential schedule's factor for each {_DECAY_STEPS} steps."
    )
    weight_decay: float = setting(0.05, "Decoupled decay of the kernels.")
    average_decay: float = setting(0.0, "Above 0, a moving average of the weights is kept.")
    precision: str = setting(
        "float32",
        "The type of activations in training. bfloat16 is faster where the processor has it.",
        ["float32", "bfloat16"],
    )
    validate_every: int = setting(2000, "Steps between validations.")
    refresh_every: int = setting(
        0, "Steps between updates of the data that depends on the weights. 0 is never."
    )
    checkpoint_every: int = setting(500, "Steps between checkpoints.")
    seed: int = setting(0, "Seeds the first weights and every batch.")

    def __post_init__(self) -> None:
        require(self.train_dir, self, "train_dir", "a folder")
        for name in ("max_steps", "batch_size", "devices", "validate_every", "checkpoint_every"):
            require(getattr(self, name) >= 1, self, name, "1 or more")
        require(0 <= self.average_decay < 1, self, "average_decay", "from 0 to below 1")

    @property
    def strategy(self) -> tf.distribute.Strategy:
        """A task makes the variables that it trains in this strategy's scope."""
        return replicas.strategy_for(self.devices)

    def start(self) -> None:
        """Joins the other workers, and seeds the weights. Call it before TensorFlow runs any op."""
        count = self.strategy.num_replicas_in_sync
        rule = f"a multiple of {count}, the devices of all workers"
        require(self.batch_size % count == 0, self, "batch_size", rule)
        keras.utils.set_random_seed(self.seed)


class Task(Protocol):
    """What the loop needs to know of a network and its data."""

    @property
    def model(self) -> model_files.StoredModel: ...

    @property
    def helpers(self) -> list[keras.Variable]:
        """Variables that are checkpointed, and trained if trainable, but are not the model's."""

    def batches(self, first_step: int) -> tf.data.Dataset:
        """Endless batches. Each depends on the seed, its step and the helpers alone."""

    def refresh(self, turn: int) -> None:
        """Updates the helpers that the batches depend on. Turns count from 1."""

    def losses(self, batch: Any) -> dict[str, tf.Tensor]:
        """Scalars whose sum is minimised. It may get a part of a batch: they are then averaged."""

    def validate(self) -> dict[str, float]:
        """Figures on held-out photos. The weights with the lowest "error" are kept."""


def learning_rate(settings: TrainingSettings, step: tf.Tensor) -> tf.Tensor:
    step = tf.cast(step, tf.float32)
    if settings.schedule == "linear":
        fall = 1 - step / settings.max_steps
    else:
        fall = settings.learning_rate_decay_factor ** tf.floor(step / _DECAY_STEPS)
    rise = tf.minimum(1.0, (step + 1) / max(1, settings.warmup_steps))
    return settings.initial_learning_rate * rise * fall


class Trainer:
    """Trains a task into `train_dir`: a checkpoint, the best weights, and summaries.

    Of several workers, the first validates and writes, and all resume from its checkpoint.
    """

    def __init__(self, task: Task, settings: TrainingSettings) -> None:
        self._task = task
        self._settings = settings
        self._folder = Path(settings.train_dir)
        self._trained = [*task.model.trainable_weights, *(v for v in task.helpers if v.trainable)]
        self._strategy = settings.strategy
        self._leads = self._strategy.extended.should_checkpoint is not False
        with self._strategy.scope():
            self._optimizer = self._make_optimizer()
            self._averages = [
                (variable, tf.Variable(variable.numpy()))
                for variable in (task.model.weights if settings.average_decay else [])
            ]
        fixed = {"optimizer": settings.optimizer, **dataclasses.asdict(task.model.settings)}
        variables = [
            *task.model.named_weights(),
            *((variable.name, variable) for variable in task.helpers),
            *((f"average/{variable.name}", average) for variable, average in self._averages),
            *((f"optimizer/{i}", v) for i, v in enumerate(self._optimizer.variables)),
        ]
        self._checkpoint = Checkpoint(self._folder, task.model.KIND, fixed, variables)

    def run(self) -> Progress:
        try:
            progress = self._start()
            if not replicas.agree(self._strategy, progress.step):
                raise ValueError("the workers would resume at unlike steps; share one --train_dir")
            self._train(progress)
            replicas.agree(self._strategy, progress.step)  # The first one may still be writing.
        except tf.errors.UnavailableError as error:
            raise ConnectionError("a worker has stopped; start all again to resume") from error
        return progress

    def _train(self, progress: Progress) -> None:
        settings, summaries = self._settings, tf.summary.create_noop_writer()
        if self._leads:
            summaries = tf.summary.create_file_writer(str(self._folder / "summaries"))
        train_step = tf.function(self._step, jit_compile=False)  # XLA cannot run custom ops.
        batches = iter(self._task.batches(progress.step))
        started = time.monotonic() - progress.seconds
        bar = tqdm(
            total=settings.max_steps,
            initial=progress.step,
            unit="step",
            mininterval=0.5 if sys.stderr.isatty() else 60,
            maxinterval=60,
            disable=not self._leads,
        )
        with bar, contextlib.closing(summaries), summaries.as_default():
            while progress.step < settings.max_steps:
                losses = train_step(next(batches))
                if not math.isfinite(losses["total"]):
                    raise ValueError(
                        f"the loss is not finite at step {progress.step}. The last checkpoint is "
                        "kept; resume with a lower --initial_learning_rate."
                    )
                progress.step += 1
                progress.seconds = time.monotonic() - started
                bar.update()
                last = progress.step == settings.max_steps
                if last or progress.step % _LOG_EVERY == 0:
                    bar.set_postfix(loss=float(losses["total"]), refresh=False)
                    for name, value in losses.items():
                        tf.summary.scalar(f"loss/{name}", value, progress.step)
                if self._leads and (last or progress.step % settings.validate_every == 0):
                    self._validate(progress)
                every = settings.refresh_every
                if every and not last and progress.step % every == 0:
                    self._task.refresh(progress.step // every)
                    batches = iter(self._task.batches(progress.step))
                if self._leads and (last or progress.step % settings.checkpoint_every == 0):
                    self._checkpoint.save(progress)

    def _make_optimizer(self) -> keras.optimizers.Optimizer:
        settings = self._settings
        decay = settings.weight_decay or None
        if settings.optimizer == "muon":
            optimizer = Muon(0.0, settings.precision, weight_decay=decay)
        else:
            optimizer = keras.optimizers.Adam(0.0, weight_decay=decay)
        optimizer.exclude_from_weight_decay([v for v in self._trained if not is_kernel(v)])
        optimizer.build(self._trained)
        return optimizer

    def _start(self) -> Progress:
        if self._checkpoint.path.exists():
            progress = self._checkpoint.restore()
            print(f"Resuming at step {progress.step} from {self._checkpoint.path}", file=sys.stderr)
            return progress
        if (self._folder / model_files.MODEL_FILE).exists():
            raise ValueError(
                f"{self._folder} holds a model and no checkpoint, and training would overwrite it. "
                "Choose another --train_dir."
            )
        if folder := self._settings.pretrained_model_checkpoint_path:
            taken = self._task.model.take_weights(folder)
            total = len(self._task.model.weights)
            print(f"Starting from {taken} of {total} weights of {folder}", file=sys.stderr)
            for variable, average in self._averages:
                average.assign(variable)
        if self._leads:
            self._checkpoint.save(Progress())
        return Progress()

    def _step(self, batch: Any) -> dict[str, tf.Tensor]:
        step = tf.cast(self._optimizer.iterations, tf.float32)
        self._optimizer.learning_rate.assign(learning_rate(self._settings, step))
        parts = self._strategy.run(self._replica_step, (batch,))
        losses = {name: self._strategy.reduce("MEAN", part, None) for name, part in parts.items()}
        # A short memory at first, so that the average soon forgets the random start.
        decay = tf.minimum(self._settings.average_decay, (1 + step) / (10 + step))
        for variable, average in self._averages:
            average.assign_add((1 - decay) * (variable - average))
        return losses

    def _replica_step(self, batch: Any) -> dict[str, tf.Tensor]:
        with tf.GradientTape() as tape:
            losses = self._task.losses(replicas.own_part(batch))
            total = tf.add_n(list(losses.values()))
            share = total / replicas.count()  # The optimizer sums the replicas' gradients.
        self._optimizer.apply(tape.gradient(share, self._trained), self._trained)
        return {**losses, "total": total}

    @contextlib.contextmanager
    def _averaged_weights(self) -> Iterator[None]:
        current = [variable.numpy() for variable, _ in self._averages]
        for variable, average in self._averages:
            variable.assign(average)
        yield
        for (variable, _), value in zip(self._averages, current, strict=True):
            variable.assign(value)

    def _validate(self, progress: Progress) -> None:
        with self._averaged_weights():
            figures = self._task.validate()
            best = figures["error"] < progress.best_error
            if best:
                progress.best_error = figures["error"]
                self._task.model.save_folder(
                    self._folder, step=progress.step, seconds=progress.seconds, validation=figures
                )
        for name, value in figures.items():
            tf.summary.scalar(f"validation/{name}", value, progress.step)
        text = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
        tqdm.write(f"step {progress.step}: {text}{' (best)' if best else ''}", file=sys.stderr)
