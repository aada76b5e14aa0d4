"""What is expected of a text's next character: a mixture of character models, chosen anew for each word.

A word may be in one of the languages, one of the user's names, a word that its line expects, or any string.
The last bounds what a code or a misspelling can lose. A prefix holds each one's share of its unfinished word.
"""

import unicodedata
from collections.abc import Sequence
from math import exp

import numpy as np

from htr_tf.recognition.emissions import Emissions, Search
from htr_tf.recognition.language import LanguageModel, code_points
from htr_tf.recognition.lexicon import Lexicon, plain
from htr_tf.recognition.scripts import NEUTRAL, script_of

SMALL, CAPITAL, DIGIT, SIGN, SPACE = range(5)
# The chance of a character in an arbitrary string, by the class before it (row) and its own (column).
_AFTER_LETTERS = [40, 2000, 400, 40, 8], [40, 40, 200, 40, 8]
ARBITRARY = 1 / np.array([*_AFTER_LETTERS, [200, 200, 20, 40, 8], *[[40, 60, 30, 40, 8]] * 2])
CAPITAL_AFTER = np.array([0.002, 0.4, 0.3, 0.4, 0.4])  # each class, for a model that knows no case
NAMES_SHARE = 0.15
CONTEXT = 10  # characters before a stretch, which also tell their language

_PREFIX = [
    ("key", "u8"),  # a hash of its line and text
    ("line", "i4"),
    ("parent", "i4"),
    ("blank", "f8"),  # the score of its paths that end in a blank
    ("mark", "f8"),  # and of the others
    ("symbol", "i4"),  # the last
    ("frame", "i4"),
    ("peak", "f4"),  # the network's probability of the symbol
    ("language", "f4"),  # the languages' log probability of it
    ("gain", "f4"),  # what the score is multiplied by for it
    ("nodes", "i4", (2,)),  # among the names, and among the line's expected words
    ("as_listed", "f4", (2,)),
    ("as_arbitrary", "f4"),
    ("script", "i1"),
    ("kind", "i1"),  # the class of the last symbol that the models have seen
    ("is_broken", "?"),
]


class Symbols:
    """What the mixture needs to know of each symbol of an alphabet."""

    def __init__(self, symbols: Sequence[str], language: LanguageModel | None) -> None:
        self.scripts = np.array([script_of(symbol) for symbol in symbols])
        self.classes = np.array(list(map(_class_of, symbols)))
        self.space, self.hyphen = symbols.index(" "), [*symbols, "-"].index("-")
        self.small = code_points("".join((plain(symbol) or " ")[0] for symbol in symbols))
        self.codes = language.codes(symbols) if language else np.zeros((len(symbols), 0), np.int64)
        if language:  # each symbol's probability without a context, and the state after it
            logs, states = language.steps(np.tile(language.roots, len(symbols)), self.codes.ravel())
            self.alone, self.states = (own.reshape(self.codes.shape) for own in (np.exp(logs), states))
        # By the class before, the symbol and the language: its share of the code that stands for it.
        is_capital, is_digit = self.classes == CAPITAL, self.classes == DIGIT
        small_codes = language.codes(list(map(str.lower, symbols))) if language else self.codes
        lost_case = (self.codes == small_codes) & is_capital[:, None]
        alike = (self.codes[:, None] == self.codes[is_digit]).sum(axis=1)
        self.unfolding = np.where(lost_case, CAPITAL_AFTER[:, None, None], 1 / np.maximum(alike, 1))
        self.unfolding_in_lists = np.where(is_capital, CAPITAL_AFTER[:, None], np.where(is_digit, 0.1, 1))


class Mixture:
    """For the lines of one search. Its prefixes are records, so that NumPy extends many at once."""

    def __init__(
        self,
        lines: Sequence[Emissions],
        symbols: Symbols,
        language: LanguageModel | None,
        names: Lexicon | None,
        search: Search,
    ) -> None:
        self.symbols, self._language, self._search = symbols, language, search
        count = symbols.codes.shape[1]
        fields = [*_PREFIX, ("states", "i4", (count,)), ("as_language", "f4", (count,))]
        self.roots = roots = np.zeros(len(lines), np.dtype(fields, align=True))  # each line's empty text
        roots["line"], roots["parent"], roots["frame"] = np.arange(len(lines)), -1, -1
        roots["key"] = (roots["line"].astype(np.uint64) + 1) * np.uint64(0xD6E8FEB86659FD93)
        roots["symbol"], roots["kind"], roots["gain"], roots["blank"] = symbols.space, SPACE, 1, 1
        if not language:
            return
        lists = {words: number for number, words in enumerate(dict.fromkeys(e.expected.words for e in lines))}
        self._lexicons = (names, Lexicon(list(lists)) if any(lists) else None)
        self._list_roots = np.array([(0, lists[line.expected.words]) for line in lines])
        self._list_shares = np.array([(NAMES_SHARE * bool(names), line.expected.share) for line in lines])
        is_main = language.shares >= language.shares[0]  # a user's text comes last, and may outweigh the rest
        self._of_names = is_main / is_main.sum()
        self._priors = np.array([language.shares if e.languages is None else e.languages for e in lines])
        logs, states = language.follow([*(line.before[-CONTEXT:] for line in lines), ". "])
        logs, roots["states"], self._after_sentence = logs[:-1], states[:-1], states[-1]
        self._has_no_context = np.array([not line.before for line in lines])
        shown = self._priors * np.exp(logs - logs.max(axis=1, keepdims=True))
        roots["as_language"] = shown / shown.sum(axis=1, keepdims=True)

    def extend(self, prefixes: np.ndarray, symbols: np.ndarray, broken: np.ndarray) -> np.ndarray:
        """Each prefix with one more symbol. The models do not see a hyphen and a space that break a word."""
        known, longer = self.symbols, prefixes.take(np.arange(len(prefixes)))
        scripts, before, own = known.scripts[symbols], prefixes["kind"], known.classes[symbols]
        is_hyphen = symbols == known.hyphen
        longer["symbol"], longer["kind"] = symbols, own
        if self._language:
            probability, by_language = self._share_out(longer, before, own, self._language)
            breaks = is_hyphen & (broken > 0) & (before <= CAPITAL)
            unseen = np.flatnonzero(breaks | prefixes["is_broken"] & (own == SPACE))
            longer[unseen] = prefixes.take(unseen)
            probability[unseen] = by_language[unseen] = np.where(breaks[unseen], broken[unseen], 1)
            longer["symbol"], longer["is_broken"], longer["language"] = symbols, breaks, np.log(by_language)
            longer["gain"] = probability**self._search.weight * exp(self._search.bonus)
        parts = (own == SPACE) | is_hyphen  # as in IT-маман
        longer["script"] = np.where(parts, NEUTRAL, np.where(scripts, scripts, prefixes["script"]))
        return longer

    def _share_out(
        self, longer: np.ndarray, before: np.ndarray, own: np.ndarray, language: LanguageModel
    ) -> tuple[np.ndarray, np.ndarray]:
        """Moves the states and shares on. Returns each symbol's probability, in all and as language."""
        symbols, lines, begins = longer["symbol"], longer["line"], before == SPACE
        # Where nothing is known to come before, a capital is as likely as after a sentence.
        opens = (longer["parent"] < 0) & (own == CAPITAL) & self._has_no_context[lines]
        longer["states"][opens] = self._after_sentence
        known, list_shares = self.symbols, self._list_shares.take(lines, axis=0)
        summing = np.ones(len(language.roots))  # a product sums short rows far sooner than `sum`
        carried = self._search.staying * longer["as_language"]  # a line tends to keep its language
        afresh = carried + (1 - carried @ summing)[:, None] * self._priors.take(lines, axis=0)
        afresh += self._search.foreign * (own == CAPITAL)[:, None] * (self._of_names - afresh)
        shares = np.where(begins[:, None], afresh * (1 - list_shares[:, 1:]), longer["as_language"]) + 1e-30
        chances, states = known.alone.take(symbols, axis=0), known.states.take(symbols, axis=0)
        likely = shares * chances
        asked = np.flatnonzero(likely >= self._search.unlikely * (likely @ summing)[:, None])
        codes = known.codes.take(symbols, axis=0)
        logs, states.flat[asked] = language.steps(longer["states"].take(asked), codes.take(asked))
        longer["states"], chances.flat[asked] = states, np.exp(logs)
        as_language = shares * chances * known.unfolding[before, symbols]
        in_language = as_language @ summing
        by_language, ended = in_language / (shares @ summing), np.zeros(len(symbols))
        as_listed = np.zeros((len(symbols), 2))
        for place, lexicon in enumerate(self._lexicons):
            if lexicon:
                share = longer["as_listed"][:, place]
                restarts = begins | ((before == SIGN) & (share == 0))
                nodes = np.where(restarts, self._list_roots[lines, place], longer["nodes"][:, place])
                share = np.where(restarts, list_shares[:, place], share)
                goes_on, longer["nodes"][:, place] = lexicon.steps(nodes, known.small[symbols])
                as_listed[:, place] = share * goes_on * known.unfolding_in_lists[before, symbols]
                ended += share * lexicon.ends[nodes]
        # A whole listed word goes on as language, which gives it its ending.
        ended *= np.where(own >= SIGN, np.maximum(by_language, np.where(own == SPACE, 0.6, 0.1)), by_language)
        as_language *= (1 + ended / in_language)[:, None]
        as_arbitrary = np.where(begins, self._search.arbitrary, longer["as_arbitrary"])
        as_arbitrary *= ARBITRARY[before, own]
        probability = in_language + ended + as_listed[:, 0] + as_listed[:, 1] + as_arbitrary
        longer["as_language"] = as_language / probability[:, None]
        longer["as_listed"] = as_listed / probability[:, None]
        longer["as_arbitrary"] = as_arbitrary / probability
        return probability, by_language


def _class_of(symbol: str) -> int:
    """A letter of a script without case counts as small."""
    if not symbol.strip() or symbol.isdigit():
        return DIGIT if symbol.strip() else SPACE
    return int(symbol.isupper()) if unicodedata.category(symbol[0])[0] in "LM" else SIGN
