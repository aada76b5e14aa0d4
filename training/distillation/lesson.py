"""A run's networks, its loop and checks, and the model folders that it leaves."""

import argparse
import itertools
import shutil
import time
from collections import deque
from collections.abc import Sequence

import jax
import keras
import numpy as np

from htr_tf.corpora.trained_on import write_trained_on
from htr_tf.errors import HtrError
from htr_tf.evaluation import error_rates
from htr_tf.models import LANGUAGE_FILE, Model
from htr_tf.system.terminal import say
from training.data.crops import as_bytes
from training.distillation.classroom import Classroom
from training.distillation.drawing import in_rows
from training.distillation.supply import Supply
from training.networks.compact import build_recogniser
from training.networks.model_folder import write_network
from training.networks.sizes import INPUT, TEACHER
from training.runs.card import Card, data_lines, literal, write_card
from training.runs.checkpoint import Checkpoint
from training.runs.progress import Check, Progress
from training.runs.settings import Budget, schedule
from training.words.scripts import SCRIPTS
from training.words.sets import Sets
from training.words.start import enlarged, grown_recogniser

CHECK_GAP = 30  # seconds
STEPS_AHEAD = 3  # of the device, so that it never waits for a batch


class Lesson:
    def __init__(
        self,
        start: Model,
        sizes: Sequence[str],
        alphabet: Sequence[str],
        sets: Sets,
        arguments: argparse.Namespace,
    ) -> None:
        self._start, self._alphabet, self._sets, self._arguments = start, alphabet, sets, arguments
        keras.utils.set_random_seed(arguments.seed)
        with jax.default_device(jax.devices("cpu")[0]):  # a GPU would compile each initialiser
            first = grown_recogniser(start, alphabet)
            self._students = {
                size: first if size == start.manifest.architecture else enlarged(*first, size)
                for size in sizes
            }
            teacher = build_recogniser(len(alphabet) + 1, TEACHER)
            self._classroom = Classroom([teacher, *(network for network, _ in self._students.values())])
        examples = [(as_bytes(crop, INPUT), text) for crop, text in sets.validation]
        self._validation, self._truths = in_rows(examples, alphabet)

    def train(self, supply: Supply, checkpoint: Checkpoint) -> None:
        arguments, classroom, progress = self._arguments, self._classroom, checkpoint.progress
        budget, size = Budget(arguments.minutes, steps=arguments.steps), arguments.batch_size
        if checkpoint.arrays:
            classroom.restore(checkpoint.arrays)
            say(f"Resuming at step {progress.step}")
        progress.setups = [f"Trained on {classroom.setup}, batch size {size}, optimiser Muon."]
        say(f"Running on {classroom.setup}")
        classroom.step(supply.batch(size), 0.0, progress.step + 1).block_until_ready()  # compiles
        began, checked, losses = (
            time.monotonic() - progress.seconds,
            progress.seconds,
            deque[jax.Array](maxlen=200),
        )
        while progress.fraction < 1:
            progress.step += 1
            rate = arguments.learning_rate * schedule(progress.fraction)
            losses.append(classroom.step(supply.batch(size), rate, progress.step))
            losses[-min(STEPS_AHEAD, len(losses))].block_until_ready()
            progress.seconds = time.monotonic() - began
            progress.fraction = budget.fraction(progress.seconds, 0, progress.step)
            if progress.seconds - checked >= CHECK_GAP or progress.fraction >= 1:
                checked, loss = progress.seconds, float(np.mean(jax.device_get(list(losses)), axis=0)[0])
                if not np.isfinite(loss):
                    raise HtrError("training diverged; give a lower --learning-rate and a new --output")
                progress.history.append(Check(progress.step, progress.seconds, loss, self._errors()))
                say(f"{progress.fraction:4.0%}  {progress.history[-1]}  {supply.drawn:,} rows drawn")
                checkpoint.save(classroom.arrays())
                progress.write(arguments.output)

    def publish(self, progress: Progress, script: str, command: str) -> None:
        arguments, start, parts = self._arguments, self._start, self._sets.parts
        self._classroom.update_networks()
        counts = {part.name: len(part.training) for part in parts}
        data = data_lines(
            arguments, counts, arguments.synthetic + arguments.stitched, SCRIPTS[script].drawn_from
        )
        for size, (network, manifest) in self._students.items():
            write_network(folder := arguments.output / size, network, manifest)
            if (start.folder / LANGUAGE_FILE).is_file():
                shutil.copyfile(start.folder / LANGUAGE_FILE, folder / LANGUAGE_FILE)
            write_trained_on(folder, [(part.source, part.learnt) for part in parts], start)
            progress.write(folder)
            card = Card(
                data=data,
                starting_weights=f"The model {literal(start.name)}, whose card names its own data.",
                command=command,
                measured=[f"On the validation splits, with no language model: {progress.history[-1]}"],
                weak_spots=["Its confidence and its language model are the starting model's."],
            )
            write_card(folder, manifest, card)
            say(f"Wrote {folder}")

    def _errors(self) -> dict[str, float]:
        def text(classes: np.ndarray) -> str:
            kept = (each for each, _ in itertools.groupby(classes.tolist()) if each < len(self._alphabet))
            return " ".join("".join(self._alphabet[each] for each in kept).split())

        readings = zip(
            ["teacher", *self._students], self._classroom.best_classes(self._validation.ink), strict=True
        )
        return {
            f"{name}_cer": error_rates(self._truths, list(map(text, rows))).cer for name, rows in readings
        }
