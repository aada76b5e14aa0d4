"""Each model's SavedModel, exported into the cache on first use."""

import hashlib
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from htr_tf.errors import ModelError
from htr_tf.files import file_digest
from htr_tf.folders import cache_folder
from htr_tf.models import KERAS_FILE, Model

VERSION = 1
_PACKAGES = Path(__file__).parents[2]
_GRAPH_SOURCES = ("training/graph/*.py", "htr_tf/recognition/*.py")


def saved_model(model: Model, say: Callable[[str], None]) -> Path:
    """The folder that holds saved_model.pb."""
    base = cache_folder() / "saved-models" / _key(model)
    folder = base / str(VERSION)
    if not folder.is_dir():
        say(f"{model.name}: exporting its SavedModel, this once")
        # -P: a folder named training in the working directory is not ours.
        command = [sys.executable, "-P", "-m", "training.export", "--model", str(model.folder)]
        export = subprocess.run(
            [*command, "--output", str(base), "--version", str(VERSION)], capture_output=True
        )
        if not folder.is_dir():  # rather than the exit status: another server may have been quicker
            cause = export.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise ModelError(f"{model.name}: could not be exported ({cause})")
    return folder


def _key(model: Model) -> str:
    """Installs from git share a release number, so the code that builds the graph counts too."""
    sources = sorted(path for pattern in _GRAPH_SOURCES for path in _PACKAGES.glob(pattern))
    parts = [model.fingerprint, version("keras"), *map(file_digest, [model.folder / KERAS_FILE, *sources])]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]
