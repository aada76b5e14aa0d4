"""Real words for synthetic pages, cut from a corpus of lines."""

from pathlib import Path

import cv2
import numpy as np

from htr_tf.corpora import open_corpus
from htr_tf.geometry.pixels import to_grey, to_ink
from training.synthesis.ink import X_HEIGHT, Word, trimmed
from training.synthesis.pages.sheet import dense_band
from training.synthesis.texts import pick


class RealLines:
    """The training split only."""

    def __init__(self, path: Path) -> None:
        self._corpus = open_corpus(path)
        self._samples = self._corpus.select("train")

    def draw(self, rng: np.random.Generator) -> list[Word]:
        sample = pick(self._samples, rng)
        return cut_words(to_grey(self._corpus.image(sample)), sample.text)


def cut_words(grey: np.ndarray, text: str) -> list[Word]:
    """Cuts a line at its widest gaps, one for each space. No words if that leaves any doubt."""
    ink = cv2.threshold(to_ink(grey), 70, 0, cv2.THRESH_TOZERO)[1]
    marked, texts = ink > 110, text.split()
    if not marked.any():
        return []
    top, bottom = dense_band(marked.sum(axis=1))
    columns = np.flatnonzero(marked[top:bottom].any(axis=0))
    gaps = np.diff(columns)
    order, spaces = np.argsort(-gaps), len(texts) - 1
    if len(gaps) <= spaces or (spaces and gaps[order[spaces - 1]] < 1.25 * gaps[order[spaces]] + 1):
        return []
    cuts = np.sort(order[:spaces])
    lefts, rights = columns[[0, *(cuts + 1)]], columns[[*cuts, -1]]
    pitches = (rights - lefts + bottom - top) / [len(word) + 1 for word in texts]
    if pitches.max() > 2.2 * pitches.min():
        return []
    pieces = np.split(ink, (rights[:-1] + lefts[1:]) // 2, axis=1)
    scale = X_HEIGHT / max(bottom - top, 0.2 * len(grey))
    return [
        _isolated(piece, top, bottom, word).scaled(scale) for piece, word in zip(pieces, texts, strict=True)
    ]


def _isolated(ink: np.ndarray, top: int, bottom: int, text: str) -> Word:
    """Without the scraps of ruling and of other lines, which would widen the word's box."""
    _, labels = cv2.connectedComponents(cv2.dilate((ink > 0).view(np.uint8), np.ones((3, 3), np.uint8)))
    own = np.unique(labels[top:bottom][ink[top:bottom] > 140])
    return trimmed(ink * np.isin(labels, own), bottom, text) if len(own) else trimmed(ink, bottom, text)
