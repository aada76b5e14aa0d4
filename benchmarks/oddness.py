"""Does oddness, which judges self-teaching with no truth, order networks as their real error does?

The networks are a shipped one, copies of it with noise on their weights, and any others that are named.
"""

import argparse
import shutil
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import numpy_helper

from benchmarks.development import STRANGERS, items
from htr_tf import Reader
from htr_tf.evaluation import error_rates
from htr_tf.models import LANGUAGE_FILE, MANIFEST_FILE, ONNX_FILE, Model, load_model
from htr_tf.recognition.ctc import CtcRecogniser
from htr_tf.recognition.inputs import framed
from htr_tf.recognition.language import LanguageModel
from training.self_teaching.judging import Signal

SETS = {
    STRANGERS: "kazakh",
    "pages/cyrillic": "kazakh",
    "lines/russian-hkr": "kazakh",
    "lines/bengali-print": "bengali",
}
NOISES = (0.05, 0.08, 0.11, 0.14, 0.18)  # of each layer's spread
CLEAR = 0.01  # a smaller difference in CER orders nothing


def noisy_copies(model: Model, folder: Path) -> Iterator[Model]:
    for seed, noise in enumerate(NOISES):
        graph, rng = onnx.load(model.folder / ONNX_FILE), np.random.default_rng(seed)
        for tensor in graph.graph.initializer:
            if (weights := numpy_helper.to_array(tensor)).size > 1000:
                weights = weights + rng.normal(0, noise * weights.std(), weights.shape).astype(np.float32)
                tensor.CopyFrom(numpy_helper.from_array(weights, tensor.name))
        (copy := folder / f"noise-{noise}").mkdir()
        shutil.copy(model.folder / MANIFEST_FILE, copy)
        onnx.save(graph, copy / ONNX_FILE)
        yield load_model(copy)


def agreement(data: Path, name: str, models: Sequence[Model]) -> None:
    """The first model is the starting one."""
    samples = list(items(data, name))[:: 3 if name == STRANGERS else 1]
    pipeline = Reader(models[0].folder).pipeline
    crops = [
        pipeline.segment(sample.image).crops() if name.startswith("pages") else [framed(sample.image)]
        for sample in samples
    ]
    readings = [
        [[line.text for line in recogniser.read(own)] for own in crops]
        for recogniser in (CtcRecogniser(model, "greedy") for model in models)
    ]
    start = [line for own in map(CtcRecogniser(models[0]).read_page, crops) for line in own]
    lines = [[line for own in reading for line in own] for reading in readings]
    signal = Signal(LanguageModel(models[0].folder / LANGUAGE_FILE), start, lines[0])
    truths = [sample.text for sample in samples]
    errors = [error_rates(truths, [*map(" ".join, reading)]).cer for reading in readings]
    found = sorted(zip(errors, map(signal.oddness, lines), map(signal.is_surely_better, lines), strict=True))
    pairs = [(a, b) for a, b in combinations(found, 2) if b[0] - a[0] > CLEAR and min(a[1], b[1]) < 1]
    wrongly_kept = sum(is_kept and error >= errors[0] for error, _, is_kept in found)
    print(f"{name}: {sum(a[1] < b[1] for a, b in pairs)} of {len(pairs)} pairs in order;", end=" ")
    print(f"{wrongly_kept} worse networks would be kept")
    print("  CER and oddness:", *(f"{error:.1%} {oddness:.1%};" for error, oddness, _ in found), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("others", nargs="*", help="more folders of Cyrillic models")
    arguments = parser.parse_args()
    for name, shipped in SETS.items():
        others = map(load_model, arguments.others if shipped == "kazakh" else [])
        with TemporaryDirectory() as scratch:
            model = load_model(shipped)
            agreement(arguments.data, name, [model, *noisy_copies(model, Path(scratch)), *others])


if __name__ == "__main__":
    main()
