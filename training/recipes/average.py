"""python -m training.recipes.average MODEL MODEL... --output DIR: the mean of several runs from one start.

Each run overfits in its own way, so their mean reads better than any. The result keeps the first one's
settings and language model. Networks that did not start from the same weights average to nonsense.
"""

import argparse
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from htr_tf.errors import UsageError
from htr_tf.models import LANGUAGE_FILE, Model, load_model
from training.loading import load_network
from training.model_folder import write_network
from training.train import exit_on_error


def write_average(models: Sequence[Model], output: Path) -> None:
    first = models[0]
    if len({(model.manifest.architecture, *model.manifest.alphabet) for model in models}) > 1:
        raise UsageError("the models differ in architecture or alphabet, so they have no mean")
    if output.exists():
        raise UsageError(f"{output}: exists; give a new --output")
    networks = [load_network(model) for model in models]
    layers = zip(*(network.get_weights() for network in networks), strict=True)
    networks[0].set_weights([np.mean(weights, axis=0) for weights in layers])
    write_network(output, networks[0], first.manifest)
    if (first.folder / LANGUAGE_FILE).is_file():
        shutil.copyfile(first.folder / LANGUAGE_FILE, output / LANGUAGE_FILE)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.recipes.average", description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR")
    arguments = parser.parse_args()
    write_average([load_model(name) for name in arguments.models], arguments.output)


if __name__ == "__main__":
    with exit_on_error():
        main()
