"""A character n-gram model, stored as a trie in plain arrays.

Node 0 is the empty context; the others are n-grams, shortest first, with each node's children side by side.
The model sees folded text (see `fold`), in which a line's ends are spaces.
"""

import zipfile
import zlib
from functools import cached_property
from pathlib import Path

import numpy as np

from htr_tf.errors import ModelError

FORMAT_VERSION = 1
UNSEEN = -12.0  # log probability of a character that the text never held
SYMBOL_BITS = 21  # of a code point
STEP = 1 / 16  # log probabilities are stored as bytes, in steps of this size

_ZEROS = "0\u09e6\u0be6\u0ce6"  # also Bengali, Tamil and Kannada
_FOLDED = str.maketrans("«»“”„–₸₽€$§[]_@×±ё", '"""""—%%%%№()--++е') | {
    ord(zero) + digit: ord(zero) for zero in _ZEROS for digit in range(1, 10)
}


def fold(text: str) -> str:
    """Case, digits, the dots of ё, the kind of quotation mark and rare signs are left to the ink."""
    return text.lower().translate(_FOLDED)


def is_broken(line: str) -> bool:
    return line.endswith("-") and line[-2:-1].isalpha()


class LanguageModel:
    def __init__(self, path: Path) -> None:
        try:
            with np.load(path, allow_pickle=False) as arrays:
                if arrays["format_version"] > FORMAT_VERSION:
                    raise ModelError(f"{path}: its format is newer than this release; upgrade htr-tf")
                self._symbols = arrays["symbols"].astype("<u4").tobytes().decode("utf-32-le")
                first_child = np.cumsum(np.concatenate([[1], arrays["children"]]), dtype=np.int32)
                suffix = np.cumsum(arrays["suffix_steps"], dtype=np.int32)
                cost, backoff = (
                    arrays[name].astype(np.uint8, casting="safe") for name in ("cost", "backoff")
                )
            count = len(self._symbols)
            if not (suffix.shape == cost.shape == backoff.shape == first_child[1:].shape == (count,)):
                raise ValueError("its arrays differ in length")
            if suffix.min() < 0 or np.any(suffix[1:] >= np.arange(1, count)):
                raise ValueError("its contexts form a loop")
        except (
            *(OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, MemoryError),
            *(zipfile.BadZipFile, zlib.error),
        ) as error:
            raise ModelError(f"{path}: damaged ({error})") from error
        # Indexing these is several times faster than indexing NumPy arrays.
        self._first_child, self._suffix = first_child.data, suffix.data
        self._cost, self._backoff = cost.tobytes(), backoff.tobytes()
        self._arrays = (first_child, suffix, cost, backoff)
        self.start = self.step(0, " ")[1]

    def after(self, words: str) -> int:
        """The state in which the next word begins."""
        return self.follow(self.start, f"{words} ".lstrip())[1]

    def before_line(self, words: str) -> int:
        """The same, but a word that was broken by a hyphen goes on."""
        return self.follow(self.start, words[:-1])[1] if is_broken(words) else self.after(words)

    def follow(self, state: int, text: str) -> tuple[float, int]:
        """The log probability of a text, and the state after it."""
        total = 0.0
        for character in fold(text):
            log_probability, state = self.step(state, character)
            total += log_probability
        return total, state

    def step(self, state: int, character: str) -> tuple[float, int]:
        """The log probability of a folded character, and the state after it."""
        cost = 0
        while True:
            node = self._symbols.find(character, self._first_child[state], self._first_child[state + 1])
            if node >= 0:
                return -STEP * (cost + self._cost[node]), node
            if not state:
                return UNSEEN, 0
            cost += self._backoff[state]
            state = self._suffix[state]

    def steps(self, states: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`step` for many states and code points at once."""
        keys, (_, suffix, cost, backoff) = self._keys, self._arrays
        logs, nodes = np.full(len(states), UNSEEN), np.zeros(len(states), np.int64)
        places, spent = np.arange(len(states)), np.zeros(len(states))
        while len(places):
            wanted = states.astype(np.int64) << SYMBOL_BITS | codes
            found = np.searchsorted(keys, wanted)
            hit = keys[found] == wanted
            nodes[places[hit]], logs[places[hit]] = found[hit], -STEP * (spent[hit] + cost[found[hit]])
            left = ~hit & (states > 0)
            states, codes, places = states[left], codes[left], places[left]
            states, spent = suffix[states], spent[left] + backoff[states]
        return logs, nodes

    @cached_property
    def _keys(self) -> np.ndarray:
        """Each node's parent and symbol, which the trie holds in rising order; then one above them all."""
        first_child = np.minimum(self._arrays[0], len(self._symbols))
        parents = np.repeat(np.arange(len(self._symbols)), np.diff(first_child))
        symbols = np.frombuffer(self._symbols.encode("utf-32-le"), "<u4")[1 : len(parents) + 1]
        return np.concatenate([[-1], parents << SYMBOL_BITS | symbols, [np.iinfo(np.int64).max]])
