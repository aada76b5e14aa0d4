"""One training, from its material to its outcome."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import filelock
import msgspec

from htr_tf.errors import HtrError, UsageError, message
from htr_tf.models import Model
from htr_tf.workspace.own_models import Origin, adopt
from htr_tf.workspace.records import NotStoredError
from htr_tf.workspace.retraining import tether
from htr_tf.workspace.retraining.lessons import Lesson
from htr_tf.workspace.retraining.outcomes import Outcome, last_outcome, save_outcome
from htr_tf.workspace.store import Store

DEFAULT_MINUTES = 9.0  # starting and judging bring it to ten

_WORK_FOLDER = "retraining"


class Progress(msgspec.Struct):
    fraction: float = 0.0


class Retraining:
    """Under way from the moment that it is made. A data folder has one at a time, whoever owns it.

    It starts from `base` and not from the owner's last model, which may have learnt the lines now held out.
    """

    def __init__(
        self, store: Store, folder_id: str, base: Model, lesson: Lesson, minutes: float = DEFAULT_MINUTES
    ) -> None:
        self._store, self.folder_id, self.lesson = store, folder_id, lesson
        self._earlier = last_outcome(store, folder_id) or Outcome()
        self._lock = _lock(store.path)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            busy = message("another model is being trained here; try again when it has finished")
            raise UsageError(busy) from None
        self._name = time.strftime("tuned-%Y%m%d-%H%M%S")
        self._work = (store.path / _WORK_FOLDER / self._name).resolve()
        self._stopping = threading.Event()
        self._outcome = Outcome(failure=message("an unexpected error; the terminal has the details"))
        self._thread = threading.Thread(target=self._run, args=(base, minutes), daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    @property
    def progress(self) -> Progress:
        try:
            return msgspec.json.decode((self._work / "model" / "progress.json").read_bytes(), type=Progress)
        except OSError:
            return Progress()

    def wait(self) -> Outcome:
        self._thread.join()
        return self._outcome

    def stop(self) -> None:
        self._stopping.set()
        self.wait()

    def _run(self, base: Model, minutes: float) -> None:
        try:
            self._record(Outcome(failure=message("the app was shut down before it finished")))
            self._work.mkdir(parents=True)
            trained, material = self._work / "model", self.lesson.prepare(base, self._work)
            self._train(["--from", base.folder, "--output", trained, "--minutes", minutes, *material])
            outcome = self.lesson.judge(trained)
            if not outcome.objection:
                adopt(self._store, trained, self._name, Origin(self.folder_id, self.lesson.files))
                outcome.model = self._name
            self._outcome = outcome
        except (HtrError, OSError) as error:
            self._outcome = Outcome(failure=str(error))
        finally:
            shutil.rmtree(self._work, ignore_errors=True)
            try:
                self._record(self._outcome)
            finally:
                self._lock.release()

    def _record(self, outcome: Outcome) -> None:
        outcome.lines_to_teach = outcome.lines_to_teach or self._earlier.lines_to_teach
        with contextlib.suppress(NotStoredError):
            save_outcome(self._store, self.folder_id, outcome)

    def _train(self, options: list[object]) -> None:
        trainer = [sys.executable, "-X", "utf8", "-m", "training.train", "words", *map(str, options)]
        with (self._work / "log").open("w+", encoding="utf-8", errors="replace") as log:
            with subprocess.Popen(
                [sys.executable, "-m", tether.__name__, *trainer],
                cwd=Path(__file__).parents[3],  # `-m` would prefer a folder called training in the user's
                env=os.environ | {"HTR_TF_CACHE_DIR": str(self._work)},  # so no copy of the lines stays
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            ) as process:
                while process.poll() is None:
                    if self._stopping.wait(0.25):
                        raise HtrError(message("it was stopped"))  # leaving the block closes its input
            if process.returncode == tether.KILLED:
                raise HtrError(message("the system ended it, perhaps for lack of memory"))
            if process.returncode:
                log.seek(0)
                raise HtrError(log.read().strip().rpartition("\n")[2])


def clear_leftovers(data_folder: Path) -> None:
    """Removes the copies of lines and pages that a killed run left behind."""
    for folder in list(data_folder.glob(f"{_WORK_FOLDER}/tuned-*")):
        with contextlib.suppress(filelock.Timeout), _lock(data_folder):
            shutil.rmtree(folder, ignore_errors=True)


def _lock(data_folder: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(data_folder / "training.lock", timeout=0, thread_local=False)
