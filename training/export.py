"""python -m training.export: a recogniser as a SavedModel, or a detector as a frozen graph."""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from htr_tf.errors import HtrError, OutputError, UsageError
from htr_tf.models import DEFAULT_MODEL, GRAPH_FILE, Model, load_model
from htr_tf.terminal import printable, say
from training.chatter import import_quietly


def export(model: Model, base: Path, version: int | None = None) -> Path:
    """Writes BASE/VERSION/, by default the next version, or BASE/frozen_east.pb. Replaces nothing."""
    if model.manifest.kind == "hmm":
        raise UsageError(f"{model.name}: a hidden Markov model has no network to export")
    is_detector = model.manifest.kind == "detector"
    if version is not None and (is_detector or version < 1):
        raise UsageError("--version is a recogniser's, and counts from 1")
    try:
        base.mkdir(parents=True, exist_ok=True)
        latest = max((int(path.name) for path in base.iterdir() if path.name.isdecimal()), default=0)
        target = base / (GRAPH_FILE if is_detector else str(version or latest + 1))
        if target.exists():
            raise OutputError(f"{target} exists already")
        network = import_quietly("training.loading").load_network(model)
        # TensorFlow Serving watches BASE, and must never find half a version.
        with tempfile.TemporaryDirectory(dir=base, prefix=".partial-") as scratch:
            partial = Path(scratch, target.name)
            if is_detector:
                from training.detector.graph import frozen_graph

                partial.write_bytes(frozen_graph(network))
            else:
                from training.graph.saved_model import write_saved_model

                write_saved_model(network, model.manifest, partial)
            partial.rename(target)
    except OSError as error:
        raise OutputError(f"{base} cannot be written: {error.strerror}") from error
    return target


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m training.export", description=__doc__.partition(": ")[2])
    parser.add_argument("--model", default=DEFAULT_MODEL, metavar="NAME|DIR", help="default: %(default)s")
    parser.add_argument("--output", type=Path, metavar="DIR", help="the base path; default: exported/NAME")
    parser.add_argument("--version", type=int, metavar="N", help="default: one above the highest in DIR")
    options = parser.parse_args(arguments)
    try:
        model = load_model(options.model)
        target = export(model, options.output or Path("exported", model.name), options.version)
    except HtrError as error:
        say(str(error))
        return error.exit_status
    print(printable(str(target)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
