"""Fine-tunes a model on corrected lines, in a process of its own, and judges whether to offer the result."""

import contextlib
import io
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import filelock
import msgspec
import numpy as np
from PIL import Image

from htr_tf.errors import HtrError, ModelError, UsageError
from htr_tf.languages import language_of
from htr_tf.models import MANIFEST_FILE, Model, load_model
from htr_tf.workspace.store import Store

MIN_LINES = 5
DEFAULT_MINUTES = 9.0  # starting and judging bring it to ten
STEPS_PER_LINE = 10  # some 70 passes over each; a few lines should not take the whole time
FORGETTING_ALLOWED = 0.02  # in CER, on other hands

_WORK_FOLDER = "retraining"
_OUTCOME = "last training"
_REPORT_FILE = "report.json"


@dataclass(frozen=True)
class CorrectedLine:
    image: np.ndarray
    text: str


class Score(msgspec.Struct):
    count: int
    old_cer: float
    new_cer: float


class Report(msgspec.Struct):
    """What we need of the trainer's report.json."""

    held_out: Score | None
    other_hands: Score | None  # None where this machine cannot draw the script
    cpu_minutes: float = 0.0

    @property
    def objection(self) -> str | None:
        """Why the new model is not offered, if it is not."""
        if not self.held_out or self.held_out.new_cer >= self.held_out.old_cer:
            return "it is no better on the corrected lines that were held out"
        if self.other_hands and self.other_hands.new_cer > self.other_hands.old_cer + FORGETTING_ALLOWED:
            return "it has forgotten too much of other hands"
        return None


class Outcome(msgspec.Struct):
    report: Report | None = None
    model: str | None = None  # its name, if it is offered
    failure: str | None = None


class Progress(msgspec.Struct):
    fraction: float = 0.0
    validation_cer: float | None = None


class Retraining:
    """One run, under way from the moment that it is made. A data folder has one at a time, whoever owns it.

    It starts from `base` and not from the owner's last model, which may have learnt the lines now held out.
    """

    def __init__(
        self, store: Store, base: Model, lines: Iterable[CorrectedLine], minutes: float = DEFAULT_MINUTES
    ) -> None:
        self._store = store
        self._lock = _lock(store.folder)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise UsageError("another model is being trained here; try again when it has finished") from None
        self._name = time.strftime("tuned-%Y%m%d-%H%M%S")
        self._folder = (store.folder / _WORK_FOLDER / self._name).resolve()
        self._stopping = threading.Event()
        self._outcome = Outcome(failure="an unexpected error; the terminal has the details")
        self._thread = threading.Thread(target=self._run, args=(base, lines, minutes), daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    @property
    def progress(self) -> Progress:
        try:
            return msgspec.json.decode((self._folder / "model" / "progress.json").read_bytes(), type=Progress)
        except OSError:
            return Progress()

    def wait(self) -> Outcome:
        self._thread.join()
        return self._outcome

    def stop(self) -> None:
        self._stopping.set()
        self.wait()

    def _run(self, base: Model, lines: Iterable[CorrectedLine], minutes: float) -> None:
        try:
            self._store.set_setting(_OUTCOME, Outcome(failure="the page was shut down before it finished"))
            count = self._write_pairs(line for line in lines if suits(base, line.text))
            if count < MIN_LINES:
                raise HtrError(
                    f"fewer than {MIN_LINES} corrected lines are in a script that {base.name} reads"
                )
            self._train(base, minutes, steps=STEPS_PER_LINE * count)
            self._outcome = self._judge()
        except (HtrError, OSError) as error:
            self._outcome = Outcome(failure=str(error))
        finally:
            shutil.rmtree(self._folder, ignore_errors=True)
            try:
                self._store.set_setting(_OUTCOME, self._outcome)
            finally:
                self._lock.release()

    def _write_pairs(self, lines: Iterable[CorrectedLine]) -> int:
        """Returns how many."""
        (self._folder / "corrections").mkdir(parents=True)
        for name, content in line_pairs(lines):
            (self._folder / "corrections" / name).write_bytes(content)
        return len(list(self._folder.glob("corrections/*.png")))

    def _train(self, base: Model, minutes: float, steps: int) -> None:
        options: list[object] = ["--from", base.folder, "--data", self._folder / "corrections"]
        options += ["--output", self._folder / "model", "--minutes", minutes, "--steps", steps]
        with (self._folder / "log").open("w+", encoding="utf-8", errors="replace") as log:
            process = subprocess.Popen(
                [sys.executable, "-X", "utf8", "-m", "training.train", "words", *map(str, options)],
                cwd=Path(__file__).parents[2],  # `-m` would prefer a folder called training in the user's
                env=os.environ | {"HTR_TF_CACHE_DIR": str(self._folder)},  # so no copy of the lines stays
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
            while process.poll() is None:
                if self._stopping.wait(0.25):
                    process.kill()
                    process.wait()
                    raise HtrError("it was stopped")
            if process.returncode:
                log.seek(0)
                last_words = log.read().strip().rpartition("\n")[2]
                raise HtrError(last_words if process.returncode > 0 else "the system ended the training")

    def _judge(self) -> Outcome:
        report = report_of(self._folder / "model")
        if report.objection:
            return Outcome(report)
        (self._folder / "model" / "worst.png").unlink(missing_ok=True)  # it would outlive a deleted page
        self._store.models_folder.mkdir(parents=True, exist_ok=True)
        (self._folder / "model").rename(self._store.models_folder / self._name)
        return Outcome(report, self._name)


def suits(model: Model, text: str) -> bool:
    """False for text in a script that is another model's, which would only unsettle this one."""
    language, known = language_of(text), model.manifest.languages
    return not (language and known) or language.partition("-")[0] in known


def line_pairs(lines: Iterable[CorrectedLine]) -> Iterator[tuple[str, bytes]]:
    """File names and contents, laid out as `training.train`, kraken and tesstrain take them."""
    for number, line in enumerate(lines, 1):
        picture = io.BytesIO()
        Image.fromarray(line.image).save(picture, "PNG")
        yield f"{number:05}.png", picture.getvalue()
        yield f"{number:05}.gt.txt", f"{line.text}\n".encode()


def last_outcome(store: Store) -> Outcome | None:
    return store.setting(_OUTCOME, Outcome)


def report_of(model_folder: Path) -> Report:
    return msgspec.json.decode((model_folder / _REPORT_FILE).read_bytes(), type=Report)


def tuned_models(store: Store) -> list[Model]:
    """The newest first. One damaged folder does not shut the owner out of the page."""
    models = []
    for manifest in sorted(store.models_folder.glob(f"*/{MANIFEST_FILE}"), reverse=True):
        with contextlib.suppress(ModelError):
            models.append(load_model(manifest.parent))
    return models


def clear_leftovers(data_folder: Path) -> None:
    """Removes the copies of corrected lines that a killed run left behind."""
    for folder in list(data_folder.glob(f"{_WORK_FOLDER}/tuned-*")):
        with contextlib.suppress(filelock.Timeout), _lock(data_folder):
            shutil.rmtree(folder, ignore_errors=True)


def _lock(data_folder: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(data_folder / "training.lock", timeout=0, thread_local=False)
