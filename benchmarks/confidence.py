"""How well word confidence matches the truth on the development sets.

`--fit` first fits the model's calibration on one half of the words and writes it to its model.json. The other
half is reported.
"""

import argparse
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from rapidfuzz.distance import Levenshtein

from benchmarks.decoding import SETS, real_crops
from htr_tf import Reader
from htr_tf.corpora import open_corpus
from htr_tf.evaluation import normalise
from htr_tf.geometry.strips import line_crop
from htr_tf.models import Calibration, load_model
from htr_tf.preparing.cleaning import clean_page
from htr_tf.recognition.ctc import CtcRecogniser, confidence, evidence
from htr_tf.recognition.greedy import DecodedWord

Judged = list[tuple[DecodedWord, bool]]
FIELDS = {"greedy": "calibration", "beam": "beam_calibration"}
BINS = 10


def judged(recogniser: CtcRecogniser, crops: list[np.ndarray], truth: str) -> Judged:
    """A word is right if it aligns with the same word of the truth, case and punctuation included."""
    words = [word for line in recogniser.decode(crops, recogniser.probabilities(crops)) for word in line]
    blocks = Levenshtein.opcodes([word.text for word in words], normalise(truth).split()).as_matching_blocks()
    right = {index for block in blocks for index in range(block.a, block.a + block.size)}
    return [(word, index in right) for index, word in enumerate(words)]


def halves(data: Path, reader: Reader, recogniser: CtcRecogniser) -> tuple[Judged, Judged]:
    fitting: Judged = []
    reported: Judged = []
    for name in SETS:
        for index, (crop, truth) in enumerate(real_crops(data, name)):
            (reported if index % 2 else fitting).extend(judged(recogniser, [crop], truth))
    pages = open_corpus(data / "pages" / "cyrillic.zip")
    for sample in pages.samples:
        if sample.name.startswith("ru_"):  # the Kazakh pages' words are in kazakh-words already
            image = pages.image(sample)
            cleaned = clean_page(image)
            crops = [line_crop(cleaned, line) for line in reader.read(image).pages[0].lines]
            words = judged(recogniser, crops, sample.text)
            fitting += words[::2]
            reported += words[1::2]
    return fitting, reported


def fitted(words: Judged) -> Calibration:
    """Logistic regression by Newton's method, with a little ridge."""
    features = np.array([evidence(word) for word, _ in words])
    right = np.array([is_right for _, is_right in words])
    weights, ridge = np.zeros(features.shape[1]), 0.3 * np.eye(features.shape[1])
    for _ in range(25):
        chance = 1 / (1 + np.exp(-features @ weights))
        curvature = features.T * chance * (1 - chance) @ features + ridge
        weights += np.linalg.solve(curvature, features.T @ (right - chance) - ridge @ weights)
    return Calibration(*weights.round(3).tolist())


def report(words: Judged, calibration: Calibration) -> str:
    chances = np.array([confidence(word, calibration) for word, _ in words])
    right = np.array([is_right for _, is_right in words])
    bins = np.minimum(chances * BINS, BINS - 1).astype(int)
    error = np.abs(np.bincount(bins, chances - right)).sum() / len(words)
    area = (np.sign(chances[right, None] - chances[~right]).mean() + 1) / 2
    sure = np.abs(chances - 0.9) <= 0.05
    return (
        f"{len(words)} words, {right.mean():.0%} right; calibration error {error:.3f}, AUROC {area:.3f}; "
        f"{right[sure].sum()} of the {sure.sum()} marked 0.85 to 0.95 are right"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="kazakh")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    for decoder, field in FIELDS.items():
        model = load_model(arguments.model)
        fitting, reported = halves(arguments.data, Reader(model.folder), CtcRecogniser(model, decoder))
        calibration = getattr(model.manifest, field)
        if arguments.fit:
            calibration = fitted(fitting)
            replace(model.manifest, **{field: calibration}).write(model.folder)
        print(f"{decoder}: {report(reported, calibration)}")


if __name__ == "__main__":
    main()
