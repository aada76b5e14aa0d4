"""Long lines of words, from which a page's lines are cut: far cheaper than setting each afresh."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from htr_tf.errors import UsageError
from htr_tf.geometry.pixels import resize
from training.synthesis.ink import X_HEIGHT, Word, paste
from training.synthesis.letterpress.words import BengaliWords
from training.synthesis.texts import pick
from training.synthesis.words import WordSource

WORDS, REPEATS = 14, 6  # different words in a ribbon, and how often each appears
STOCK = 40  # ribbons of each kind


@dataclass(frozen=True)
class Ribbon:
    ink: np.ndarray
    baseline: float
    x_height: float
    spans: np.ndarray  # each word's first column and the one after its last

    @classmethod
    def of(cls, words: Sequence[Word], gap: float, rng: np.random.Generator) -> "Ribbon":
        """`gap` is the usual one between words, in x-heights."""
        words = [pick(words, rng) for _ in range(WORDS * REPEATS)]
        widths = np.array([word.ink.shape[1] for word in words])
        ends = np.cumsum(widths + X_HEIGHT * gap * rng.uniform(0.7, 1.3, len(words)))
        baseline = max(word.baseline for word in words)
        height = baseline + max(len(word.ink) - word.baseline for word in words)
        ink = np.zeros((round(height) + 1, round(ends[-1])), np.uint8)
        for word, left in zip(words, ends - widths, strict=True):
            paste(ink, word.ink, left, baseline - word.baseline)
        return cls(ink, baseline, X_HEIGHT, np.column_stack([ends - widths, ends]))

    def sized(self, x_height: float) -> "Ribbon":
        factor = x_height / self.x_height
        ink = resize(self.ink, self.ink.shape[1] * factor, len(self.ink) * factor)
        return Ribbon(ink, self.baseline * factor, x_height, self.spans * factor)

    def piece(self, width: float, rng: np.random.Generator, justified: bool = False) -> np.ndarray:
        """Whole words that fit the width, or else the beginning of one."""
        starts, ends = self.spans.T
        start = pick(starts[: max(1, int(starts.searchsorted(ends[-1] - width)))], rng)
        fitting = ends[(ends > start) & (ends <= start + width)]
        end = fitting[-1] if len(fitting) else start + width
        ink = self.ink[:, int(start) : int(end) + 1]
        return resize(ink, width, len(ink)) if justified and end - start > 0.6 * width else ink


class Ribbons:
    """A changing stock of each kind: bengali, print and hand."""

    def __init__(self, materials: Path | None, seed: int) -> None:
        latin = WordSource(materials, seed, {"print font": 20, "script font": 1, "capitals": 0.5})
        hands = WordSource(materials, seed + 1, {"pen": 8, "capitals": 1, "script font": 3})
        self.rng = latin.rng
        self._sources: dict[str, Callable[[int], list[Word]]] = {"print": latin.line, "hand": hands.line}
        try:
            self._sources["bengali"] = BengaliWords(materials, seed + 2).line
        except UsageError:  # no Bengali typeface; from this far off, the layout matters more than the script
            self._sources["bengali"] = latin.line
        self._stock: dict[str, deque[Ribbon]] = defaultdict(lambda: deque(maxlen=STOCK))

    def draw(self, kind: str) -> Ribbon:
        stock, rng = self._stock[kind], self.rng
        if rng.random() < max(0.06, 1 - len(stock) / 10):
            gap = rng.uniform(0.5, 2.2) if kind == "hand" else rng.uniform(0.45, 1.1)
            stock.append(Ribbon.of(self._sources[kind](WORDS), gap, rng))
        return pick(stock, rng)
