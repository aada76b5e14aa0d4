"""The network's classes, sorted into what spelling, capitals and punctuation each care about."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from htr_tf.matching.dictation.text import DASHES, KAZAKH, is_letter
from htr_tf.recognition.scripts import LOOK_ALIKES, NEUTRAL, script_of

# For placing, a space or a letter that the network does not see has this chance, against the blank's.
UNSEEN_SPACE, UNSEEN_LETTER = 0.25, 0.002


class Letters:
    """For spelling, case does not count, nor the dots of ё, nor which script a letter such as о is of."""

    def __init__(self, alphabet: Sequence[str], text: str) -> None:
        scripts = Counter(script for script in map(script_of, text) if script != NEUTRAL)
        self._script = max(scripts, key=scripts.__getitem__, default=NEUTRAL)
        self.alphabet, self._places = alphabet, {symbol: place for place, symbol in enumerate(alphabet)}
        self._folded = {symbol: self.fold(symbol) for symbol in alphabet}
        folded = list(self._folded.values())
        self.symbols = sorted(set(folded) - {""})
        self._index = {symbol: place for place, symbol in enumerate(self.symbols)}
        classes = [self._index.get(symbol, len(self.symbols)) for symbol in [*folded, ""]]
        self._folding = np.eye(len(self.symbols) + 1, dtype=np.float32)[classes]
        self._is_letter = np.array([is_letter(symbol[0]) for symbol in alphabet] + [False])
        used = set(self.fold(text))
        foreign = "" if used & set(KAZAKH) else KAZAKH
        # The letters that a pupil may write by mistake.
        self.rivals = {
            one for one in self.symbols if script_of(one) == self._script and one not in foreign
        } | used

    def fold(self, text: str) -> str:
        alike = (LOOK_ALIKES.get(one, one) if script_of(one) != self._script else one for one in text)
        return "".join(filter(is_letter, alike)).lower().replace("ё", "е")

    def shapes_of(self, letter: str) -> str:
        """The symbols that stand for it, in its own case."""
        folded = self.fold(letter)
        return "".join(
            symbol
            for symbol, own in self._folded.items()
            if own == folded and symbol.isupper() == letter.isupper()
        )

    def knows(self, folded: str) -> bool:
        return all(letter in self._index for letter in folded)

    def for_placing(self, output: np.ndarray) -> np.ndarray:
        """Without punctuation, which a pupil may have left out. A dash may break a word."""
        is_mark = ~self._is_letter & [symbol not in DASHES + " " for symbol in [*self.alphabet, " "]]
        quiet = output * ~is_mark
        quiet[:, -1] += output[:, is_mark].sum(axis=1)
        is_space = np.array([*self.alphabet, ""]) == " "
        return quiet + UNSEEN_LETTER * self._is_letter + UNSEEN_SPACE * is_space * quiet[:, -1:] + 1e-12

    def marked(self, output: np.ndarray) -> np.ndarray:
        """The frames that hold a letter."""
        return np.flatnonzero(output @ self._is_letter > 0.5)

    def chance(self, symbols: str, output: np.ndarray) -> np.ndarray:
        """Of any of these symbols, in each frame."""
        return output[:, [self._places[symbol] for symbol in symbols if symbol in self._places]].sum(axis=1)

    def folded(self, output: np.ndarray) -> np.ndarray:
        """(frames, symbols and the blank)"""
        return output @ self._folding

    def reading(self, folded: np.ndarray) -> str:
        path = folded.argmax(axis=1)
        runs = path[np.diff(path, prepend=-1) != 0]
        return "".join(self.symbols[index] for index in runs if index < len(self.symbols))

    def classes(self, folded: str) -> list[int]:
        return [self._index[letter] for letter in folded]
