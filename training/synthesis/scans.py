"""Real writing as material: single letters to stitch into words, and words of a Latin hand."""

import unicodedata
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from skimage.morphology import skeletonize

from htr_tf.corpora import open_corpus
from htr_tf.geometry.pixels import resize, to_grey, to_ink
from training.synthesis.ink import X_HEIGHT, Word, trimmed
from training.synthesis.repertoire import zone
from training.synthesis.texts import ALPHABET, pick

SAME_IN_BOTH_CASES = "әғқңөұүгжикмлнопстхцчшщъыьэюяй"
AMBIGUOUS_CASE = "ІҺ"


class ScannedLetters:
    """The training split of a set of letters labelled with capitals."""

    def __init__(self, path: Path) -> None:
        self._corpus = open_corpus(path)
        self._samples = defaultdict(list)
        for sample in self._corpus.samples:
            if sample.split == "train" and sample.text not in AMBIGUOUS_CASE:
                self._samples[sample.text].append(sample)

    def __contains__(self, letter: str) -> bool:
        return (letter.upper() if letter in SAME_IN_BOTH_CASES else letter) in self._samples

    def write(self, letter: str, nib: float, rng: np.random.Generator) -> Word:
        """Redrawn with the given pen, since stroke width gives the Kazakh letters of QMNIST away."""
        grey = to_grey(self._corpus.image(pick(self._samples[letter.upper()], rng)))
        ink = trimmed(cv2.threshold(grey, 190, 255, cv2.THRESH_BINARY_INV)[1], 0, letter).ink
        bottom, top = zone(letter)
        height = (top - bottom) * X_HEIGHT * rng.uniform(0.9, 1.12)
        width = min(ink.shape[1] / ink.shape[0], 1.3) * height * (0.8 if letter.isupper() else 1)
        thickness = max(2, round(2 * nib * X_HEIGHT))
        skeleton = np.pad(skeletonize(resize(ink, 2 * width, 2 * height) > 50), thickness)
        pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (thickness, thickness))
        ink = cv2.dilate(skeleton.astype(np.uint8) * 255, pen)
        baseline = thickness / 2 + height + bottom * X_HEIGHT + rng.uniform(-1.5, 1.5)
        return trimmed(resize(ink, ink.shape[1] / 2, ink.shape[0] / 2), baseline, letter)


class ScannedWords:
    """The single words in the training split of a set in Latin script, labelled without their accents."""

    def __init__(self, path: Path) -> None:
        self._corpus = open_corpus(path)
        self._samples = [
            (sample, text)
            for sample in self._corpus.samples
            if sample.split == "train" and (text := _unaccented(sample.text)).isalpha()
            if set(text) <= set(ALPHABET)
        ]

    def draw(self, rng: np.random.Generator) -> Word:
        sample, text = pick(self._samples, rng)
        ink = to_ink(to_grey(self._corpus.image(sample)))
        ink = cv2.threshold(ink, 50, 0, cv2.THRESH_TOZERO)[1]
        rows = np.convolve((ink > 90).sum(1), np.ones(3), "same")
        core = np.flatnonzero(rows >= 0.5 * rows.max())
        scale = X_HEIGHT / max(core[-1] - core[0] + 1, 0.22 * len(rows))
        return trimmed(resize(ink, ink.shape[1] * scale, ink.shape[0] * scale), core[-1] * scale, text)


def _unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
