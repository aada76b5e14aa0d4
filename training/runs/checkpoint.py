"""What a stopped run resumes from."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from htr_tf.errors import UsageError
from htr_tf.system.files import replacing
from training.runs.progress import Progress
from training.runs.run_folder import CHECKPOINT_FILE


class Checkpoint:
    def __init__(self, folder: Path, identity: str) -> None:
        """Reads the folder's, if it has one. Only a run with the same identity may resume it."""
        self._path, self._identity = folder / CHECKPOINT_FILE, identity
        self.progress, self.arrays = Progress(), list[np.ndarray]()
        if not self._path.is_file():
            return
        advice = "delete the folder or give a new --output"
        try:
            with np.load(self._path) as stored:
                notes, *self.arrays = stored.values()
            identity, self.progress = msgspec.json.decode(notes.tobytes(), type=tuple[str, Progress])
        except (ValueError, EOFError, zipfile.BadZipFile, msgspec.DecodeError) as error:
            raise UsageError(f"{self._path}: damaged, or from another release; {advice}") from error
        if identity != self._identity:
            raise UsageError(f"{folder}: holds a run with other options or data; {advice}")

    def save(self, arrays: Sequence[np.ndarray]) -> None:
        """With `progress` as it is now."""
        notes = np.frombuffer(msgspec.json.encode((self._identity, self.progress)), np.uint8)
        with replacing(self._path) as partial:
            np.savez(partial, notes, *arrays)
