"""Writing files that a kill never leaves half written."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: Path, partial_name: str = "") -> Iterator[Path]:
    """Gives a path to write, which then takes the place of `path` in one step, once it is on the disk."""
    partial = path.with_name(partial_name or f".partial-{path.name}")
    partial.unlink(missing_ok=True)  # a killed run's
    try:
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
