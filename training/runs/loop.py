"""The one training loop: a budget, validation, early stopping, and resuming after a kill."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

from htr_tf.errors import HtrError
from htr_tf.system.files import replacing
from htr_tf.system.terminal import progress_bar, say
from training.runs.checkpoint import Checkpoint
from training.runs.events import Events, ReadSample
from training.runs.learner import Learner, Loss
from training.runs.pictures import draw_curves
from training.runs.progress import Check, Progress
from training.runs.run_folder import CURVES_FILE, SNAPSHOT_FILE
from training.runs.settings import Settings, schedule

CHECKS = 20  # validations in a run, unless that would leave them too far apart or take too long
LONGEST_CHECK_GAP = 300  # seconds
CHECK_COST = 0.08  # the most that validation may take of a timed run
CHECKPOINT_GAP = 60  # seconds
EVENT_GAP = 10  # steps


@dataclass(frozen=True)
class Job:
    """What a task gives the loop."""

    network: keras.Model  # float32; left holding the best weights
    batches: Callable[[int], tf.data.Dataset]  # a seed -> endless (inputs, targets) for one device
    loss: Loss
    validate: Callable[[], dict[str, float]]  # errors of `network` as fractions; the first decides
    learning_rate: float
    fingerprint: str = ""  # of the data; a run resumes only on the same
    fixed_statistics: bool = False  # of batch normalisation
    after_check: Callable[[Progress], None] | None = None
    is_trained: bool = False  # the network already does this task
    read_samples: Callable[[], Sequence[ReadSample]] = list  # a few, as `network` reads them now
    cpu_seconds: Callable[[], float] = time.process_time  # spent so far, by worker processes too


def fit(job: Job, settings: Settings) -> Progress:
    """Trains until the budget is spent or the error stalls, resuming the run in `settings.output` if any."""
    settings.output.mkdir(parents=True, exist_ok=True)
    with closing(Events(settings.output)) as events:
        return _Run(job, settings, events).finish()


def pull_back(network: keras.Model, start: Sequence[np.ndarray], kept: float) -> None:
    """Keeps only this share of the way that its weights have come from `start`."""
    pairs = zip(start, network.get_weights(), strict=True)
    network.set_weights([(1 - kept) * old + kept * new for old, new in pairs])


class _Run:
    def __init__(self, job: Job, settings: Settings, events: Events) -> None:
        self.job, self.settings, self.events = job, settings, events
        self.learner = Learner(
            job.network,
            job.loss,
            settings.precision,
            job.fixed_statistics,
            settings.optimizer,
            settings.devices,
        )
        self.checkpoint = Checkpoint(settings.output, f"{settings.recipe} {job.fingerprint}")
        self.progress = self.checkpoint.progress
        self.best_weights = job.network.get_weights()
        self.losses: list[float] = []
        self.checked_fraction = self.check_seconds = self.saved_seconds = 0.0

    def finish(self) -> Progress:
        setup = self._setup()
        say(f"Running on {setup}")
        if self.checkpoint.arrays:
            self._resume()
        self.progress.setups = list(dict.fromkeys([*self.progress.setups, f"Trained on {setup}."]))
        if not self.progress.history:
            self._check()
        if self.progress.fraction < 1:
            self._train()
        if self.settings.keeps_last:
            return self.progress
        *earlier, last = self.progress.history
        if self.job.is_trained and self.progress.best.step == 0 and earlier and earlier[-1].step < last.step:
            self._check_halfway()
        self.job.network.set_weights(self.best_weights)
        return self.progress

    def _setup(self) -> str:
        learner, settings = self.learner, self.settings
        facts = [learner.device_names, f"precision {learner.precision}", f"optimiser {settings.optimizer}"]
        if settings.batch_size:
            facts.insert(2, f"batch size {settings.batch_size}" + " on each" * (learner.device_count > 1))
        if settings.workers:
            facts.append(f"{settings.workers} input worker{'s' * (settings.workers > 1)}")
        return ", ".join(facts)

    def _train(self) -> None:
        progress, settings = self.progress, self.settings
        # A resumed run draws new batches, rather than the first ones again.
        seed = int(np.random.default_rng([settings.seed, progress.step]).integers(2**31))
        self.learner.feed(lambda: self.job.batches(seed))
        self._step()  # compiles, which is not charged to the budget
        began, cpu_began = time.monotonic() - progress.seconds, self.job.cpu_seconds() - progress.cpu_seconds
        written = 0.0
        with progress_bar() as bar:
            task = bar.add_task("Training", total=100)
            while True:
                progress.seconds = time.monotonic() - began
                progress.cpu_seconds = self.job.cpu_seconds() - cpu_began
                progress.fraction = self._spent()
                if self._check_is_due():
                    self._check()
                elif progress.seconds - self.saved_seconds >= CHECKPOINT_GAP:
                    self._save()
                if progress.seconds - written >= 1:
                    written = progress.seconds
                    progress.write(settings.output)
                    bar.update(task, completed=100 * progress.fraction)
                if progress.fraction >= 1:
                    return
                self._step()

    def _step(self) -> None:
        rate = (self.settings.learning_rate or self.job.learning_rate) * schedule(self.progress.fraction)
        loss = self.learner.step(rate, self.progress.step)
        if not math.isfinite(loss):
            raise HtrError("training diverged; give a lower --learning-rate and a new --output")
        self.losses.append(loss)
        self.progress.step += 1
        if self.progress.step % EVENT_GAP == 1:
            recent = float(np.mean(self.losses[-EVENT_GAP:]))
            self.events.add_scalars(
                self.progress.step, {"training/loss": recent, "training/learning_rate": rate}
            )

    def _spent(self) -> float:
        progress = self.progress
        return self.settings.budget.fraction(progress.seconds, progress.cpu_seconds, progress.step)

    def _check_is_due(self) -> bool:
        progress = self.progress
        gap = progress.seconds - progress.history[-1].seconds
        due = progress.fraction - self.checked_fraction >= 1 / CHECKS
        if self.settings.budget.steps:  # by steps alone, so that the run can be repeated exactly
            due = due and len(self.losses) >= 25
        else:
            due = (due or gap >= LONGEST_CHECK_GAP) and gap * CHECK_COST >= self.check_seconds
        return due or progress.fraction >= 1

    def _check(self) -> None:
        progress, began = self.progress, time.monotonic()
        loss = float(np.mean(self.losses)) if self.losses else None
        errors = {name: float(error) for name, error in self.job.validate().items()}
        progress.history.append(check := Check(progress.step, progress.seconds, loss, errors))
        self.losses, self.checked_fraction = [], progress.fraction
        say(f"{progress.fraction:4.0%}  {check}")
        self.events.add_check(progress.step, errors, self.job.read_samples())
        if progress.best is check:
            self.best_weights = self.job.network.get_weights()
        if progress.fraction < 1 and progress.has_stalled(self.settings.patience):
            say(f"Stopping early: no better since step {progress.best.step}")
            progress.stopped_early, progress.fraction = True, 1.0
        self._save()
        with replacing(self.settings.output / SNAPSHOT_FILE) as partial:
            self.job.network.save(partial)
        progress.write(self.settings.output)
        if progress.step:
            draw_curves(progress.history, self.settings.output / CURVES_FILE)
        self.check_seconds = time.monotonic() - began
        if self.job.after_check:
            self.job.after_check(progress)

    def _check_halfway(self) -> None:
        """A run that learnt some things and overfitted others may beat its start when averaged with it."""
        say("No better than at the start; trying halfway between")
        pull_back(self.job.network, self.best_weights, kept=0.5)
        self._check()

    def _save(self) -> None:
        self.checkpoint.save([*self.best_weights, *self.learner.state()])
        self.saved_seconds = self.progress.seconds

    def _resume(self) -> None:
        arrays, count = self.checkpoint.arrays, len(self.best_weights)
        self.best_weights = arrays[:count]
        self.learner.restore(arrays[count:])
        progress = self.progress
        if not progress.stopped_early:
            progress.fraction = self.checked_fraction = self._spent()
        self.saved_seconds = progress.seconds
        say(f"Resuming at step {progress.step}, {progress.fraction:.0%} done")
        if progress.history[-1].step < progress.step and progress.fraction >= 1:
            self._check()
