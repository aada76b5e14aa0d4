"""CTC prefix beam search over a line, with a character language model.

Two things keep the language model from rewriting clear ink. It only chooses among characters that the
network itself finds possible, where the network is in doubt. And each word may be an arbitrary string
instead of language, which bounds what a name, a code or a misspelling can lose.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from math import exp, log

import numpy as np

from htr_tf.recognition.greedy import DecodedWord, GreedyDecoder
from htr_tf.recognition.language import LanguageModel, fold
from htr_tf.recognition.scripts import CYRILLIC, LATIN, LOOK_ALIKES, NEUTRAL, script_of


@dataclass(frozen=True)
class Search:
    """Weights were fitted on half of the development sets by `benchmarks.decoding`."""

    weight: float = 0.7  # of the language model against the ink
    bonus: float = 1.8  # for each character, against the language model's taste for short text
    arbitrary: float = 0.03  # the chance that a word is not language at all
    possible: float = 1e-3  # the least probability at which the network offers a character
    clear: float = 0.97  # a character that the network is surer of than this stays as it is
    clear_word: float = 0.8  # and so does a word, by the product of its characters' probabilities
    width: int = 16


ARBITRARY_CHARACTER = 1 / 40
CASE_CHANGE = 0.002  # the chance of a capital after a small letter, or a small letter after two capitals
TWIN_SHARES = {CYRILLIC: 0.5, LATIN: 0.02}  # of its probability, that a letter lends its look-alike
SURE_SPACE = 0.9
CARRIED = 3  # readings of a word that the next word may still choose from
MIN_SHARE = 1e-3  # of the best prefix's score, below which a prefix is dropped
ALTERNATIVES = 4
CANDIDATES = 10
USUAL_LANGUAGE = -2.5  # the log probability of a character in the less common words


@dataclass(slots=True, eq=False)
class _Prefix:
    """A text so far: its last character, and the prefix before that."""

    parent: "_Prefix | None"
    symbol: str
    frame: int
    peak: float  # the network's probability of the symbol
    state: int
    script: int = NEUTRAL  # the rest describe the unfinished word
    as_language: float = 1.0
    as_arbitrary: float = 0.0
    language: float = 0.0
    gain: float = 1.0  # what the language model multiplies the score by for this character


# A prefix's scores for the paths that end in a blank, and for those that end in its last character.
_Beam = dict[_Prefix, list[float]]
_Rivals = list[tuple[int, dict[_Prefix, float]]]  # at each sure space, the readings up to it


@dataclass(frozen=True)
class Candidate:
    score: float  # a logarithm, of ink and language together
    words: list[DecodedWord]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


class BeamDecoder:
    def __init__(self, alphabet: Sequence[str], language: LanguageModel | None, search: Search | None = None):
        self._alphabet, self._language, self._search = alphabet, language, search or Search()
        self._bonus = exp(self._search.bonus)
        self._greedy = GreedyDecoder(alphabet)
        self._scripts = {symbol: script_of(symbol) for symbol in alphabet}
        self._folded = {symbol: fold(symbol) for symbol in alphabet}
        self._twins = {a: b for a, b in LOOK_ALIKES.items() if a in self._scripts and b in self._scripts}

    def decode(self, probabilities: np.ndarray) -> list[DecodedWord]:
        """`probabilities` is (frames, classes), with the blank last."""
        rivals, _ = self._search_line(probabilities, "")
        endings = rivals[-1][1]
        return _judge(max(endings, key=endings.__getitem__), rivals)

    def candidates(self, probabilities: np.ndarray, before: str) -> list[Candidate]:
        """The best readings of a few words that follow the text `before`, scored to compare across views."""
        rivals, scale = self._search_line(probabilities, before)
        best = nlargest(CANDIDATES, rivals[-1][1].items(), key=lambda item: item[1])
        # Otherwise a view that reads a rare name clearly loses to one that blurs it into a common word.
        excess = sum(USUAL_LANGUAGE - prefix.language for word in _words(best[0][0]) for prefix in word)
        scale += self._search.weight * max(excess, 0)
        return [
            Candidate(scale + log(score), [_decoded(word) for word in _words(prefix)])
            for prefix, score in best
        ]

    def _search_line(self, probabilities: np.ndarray, before: str) -> tuple[_Rivals, float]:
        """Also returns the logarithm of the factor by which the last scores are too large or small."""
        root = _Prefix(None, " ", -1, 1.0, self._language.after(before) if self._language else 0)
        beam: _Beam = {root: [1.0, 0.0]}
        scale = 0.0
        known: dict[tuple[_Prefix, str], _Prefix] = {}
        rivals: _Rivals = []
        probabilities = self._with_clear_ink_fixed(probabilities)
        offers = self._offers(probabilities)
        for frame, blank in enumerate(probabilities[:, -1].tolist()):
            offered = offers[frame]
            if offered or (frame and offers[frame - 1]):  # further blanks change nothing
                beam, top = self._advance(beam, known, frame, blank, offered)
                scale += log(top)
            if offered.get(" ", 0) > SURE_SPACE:
                rivals.append((frame, {prefix: sum(scores) for prefix, scores in beam.items()}))
                beam = dict(nlargest(CARRIED, beam.items(), key=lambda item: sum(item[1])))
        end = len(probabilities)
        beam, top = self._advance(beam, known, end, 0.0, {" ": 1.0})
        rivals.append((end, {prefix: sum(scores) for prefix, scores in beam.items()}))
        return rivals, scale + log(top)

    def _with_clear_ink_fixed(self, probabilities: np.ndarray) -> np.ndarray:
        """Leaves a clear character, and every frame of a clear word, nothing but its likeliest class."""
        fixed = probabilities[:, :-1].max(axis=1) > self._search.clear
        for word in self._greedy.decode(probabilities):
            if word.probability > self._search.clear_word:
                fixed[word.frames[0] : word.frames[1] + 1] = True
        is_rival = probabilities < probabilities.max(axis=1, keepdims=True)
        return np.where(fixed[:, None] & is_rival, 0, probabilities)

    def _offers(self, probabilities: np.ndarray) -> list[dict[str, float]]:
        """Each frame's possible symbols, the likeliest first."""
        offers: list[dict[str, float]] = [{} for _ in probabilities]
        frames, classes = np.nonzero(probabilities[:, :-1] > self._search.possible)
        for frame, index, probability in zip(
            frames.tolist(), classes.tolist(), probabilities[frames, classes].tolist(), strict=True
        ):
            symbol, offered = self._alphabet[index], offers[frame]
            offered[symbol] = offered.get(symbol, 0) + probability
            if twin := self._twins.get(symbol):  # the ink cannot tell them apart, whatever the network says
                offered[twin] = offered.get(twin, 0) + probability * TWIN_SHARES[self._scripts[twin]]
        return [offered and dict(sorted(offered.items(), key=lambda item: -item[1])) for offered in offers]

    def _advance(
        self,
        beam: _Beam,
        known: dict[tuple[_Prefix, str], _Prefix],
        frame: int,
        blank: float,
        offered: dict[str, float],
    ) -> tuple[_Beam, float]:
        """The beam after one more frame, divided by its best score, and that score."""
        following: _Beam = {
            prefix: [(blanks + marks) * blank, marks * offered.get(prefix.symbol, 0)]
            for prefix, (blanks, marks) in beam.items()
        }
        least = MIN_SHARE * max(map(sum, following.values()))
        for rank, (symbol, probability) in enumerate(offered.items()):
            if rank == 1 and len(following) >= self._search.width:
                # The likeliest symbol has filled the beam, and the others have to beat its tail.
                least = max(least, sorted(map(sum, following.values()))[-self._search.width])
            script = self._scripts.get(symbol, NEUTRAL)
            for prefix, (blanks, marks) in beam.items():
                if (blanks + marks) * probability < least:
                    break  # the beam is sorted
                if symbol == prefix.symbol == " ":
                    following[prefix][1] += blanks * probability
                    continue
                score = (blanks if symbol == prefix.symbol else blanks + marks) * probability
                if not score or (script and prefix.script and script != prefix.script):
                    continue
                longer = known.get((prefix, symbol))
                if longer is None:
                    longer = known[prefix, symbol] = self._extend(prefix, symbol, script)
                score *= longer.gain
                scores = following.setdefault(longer, [0.0, 0.0])
                if score > scores[0] + scores[1]:
                    longer.frame = frame
                if probability > longer.peak:
                    longer.peak = probability
                scores[1] += score
        best = sorted(following.items(), key=lambda item: -item[1][0] - item[1][1])[: self._search.width]
        top = sum(best[0][1])
        if top < 1e-30:  # nothing on offer fits any prefix
            return {prefix: [sum(scores), 0.0] for prefix, scores in beam.items()}, MIN_SHARE
        return {prefix: [a / top, b / top] for prefix, (a, b) in best if a + b > MIN_SHARE * top}, top

    def _extend(self, prefix: _Prefix, symbol: str, script: int) -> _Prefix:
        longer = _Prefix(prefix, symbol, 0, 0.0, prefix.state)
        if symbol not in " -":  # as in IT-маман
            longer.script = script or prefix.script
        if self._language is None:
            return longer
        for character in self._folded.get(symbol, symbol):
            log_probability, longer.state = self._language.step(longer.state, character)
            longer.language += log_probability
        search = self._search
        # The two shares sum to one, so their sum after this character is its probability.
        as_language = prefix.as_language * exp(longer.language)
        as_arbitrary = (
            search.arbitrary if prefix.symbol == " " else prefix.as_arbitrary
        ) * ARBITRARY_CHARACTER
        probability = as_language + as_arbitrary
        if symbol != " ":
            longer.as_language, longer.as_arbitrary = as_language / probability, as_arbitrary / probability
        if not (symbol.islower() and prefix.symbol.islower()):  # the usual case needs no unfolding
            probability *= _unfolding(prefix, symbol)
        longer.gain = probability**search.weight * self._bonus
        return longer


def _unfolding(prefix: _Prefix, symbol: str) -> float:
    """The chance of this very symbol among those that the language model takes for one."""
    if symbol.isdigit():
        return 0.1
    after_capitals = prefix.symbol.isupper() and bool(prefix.parent and prefix.parent.symbol.isupper())
    changes_case = prefix.symbol.islower() if symbol.isupper() else symbol.islower() and after_capitals
    return CASE_CHANGE if changes_case else 1.0


def _words(last: _Prefix, after: int = -1) -> list[list[_Prefix]]:
    """The characters of each word that ends after the given frame."""
    words: list[list[_Prefix]] = [[]]
    prefix = last
    while prefix.parent and (prefix.frame > after or prefix.symbol != " "):
        if prefix.symbol == " ":
            words.append([])
        else:
            words[-1].insert(0, prefix)
        prefix = prefix.parent
    return [word for word in reversed(words) if word]


def _text(word: list[_Prefix]) -> str:
    return "".join(prefix.symbol for prefix in word)


def _judge(best: _Prefix, rivals: _Rivals) -> list[DecodedWord]:
    """Sets each word of the best reading against what the other readings have in its place."""
    decoded = []
    for word in _words(best):
        text, first, last = _text(word), word[0].frame, word[-1].frame
        readings = next(readings for frame, readings in rivals if frame >= last)
        shares = {text: 0.0}
        for prefix, score in readings.items():
            there = [
                w for w in _words(prefix, first - 1) if w[0].frame <= last + 1 and w[-1].frame >= first - 1
            ]
            rival = " ".join(map(_text, there))
            shares[rival] = shares.get(rival, 0) + score
        decoded.append(with_shares(_decoded(word), shares))
    return decoded


def with_shares(word: DecodedWord, shares: dict[str, float]) -> DecodedWord:
    """`shares` weighs each text that some reading has in the word's place, its own included."""
    others = [text for text in sorted(shares, key=lambda text: -shares[text]) if text and text != word.text]
    probability = min(shares[word.text] / sum(shares.values()), 1.0)
    return replace(word, probability=probability, alternatives=others[:ALTERNATIVES])


def _decoded(word: list[_Prefix]) -> DecodedWord:
    ink = sum(log(prefix.peak) for prefix in word) / len(word)
    language = sum(prefix.language for prefix in word) / len(word)
    return DecodedWord(_text(word), (word[0].frame, word[-1].frame), 1.0, ink, language)
