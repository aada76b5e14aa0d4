"""Texts in the making, as records, and what the language expects of each one's next character.

A word may be language, a listed name or an arbitrary string. The last bounds what a code or a misspelling
can lose. The three shares of a word sum to one, so their sum after a character is its probability.
"""

from collections.abc import Sequence
from math import exp

import numpy as np

from htr_tf.recognition import capitals
from htr_tf.recognition.language import LanguageModel, fold
from htr_tf.recognition.names import Names
from htr_tf.recognition.offers import Search
from htr_tf.recognition.scripts import NEUTRAL, script_of

ARBITRARY_CHARACTER = 1 / 40
NAME = 0.15  # the chance that a word is one of the listed names
BROKEN = 0.2  # the chance that a line ends in a hyphen after any letter

PREFIX = np.dtype(
    [
        ("key", "u8"),  # a hash of its line and text
        ("line", "i4"),
        ("parent", "i4"),
        ("symbol", "i4"),  # the last
        ("frame", "i4"),
        ("peak", "f4"),  # the network's probability of the symbol
        ("language", "f4"),  # the language model's log probability of it
        ("gain", "f4"),  # what the score is multiplied by for it
        ("state", "i4"),  # of the language model; the rest describe the unfinished word
        ("name", "i4"),
        ("as_language", "f4"),
        ("as_name", "f4"),
        ("as_arbitrary", "f4"),
        ("script", "i2"),
        ("case", "i1"),
        ("is_broken", "?"),
    ],
    align=True,
)


class Expectation:
    def __init__(
        self, symbols: Sequence[str], language: LanguageModel | None, names: Names | None, search: Search
    ) -> None:
        self._language, self._names, self._search = language, names, search
        self._space, self._hyphen = symbols.index(" "), symbols.index("-") if "-" in symbols else -1
        self.scripts = np.array([script_of(symbol) for symbol in symbols])
        self._kinds = np.array([capitals.kind_of(symbol) for symbol in symbols])
        self._is_letter = np.array([symbol.isalpha() for symbol in symbols])
        self._is_sign = np.array([not symbol.isalnum() for symbol in symbols])
        self._unfolding = np.array([0.1 if symbol.isdigit() else 1.0 for symbol in symbols])
        folded = np.array([fold(symbol) for symbol in symbols])
        self._codes = folded.view(np.uint32).reshape(len(symbols), -1).astype(np.int64)  # 0 after the end

    def roots(self, befores: Sequence[str]) -> np.ndarray:
        """The empty text of each line, which follows the given one."""
        roots = np.zeros(len(befores), PREFIX)
        roots["line"], roots["parent"], roots["frame"] = np.arange(len(befores)), -1, -1
        roots["key"] = (roots["line"].astype(np.uint64) + 1) * np.uint64(0xD6E8FEB86659FD93)
        roots["symbol"], roots["gain"], roots["as_language"] = self._space, 1, 1
        roots["case"] = [capitals.after(before) for before in befores]
        if self._language:
            roots["state"] = [self._language.before_line(before) for before in befores]
        return roots

    def extend(self, prefixes: np.ndarray, symbols: np.ndarray, is_closing: np.ndarray) -> np.ndarray:
        """Each prefix with one more symbol. Key, parent, frame and peak are left to the caller."""
        longer, scripts = prefixes.copy(), self.scripts[symbols]
        parts = (symbols == self._space) | (symbols == self._hyphen)  # as in IT-маман
        longer["symbol"] = symbols
        longer["script"] = np.where(parts, NEUTRAL, np.where(scripts, scripts, prefixes["script"]))
        if not self._language:
            return longer
        is_dash = (symbols == self._hyphen) & (prefixes["symbol"] == self._space)  # the ink tells its length
        codes = np.where(is_dash, ord("—"), self._codes[symbols, 0])
        language, longer["state"] = self._language.steps(prefixes["state"], codes)
        for codes in self._codes[symbols, 1:].T:
            if len(some := np.flatnonzero(codes)):
                more, longer["state"][some] = self._language.steps(longer["state"][some], codes[some])
                language[some] += more
        probability = self._share_out(prefixes, longer, np.exp(language))
        longer["is_broken"] = is_closing & (symbols == self._hyphen) & self._is_letter[prefixes["symbol"]]
        probability = np.where(longer["is_broken"], np.maximum(probability, BROKEN), probability)
        ends = prefixes["is_broken"] & (symbols == self._space)
        probability[ends] = 1
        longer["language"] = np.where(ends | longer["is_broken"], np.log(probability), language)
        kinds = self._kinds[symbols]
        longer["case"] = capitals.NEXT[prefixes["case"], kinds]
        probability *= capitals.CHANCE[prefixes["case"], kinds] * self._unfolding[symbols]
        longer["gain"] = probability**self._search.weight * exp(self._search.bonus)
        return longer

    def _share_out(self, prefixes: np.ndarray, longer: np.ndarray, by_language: np.ndarray) -> np.ndarray:
        """Sets the new shares, and returns the symbols' probabilities."""
        begins, symbols = prefixes["symbol"] == self._space, longer["symbol"]
        as_language = np.where(begins, 1, prefixes["as_language"]) * by_language
        as_arbitrary = (
            np.where(begins, self._search.arbitrary, prefixes["as_arbitrary"]) * ARBITRARY_CHARACTER
        )
        as_name = np.zeros(len(symbols))
        if self._names:
            begins |= self._is_sign[prefixes["symbol"]]
            nodes, share = np.where(begins, 0, prefixes["name"]), np.where(begins, NAME, prefixes["as_name"])
            goes_on, longer["name"] = self._names.steps(nodes, self._codes[symbols, 0])
            as_name = share * goes_on
            # A whole name goes on as language, which gives it its ending.
            ending = np.where(self._is_sign[symbols], np.maximum(by_language, 0.3), by_language)
            as_language += share * self._names.ends[nodes] * ending
        probability = as_language + as_name + as_arbitrary
        longer["as_language"], longer["as_name"] = as_language / probability, as_name / probability
        longer["as_arbitrary"] = as_arbitrary / probability
        return probability
