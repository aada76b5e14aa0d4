"""What the ink offers the search: for each frame that matters, the few symbols that the network allows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from htr_tf.recognition.greedy import DecodedWord
from htr_tf.recognition.scripts import CYRILLIC, DIGIT_LOOK_ALIKES, LOOK_ALIKES, script_of

# Of its probability, what a character lends its look-alike: the ink cannot tell them apart.
TO_CYRILLIC, TO_LATIN, TO_OR_FROM_DIGIT = 0.5, 0.02, 0.01
TO_OTHER_CASE, SAME_IN_BOTH_CASES = 0.05, frozenset("әжзийкқлмнңоөпстуүұхцчшщыьэюя")
LEAST_BLANK = 1e-12  # lets a reading pass over a character that it cannot take


@dataclass(frozen=True)
class Search:
    """Weights were fitted on half of the development sets by `benchmarks.decoding`."""

    weight: float = 0.8  # of the language model against the ink
    bonus: float = 1.9  # for each character, against the language model's taste for short text
    arbitrary: float = 0.015  # the chance that a word is not language at all
    possible: float = 5e-4  # the least probability at which the network offers a character
    clear: float = 0.97  # a character that the network is surer of than this stays as it is
    clear_word: float = 0.8  # and so does a word, by the product of its characters' probabilities
    skipping: float = 1.25  # the power of a blank's probability: language must not wish strange words away
    width: int = 16


@dataclass(frozen=True, eq=False)
class Look:
    """What the network made of one line, or of a stretch of it."""

    probabilities: np.ndarray  # (frames, classes), with the blank last
    words: list[DecodedWord]  # by the ink alone
    before: str = ""  # the text that precedes it
    odds: np.ndarray | None = None  # of the classes on its page
    after: str | None = None  # the first word of the next line; empty at a cell's end, None if unknown


@dataclass(frozen=True, eq=False)
class Offers:
    """The rows of all lines, one line after another. Each line ends with a row that offers only a space."""

    starts: np.ndarray  # each line's first row, and the row after the last line
    frames: np.ndarray
    chances: np.ndarray  # (rows, symbols)
    blanks: np.ndarray
    is_closing: np.ndarray  # no other character follows in its line


class Offering:
    def __init__(self, alphabet: Sequence[str], search: Search) -> None:
        self._search = search
        self.symbols = list(dict.fromkeys([*alphabet, " "]))
        self.space = self.symbols.index(" ")
        place = {symbol: number for number, symbol in enumerate(self.symbols)}
        self._classes = np.array([place[symbol] for symbol in alphabet])
        shares = {
            (a, b): TO_CYRILLIC if script_of(b) == CYRILLIC else TO_LATIN for a, b in LOOK_ALIKES.items()
        }
        self._even_if_clear = {(place[a], place[b]) for a, b in shares if {a, b} <= set(place)}
        for letter, digit in DIGIT_LOOK_ALIKES.items():
            shares[letter, digit] = shares[digit, letter] = TO_OR_FROM_DIGIT
        shares |= {(a, a.swapcase()): TO_OTHER_CASE for a in self.symbols if a.lower() in SAME_IN_BOTH_CASES}
        self._twins = [
            (place[a], place[b], share) for (a, b), share in shares.items() if {a, b} <= set(place)
        ]

    def of(self, looks: Sequence[Look]) -> Offers:
        frames, rows, closing = zip(*map(self._line, looks), strict=True)
        starts, given = np.cumsum([0, *map(len, frames)]), np.concatenate(rows)
        own = np.zeros((len(given), len(self.symbols)), np.float32)
        own[:, self._classes] = given[:, :-1]
        own[starts[1:] - 1, self.space] = 1
        chances, odds = own.copy(), np.ones((len(looks), len(self.symbols)), np.float32)
        for row, look in zip(odds, looks, strict=True):
            row[self._classes] = 1 if look.odds is None else look.odds[:-1]
        lines = np.repeat(np.arange(len(looks)), np.diff(starts))
        is_doubtful = np.count_nonzero(given, axis=1) > 1
        for lender, twin, share in self._twins:
            lends = (lender, twin) in self._even_if_clear or is_doubtful
            chances[:, twin] += share * own[:, lender] * odds[lines, twin] * lends
        blanks = np.maximum(given[:, -1] ** self._search.skipping, LEAST_BLANK)
        blanks[starts[1:] - 1] = 0
        return Offers(starts, np.concatenate(frames), chances, blanks, np.concatenate(closing))

    def _line(self, look: Look) -> tuple[np.ndarray, ...]:
        """Clear ink is left nothing but its likeliest class, so it costs the search next to nothing."""
        search, probabilities, words = self._search, look.probabilities, look.words
        top = probabilities.max(axis=1)
        is_clear = (top > search.clear) & (probabilities[:, -1] < top)
        for word in words:
            if word.probability > search.clear_word:
                is_clear[word.frames[0] : word.frames[1] + 1] = True
        rows = np.where(probabilities >= np.where(is_clear, top, search.possible)[:, None], probabilities, 0)
        rows[~is_clear, -1] = probabilities[~is_clear, -1]
        matters = rows[:, :-1].max(axis=1) > 0
        matters[1:] |= matters[:-1].copy()  # further blanks change nothing
        frames = np.append(np.flatnonzero(matters), len(rows))
        last = words[-1].frames[1] if words else 0
        return frames, np.pad(rows[matters], ((0, 1), (0, 0))), frames >= last - 1
