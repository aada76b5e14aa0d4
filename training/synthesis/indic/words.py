"""Lines of Kannada or Tamil words in one synthetic hand."""

from itertools import islice
from pathlib import Path

import numpy as np

from training.synthesis.indic.hand import UNIT, IndicHand
from training.synthesis.indic.scripts import SCRIPTS
from training.synthesis.indic.shapes import installed_fonts, real_letters
from training.synthesis.indic.texts import endless_words
from training.synthesis.ink import X_HEIGHT, Word

LONGEST_WORD = 8  # syllables


class IndicWords:
    """The same materials, fonts and seed give the same words. Not for several threads at once."""

    def __init__(self, language: str, materials: Path | None, seed: int) -> None:
        """`language` is kn or ta. Without materials, the words are invented and come from fonts alone."""
        self.rng = np.random.default_rng(seed)
        self.script = script = SCRIPTS[language]
        self._real, self._fonts = real_letters(script, materials), installed_fonts(script)
        self.texts = endless_words(script, materials, LONGEST_WORD, self.rng)

    def hand(self) -> IndicHand:
        return IndicHand(self.script, self._real, self._fonts, self.rng)

    def line(self, count: int) -> list[Word]:
        """So many words in one random hand, at the x-height of every other Word."""
        hand = self.hand()
        return [hand.write(text).scaled(X_HEIGHT / UNIT) for text in islice(self.texts, count)]
