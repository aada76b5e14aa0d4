"""Single syllables for a letter classifier: a real one as another hand might write it, or a font's."""

from collections.abc import Sequence

import numpy as np

from training.synthesis.indic.bending import Manner, bent
from training.synthesis.indic.scripts import SCRIPTS, Script
from training.synthesis.indic.shapes import REAL_HEIGHT, Shape, installed_fonts
from training.synthesis.letters.strokes import textured
from training.synthesis.texts import pick

REDRAWN_SHARE = 0.4  # the rest keep their own pen, since thinning loses the loops that a thick one has filled


def rewritten(shape: Shape, rng: np.random.Generator, redrawn_share: float = REDRAWN_SHARE) -> np.ndarray:
    """A grey picture of dark ink on light paper."""
    nib = REAL_HEIGHT * rng.uniform(0.025, 0.12) if rng.random() < redrawn_share else None
    manner = Manner(rng.normal(0, 0.1), np.exp(rng.normal(0, 0.08)), rng.uniform(0.3, 1.1), nib)
    return textured(np.pad(bent(shape, REAL_HEIGHT, manner, rng), REAL_HEIGHT // 4), rng)


def script_of(alphabet: Sequence[str]) -> Script | None:
    """The script whose syllables make up most of the alphabet."""
    return next((s for s in SCRIPTS.values() if sum(map(s.writes, alphabet)) > len(alphabet) / 2), None)


class FontLetters:
    def __init__(self, script: Script, alphabet: Sequence[str], seed: int) -> None:
        self._rng, self._fonts = np.random.default_rng(seed), installed_fonts(script)
        self._classes = [(index, letter) for index, letter in enumerate(alphabet) if script.writes(letter)]

    def draw(self) -> tuple[np.ndarray, int]:
        """A grey picture and the index of its class."""
        index, letter = pick(self._classes, self._rng)
        shape, _ = pick(self._fonts, self._rng).shape(letter)
        return rewritten(shape, self._rng, redrawn_share=0.85), index
