"""Texts in the making, as records, and what the language expects of each one's next character.

A word may be language, a listed name, a word that its page shows elsewhere, or an arbitrary string. The last
bounds what a code or a misspelling can lose. A word's shares sum to one, so their sum after a character is
its probability.
"""

import unicodedata
from collections.abc import Sequence
from copy import copy
from math import exp

import numpy as np

from htr_tf.recognition import capitals
from htr_tf.recognition.language import LanguageModel, fold
from htr_tf.recognition.names import Names
from htr_tf.recognition.offers import Search
from htr_tf.recognition.scripts import NEUTRAL, script_of

# An arbitrary string's next character: a small letter, a capital, a digit, a sign or its end, after each.
ARBITRARY = 1 / np.array(
    [
        [40, 2000, 400, 40, 8],
        [40, 40, 200, 40, 8],
        [200, 200, 20, 40, 8],
        [40, 60, 30, 40, 8],
        [40, 60, 30, 40, 8],
    ]
)
LISTED = [0.15, 0.15]  # the chances that a word is one of the names, and one of the page's own words
# Prose lacks shorthand (ур-е, колеб.) and signed numbers, so these have a least chance wherever they stand.
AFTER_LETTER, DIGIT_AFTER_SIGN = {"-": 0.01, ".": 0.005}, 0.03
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
        ("nodes", "i4", len(LISTED)),
        ("as_language", "f4"),
        ("as_listed", "f4", len(LISTED)),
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
        self._language, self._search = language, search
        self._lists: tuple[Names | None, ...] = (names, None)
        self._space, self._hyphen = symbols.index(" "), symbols.index("-") if "-" in symbols else -1
        self.scripts = np.array([script_of(symbol) for symbol in symbols])
        self._kinds = np.array([capitals.kind_of(symbol) for symbol in symbols])
        self._classes = np.array(list(map(_class_of, symbols)))
        self._is_letter = np.array([symbol.isalpha() for symbol in symbols])
        self._is_sign = np.array([not symbol.isalnum() for symbol in symbols])
        self._least = np.outer(self._is_letter, [AFTER_LETTER.get(symbol, 0.0) for symbol in symbols])
        self._least[np.ix_(np.isin(symbols, list("-+±")), np.char.isdigit(symbols))] = DIGIT_AFTER_SIGN
        self._unfolding = np.array([0.1 if symbol.isdigit() else 1.0 for symbol in symbols])
        folded = np.array([fold(symbol) for symbol in symbols])
        self._codes = folded.view(np.uint32).reshape(len(symbols), -1).astype(np.int64)  # 0 after the end

    def with_page_words(self, words: Names) -> "Expectation":
        other = copy(self)
        other._lists = (self._lists[0], words)
        return other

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
        kinds = self._kinds[symbols]
        longer["case"] = capitals.NEXT[prefixes["case"], kinds]
        unfolding = capitals.CHANCE[prefixes["case"], kinds] * self._unfolding[symbols]
        probability = self._share_out(prefixes, longer, np.exp(language), unfolding)
        probability = np.maximum(probability, self._least[prefixes["symbol"], symbols])
        longer["is_broken"] = is_closing & (symbols == self._hyphen) & self._is_letter[prefixes["symbol"]]
        probability = np.where(longer["is_broken"], np.maximum(probability, BROKEN), probability)
        ends = prefixes["is_broken"] & (symbols == self._space)
        probability[ends] = 1
        longer["language"] = np.where(ends | longer["is_broken"], np.log(probability), language)
        longer["gain"] = probability**self._search.weight * exp(self._search.bonus)
        return longer

    def _share_out(
        self, prefixes: np.ndarray, longer: np.ndarray, by_language: np.ndarray, unfolding: np.ndarray
    ) -> np.ndarray:
        """Sets the new shares, and returns the symbols' probabilities.

        `unfolding` is the chance of this very case or digit, which only an arbitrary string has counted in.
        """
        begins, symbols = prefixes["symbol"] == self._space, longer["symbol"]
        as_language = np.where(begins, 1, prefixes["as_language"]) * by_language
        by_chance = ARBITRARY[self._classes[prefixes["symbol"]], self._classes[symbols]]
        as_arbitrary = np.where(begins, self._search.arbitrary, prefixes["as_arbitrary"]) * by_chance
        as_listed = np.zeros((len(symbols), len(LISTED)))
        begins |= self._is_sign[prefixes["symbol"]]
        for place, listed in enumerate(self._lists):
            if listed:
                nodes = np.where(begins, 0, prefixes["nodes"][:, place])
                share = np.where(begins, LISTED[place], prefixes["as_listed"][:, place])
                goes_on, longer["nodes"][:, place] = listed.steps(nodes, self._codes[symbols, 0])
                as_listed[:, place] = share * goes_on
                # A whole word goes on as language, which gives it its ending.
                ending = np.where(self._is_sign[symbols], np.maximum(by_language, 0.3), by_language)
                as_language += share * listed.ends[nodes] * ending
        as_language, as_listed = as_language * unfolding, as_listed * unfolding[:, None]
        probability = as_language + as_listed.sum(axis=1) + as_arbitrary
        longer["as_language"] = as_language / probability
        longer["as_listed"] = as_listed / probability[:, None]
        longer["as_arbitrary"] = as_arbitrary / probability
        return probability


def _class_of(symbol: str) -> int:
    """Its row and column of ARBITRARY. A letter of a script without case counts as small."""
    if symbol == " " or symbol.isdigit():
        return 4 if symbol == " " else 2
    return int(symbol.isupper()) if unicodedata.category(symbol[0])[0] in "LM" else 3
