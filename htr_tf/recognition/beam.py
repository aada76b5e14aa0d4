"""CTC prefix beam search with a character language model, over all the lines of a page in step.

Each step takes one row of every line's offers, so NumPy does the work of a page in a few hundred steps.
The language model only chooses among characters that the network itself finds possible.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from math import exp
from typing import NamedTuple

import numpy as np

from htr_tf.recognition.greedy import DecodedWord, GreedyDecoder
from htr_tf.recognition.language import LanguageModel, is_broken
from htr_tf.recognition.names import Names
from htr_tf.recognition.offers import Look, Offering, Offers, Search
from htr_tf.recognition.orthography import Orthography
from htr_tf.recognition.prefixes import PREFIX, Expectation
from htr_tf.recognition.rivals import Candidate, Rivals, Tree

SURE_SPACE = 0.9
CARRIED = 3  # readings of a word that the next word may still choose from
MIN_SHARE = 1e-3  # of the best prefix's score, below which a prefix is dropped
FOR_BREAK, AGAINST_BREAK = 4.0, 6.0  # the most that the next line says, as logarithms of odds
MOST_FRAMES = 40_000  # searched at once, which bounds the memory
TERM_SHARE, TERM_LETTERS = 0.7, 5  # the least for a word that the rest of its page may learn from
HASH = np.uint64(0x9E3779B97F4A7C15)


class BeamDecoder:
    def __init__(
        self,
        alphabet: Sequence[str],
        language: LanguageModel | None,
        search: Search | None = None,
        names: Names | None = None,
    ) -> None:
        search = search or Search()
        self._search, self._language = search if language else replace(search, skipping=1), language
        self._greedy, self._offering = GreedyDecoder(alphabet), Offering(alphabet, self._search)
        self._expectation = Expectation(self._offering.symbols, language, names, self._search)

    def decode(self, probabilities: np.ndarray) -> list[DecodedWord]:
        """One line by itself. `probabilities` is (frames, classes), with the blank last."""
        return self.search([self.look(probabilities)])[0].words()

    def expecting(self, lines: Sequence[Sequence[DecodedWord]]) -> "BeamDecoder":
        """One that also expects the clear words of these lines, since a page repeats its terms and names."""
        clear = [word.text for line in lines for word in line if _is_clear_term(word)]
        other = copy(self)
        if clear:
            other._expectation = self._expectation.with_page_words(Names(" ".join(clear)))
        return other

    def look(
        self, probabilities: np.ndarray, before: str = "", orthography: Orthography | None = None
    ) -> Look:
        probabilities = orthography.applied(probabilities) if orthography else probabilities
        odds = orthography.odds if orthography else None
        return Look(probabilities, self._greedy.decode(probabilities), before, odds)

    def candidates(self, looks: Sequence[Look]) -> list[list[Candidate]]:
        """The best readings of each stretch of a few words, scored to compare across views."""
        return [rivals.candidates(self._search.weight) for rivals in self.search(looks)]

    def search(self, looks: Sequence[Look]) -> list[Rivals]:
        found: list[Rivals] = []
        batches = np.cumsum([len(look.probabilities) for look in looks]) // MOST_FRAMES
        for batch in np.unique(batches):
            some = looks[slice(*np.searchsorted(batches, [batch, batch + 1]))]
            search = _Search(
                self._offering.of(some), self._expectation, self._offering.space, self._search.width
            )
            found += search.run([look.before for look in some], self._offering.symbols)
        for look, rivals in zip(looks, found, strict=True):
            if look.after is not None:
                rivals.reweigh(partial(self._odds_of_break, look.after))
        return found

    def _odds_of_break(self, opening: str, ending: str) -> float:
        """A scrap of ruling looks like a hyphen, and a hyphen may be faint. The next line tells which."""
        if not (self._language and is_broken(ending)):
            return 1.0
        if not opening:
            return exp(-AGAINST_BREAK / 2)
        follow, state = self._language.follow, self._language.before_line(ending)
        as_one = max(follow(state, f"{mark}{opening} ")[0] for mark in ("", "-"))
        as_two = follow(self._language.after(ending[:-1]), f"{opening} ")[0]
        return exp(min(max(as_one - as_two, -AGAINST_BREAK), FOR_BREAK))


def _is_clear_term(word: DecodedWord) -> bool:
    return word.probability > TERM_SHARE and sum(map(str.isalpha, word.text)) >= TERM_LETTERS


class _Beam(NamedTuple):
    """Prefixes, line by line and the best first, with the scores of the paths that end in a blank or not."""

    prefixes: np.ndarray  # their numbers
    blanks: np.ndarray
    marks: np.ndarray

    def only(self, places: np.ndarray) -> "_Beam":
        return _Beam(self.prefixes[places], self.blanks[places], self.marks[places])


class _Search:
    def __init__(self, offers: Offers, expectation: Expectation, space: int, width: int) -> None:
        self._offers, self._expectation, self._space, self._width = offers, expectation, space, width
        rows, self._offered = np.nonzero(offers.chances)
        self._first_offer = np.searchsorted(rows, np.arange(len(offers.chances) + 1))
        self._least = MIN_SHARE * np.maximum(offers.chances.max(axis=1), offers.blanks)
        self._prefixes = np.empty(len(offers.frames) * (width + 1), PREFIX)
        self._count = len(offers.starts) - 1
        self._scales = np.zeros(self._count)  # logarithms of what each line's scores were divided by

    def run(self, befores: Sequence[str], symbols: Sequence[str]) -> list[Rivals]:
        offers, count = self._offers, self._count
        self._prefixes[:count] = self._expectation.roots(befores)
        beam, ends = _Beam(np.arange(count), np.ones(count), np.zeros(count)), []
        for step in range(np.diff(offers.starts).max()):
            beam, lines, ranks = self._pruned(*self._advanced(beam, step))
            rows = offers.starts[lines] + step
            at_space = offers.chances[rows, self._space] > SURE_SPACE
            if at_space.any():
                scores = beam.blanks + beam.marks
                ends.append([part[at_space] for part in (lines, offers.frames[rows], beam.prefixes, scores)])
                beam = beam.only((~at_space | (ranks < CARRIED)) & (rows + 1 < offers.starts[lines + 1]))
        tree = Tree(self._prefixes[: self._count], symbols)
        rivals = [Rivals(tree, scale) for scale in self._scales.tolist()]
        columns = (np.concatenate(column).tolist() for column in zip(*ends, strict=True))
        for line, frame, prefix, score in zip(*columns, strict=True):
            rivals[line].at_spaces.setdefault(frame, {})[prefix] = score
        return rivals

    def _advanced(self, beam: _Beam, step: int) -> tuple[_Beam, np.ndarray, np.ndarray]:
        """The beam after one more row, and the longer prefixes that it lacks, with their scores."""
        offers, held, totals = self._offers, self._prefixes[beam.prefixes], beam.blanks + beam.marks
        rows, last = offers.starts[held["line"]] + step, held["symbol"]
        repeats = np.where(last == self._space, totals, beam.marks) * offers.chances[rows, last]
        counts = self._first_offer[rows + 1] - self._first_offer[rows]
        sources = np.repeat(np.arange(len(rows)), counts)
        shifts = self._first_offer[rows] - (np.cumsum(counts) - counts)
        symbols = self._offered[np.arange(len(sources)) + shifts[sources]]
        chances = offers.chances[rows[sources], symbols]
        doubled = np.where(last == self._space, 0, beam.blanks)
        scores = np.where(symbols == last[sources], doubled[sources], totals[sources]) * chances
        # A word keeps one script, and the two scripts' numbers multiply to 2.
        fits = self._expectation.scripts[symbols] * held["script"][sources] != 2
        kept = np.flatnonzero(fits & (scores > self._least[rows[sources]]))
        sources, symbols, chances, scores = sources[kept], symbols[kept], chances[kept], scores[kept]

        keys = (held["key"][sources] ^ (symbols + 1).astype(np.uint64)) * HASH
        keys ^= keys >> np.uint64(29)
        order = np.argsort(held["key"])
        same = order[np.minimum(np.searchsorted(held["key"][order], keys), len(order) - 1)]
        is_held, blanks = held["key"][same] == keys, totals * offers.blanks[rows]
        same, added = same[is_held], scores[is_held] * held["gain"][same[is_held]]
        later = same[added > blanks[same] + repeats[same]]
        self._prefixes["frame"][beam.prefixes[later]] = offers.frames[rows[later]]
        self._prefixes["peak"][beam.prefixes[same]] = np.maximum(held["peak"][same], chances[is_held])
        repeats[same] += added

        sources, new = sources[~is_held], ~is_held
        longer = self._expectation.extend(held[sources], symbols[new], offers.is_closing[rows[sources]])
        longer["key"], longer["parent"] = keys[new], beam.prefixes[sources]
        longer["frame"], longer["peak"] = offers.frames[rows[sources]], chances[new]
        return _Beam(beam.prefixes, blanks, repeats), longer, scores[new] * longer["gain"]

    def _pruned(
        self, old: _Beam, longer: np.ndarray, scores: np.ndarray
    ) -> tuple[_Beam, np.ndarray, np.ndarray]:
        """The best of both, divided by their line's best score; also each one's line, and its rank there."""
        blanks, marks = np.append(old.blanks, np.zeros(len(scores))), np.append(old.marks, scores)
        lines, totals = np.append(self._prefixes["line"][old.prefixes], longer["line"]), blanks + marks
        order = np.lexsort((-totals, lines))
        lines = lines[order]
        firsts = np.searchsorted(lines, lines)
        ranks, tops = np.arange(len(order)) - firsts, totals[order[firsts]]
        self._scales[lines[ranks == 0]] += np.log(tops[ranks == 0])
        kept = (ranks < self._width) & (totals[order] > MIN_SHARE * tops)
        order, tops = order[kept], tops[kept]
        is_new = order >= len(old.prefixes)
        prefixes = np.where(
            is_new, self._count + np.cumsum(is_new) - 1, old.prefixes.take(order, mode="clip")
        )
        self._prefixes[prefixes[is_new]] = longer[order[is_new] - len(old.prefixes)]
        self._count += int(is_new.sum())
        return _Beam(prefixes, blanks[order] / tops, marks[order] / tops), lines[kept], ranks[kept]
