"""The folder of a run: whether it may be written, and what it holds."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock
import msgspec

from htr_tf.errors import UsageError
from htr_tf.models import (
    CARD_FILE,
    GRAPH_FILE,
    HMM_FILE,
    KERAS_FILE,
    LANGUAGE_FILE,
    MANIFEST_FILE,
    ONNX_FILE,
    QUICK_FILE,
)
from htr_tf.system.files import replacing

CHECKPOINT_FILE = "checkpoint.npz"
SNAPSHOT_FILE = "snapshot.keras"
PROGRESS_FILE = "progress.json"
REPORT_FILE = "report.json"
CURVES_FILE = "curves.png"
WORST_FILE = "worst.png"
LEFT_OUT_FILE = "left_out.png"
EVENTS_FOLDER = "tensorboard"
LOCK_FILE = ".lock"
PREPARED_FOLDER = ".prepared"
_NETWORKS = (KERAS_FILE, ONNX_FILE, QUICK_FILE, GRAPH_FILE)
_RESULTS = (MANIFEST_FILE, *_NETWORKS, LANGUAGE_FILE, HMM_FILE, CARD_FILE, REPORT_FILE)


@contextlib.contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Holds a folder for one run. Only an unfinished run is ever written over."""
    taken = [name for name in (*_RESULTS, CURVES_FILE, WORST_FILE) if (folder / name).exists()]
    if taken and not (folder / CHECKPOINT_FILE).is_file():
        raise UsageError(
            f"{folder}: already holds {taken[0]}, which is never overwritten; give a new --output"
        )
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK_FILE)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise UsageError(f"{folder}: another run is writing there; give a new --output") from None
    try:
        yield
    finally:
        shutil.rmtree(folder / PREPARED_FOLDER, ignore_errors=True)
        lock.release()
        (folder / LOCK_FILE).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            folder.rmdir()  # only if the run was refused before it wrote anything


def remove_checkpoints(folder: Path) -> None:
    for name in (SNAPSHOT_FILE, CHECKPOINT_FILE):
        (folder / name).unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    with replacing(path) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")
