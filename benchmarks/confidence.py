"""How well word confidence matches the truth on whole real pages, print and crops.

It also tells how well `expected_cer` ranks pages.

`--fit` first fits the model's calibration on the tuning halves and writes it to its model.json. The other
halves are reported.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import astuple

from benchmarks.development import PRINT, STRANGERS, items
from htr_tf import Reader
from htr_tf.evaluation import error_rates
from htr_tf.models import Calibration, load_model
from htr_tf.recognition.ctc import CtcRecogniser
from htr_tf.recognition.inputs import framed
from training.words.calibration import FIELDS, Judged, fitted, judged, write_calibration

SETS = (STRANGERS, PRINT, "pages/cyrillic", "lines/kazakh-words", "lines/russian-hkr")
PAGE_SETS = (STRANGERS, PRINT, "pages/cyrillic", "pages/russian-1930s")
BINS = 10


def halves(data: Path, model: str) -> dict[str, tuple[Judged, Judged]]:
    """For each decoder."""
    pipeline = Reader(model).pipeline
    recognisers = [CtcRecogniser(load_model(model), decoder) for decoder in FIELDS]
    words: dict[str, tuple[Judged, Judged]] = {decoder: ([], []) for decoder in FIELDS}
    for name in SETS:
        for item in items(data, name):
            page = pipeline.segment(item.image) if name.startswith("pages") else None
            crops, columns = (page.crops(), page.columns) if page else ([framed(item.image)], [])
            for recogniser in recognisers:
                words[recogniser.decoder][item.half].extend(judged(recogniser, crops, item.text, columns))
    return words


def report(words: Judged, calibration: Calibration) -> str:
    features = np.array([own for own, _ in words])
    chances = 1 / (1 + np.exp(-features @ astuple(calibration)[: features.shape[1]]))
    right = np.array([is_right for _, is_right in words])
    bins = np.minimum(chances * BINS, BINS - 1).astype(int)
    error = np.abs(np.bincount(bins, chances - right)).sum() / len(words)
    area = (np.sign(chances[right, None] - chances[~right]).mean() + 1) / 2
    sure = np.abs(chances - 0.9) <= 0.05
    return (
        f"{len(words)} words, {right.mean():.0%} right; calibration error {error:.3f}, AUROC {area:.3f}; "
        f"{right[sure].sum()} of the {sure.sum()} marked 0.85 to 0.95 are right"
    )


def page_ranking(data: Path, model: str) -> Iterator[str]:
    """`ERRORS_IN_DOUBT` is set so that the real and the expected CER agree in the tuning halves."""
    reader, rows = Reader(model), []
    for item in (item for name in PAGE_SETS for item in items(data, name)):
        page = reader.read(item.image).pages[0]
        rows.append((item.half, page.expected_cer or 0, error_rates([item.text], [page.text]).cer))
    half, expected, real = np.transpose(rows)
    other = half == 1
    yield f"CER over expected_cer in the tuning halves: {real[~other].sum() / expected[~other].sum():.2f}"
    spearman = np.corrcoef([own[other].argsort().argsort() for own in (expected, real)])[0, 1]
    gap = np.abs(expected - real)[other].mean()
    yield f"expected_cer on {other.sum()} other pages: Spearman {spearman:.2f}, off by {gap:.1%} on average"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="kazakh")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    for decoder, (fitting, reported) in halves(arguments.data, arguments.model).items():
        model, field = load_model(arguments.model), FIELDS[decoder]
        calibration = getattr(model.manifest, field)
        if arguments.fit:
            calibration = fitted(fitting)
            write_calibration(model.folder, decoder, calibration)
        print(f"{decoder}: {report(reported, calibration)}")
    print(*page_ranking(arguments.data, arguments.model), sep="\n")


if __name__ == "__main__":
    main()
