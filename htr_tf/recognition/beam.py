"""CTC prefix beam search with a mixture of character models, over all the words of a page in step.

Each step takes one row of every stretch's candidates, so NumPy does a page's work in a few dozen steps.
The language model only chooses among characters that the network itself finds possible.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from htr_tf.recognition.emissions import Candidates, Emissions, Pruner, Search, Stretch
from htr_tf.recognition.expectations import Mixture, Symbols
from htr_tf.recognition.greedy import DecodedWord, GreedyDecoder
from htr_tf.recognition.language import LanguageModel
from htr_tf.recognition.lexicon import Lexicon
from htr_tf.recognition.n_best import NBest, spelt

MOST_FRAMES = 20_000  # searched at once, which bounds the memory
HASH = np.uint64(0x9E3779B97F4A7C15)


class BeamDecoder:
    def __init__(
        self,
        alphabet: Sequence[str],
        language: LanguageModel | None,
        search: Search | None = None,
        names: Sequence[str] = (),
        barred: str = "",
    ) -> None:
        self.alphabet, search = alphabet, search or Search()
        self._search, self.language = search if language else replace(search, skipping=1), language
        self._greedy, self._pruner = GreedyDecoder(alphabet), Pruner(alphabet, self._search, barred)
        self._symbols = Symbols(self._pruner.symbols, language)
        self._names = Lexicon([names]) if names else None

    def emissions(self, probabilities: np.ndarray, like: Emissions | None = None) -> Emissions:
        """In the surroundings of `like`, if any."""
        words = self._greedy.decode(probabilities)
        return replace(like or Emissions(probabilities, words), probabilities=probabilities, words=words)

    def words(self, lines: Sequence[Emissions]) -> list[list[DecodedWord]]:
        return [[word for n_best in line for word in n_best.words()] for line in self.search(lines)]

    def search(self, lines: Sequence[Emissions]) -> list[list[NBest]]:
        """For each stretch of each line."""
        found: list[list[NBest]] = []
        batches = np.cumsum([len(line.probabilities) for line in lines]) // MOST_FRAMES
        for _, batch in groupby(zip(batches, lines, strict=True), lambda pair: pair[0]):
            cut = [list(Stretch.all_of(line, self._symbols.space)) for _, line in batch]
            surroundings = [stretch.line for line in cut for stretch in line]
            mixture = Mixture(surroundings, self._symbols, self.language, self._names, self._search)
            ended = _Search(self._pruner.candidates(cut), mixture, self._search).run()
            readings = iter(spelt(*ended, self._pruner.symbols))
            found += [[NBest(stretch, next(readings)) for stretch in line] for line in cut]
        return found


class _Search:
    """A beam holds the prefixes of all stretches, one stretch after another and the best first."""

    def __init__(self, candidates: Candidates, mixture: Mixture, search: Search) -> None:
        self._candidates, self._mixture, self._search = candidates, mixture, search
        rows, self._symbols_of = np.nonzero(candidates.chances > 0)
        self._chances_of = candidates.chances[rows, self._symbols_of]
        self._firsts = np.searchsorted(rows, np.arange(len(candidates.chances) + 1))
        self._least = search.least * np.maximum(candidates.chances.max(axis=1), candidates.blanks)
        self._follows = np.diff(candidates.frames, prepend=-1) == 1  # with no blank frame between
        self._scales = np.zeros(len(mixture.roots))  # logarithms of what each one's scores were divided by

    def run(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The prefixes of every step, the places of the whole readings among them, and their log scores."""
        beams, beam, count, ends = [self._mixture.roots], self._mixture.roots.copy(), 0, []
        lengths, places = np.diff(self._candidates.starts), np.arange(len(beam))
        for step in range(lengths.max()):
            count += len(beams[-1])
            beams.append(self._pruned(self._advanced(beam, places, step)))
            has_ended = lengths[beams[-1]["line"]] == step + 1
            ends.append(count + np.flatnonzero(has_ended))
            beam, places = beams[-1].compress(~has_ended), count + np.flatnonzero(~has_ended)
        prefixes, places = _joined(beams), np.concatenate(ends)
        whole = prefixes.take(places)
        return prefixes, places, np.log(whole["blank"] + whole["mark"]) + self._scales[whole["line"]]

    def _advanced(self, beam: np.ndarray, places: np.ndarray, step: int) -> np.ndarray:
        """The beam after one more row, with the longer prefixes that it lacked."""
        candidates, space = self._candidates, self._mixture.symbols.space
        rows, last = candidates.rows[candidates.starts[beam["line"]] + step], beam["symbol"]
        totals, counts = beam["blank"] + beam["mark"], self._firsts[rows + 1] - self._firsts[rows]
        sources = np.arange(len(rows)).repeat(counts)
        entries = np.arange(len(sources)) + (self._firsts[rows + 1] - counts.cumsum())[sources]
        symbols, chances = self._symbols_of[entries], self._chances_of[entries]
        marks = beam["mark"] * self._follows[rows]
        doubled = (totals - marks) * (last != space)
        scores = np.where(symbols == last[sources], doubled[sources], totals[sources]) * chances
        # A word keeps one script, and the two scripts' numbers multiply to 2.
        fits = self._mixture.symbols.scripts[symbols] * beam["script"][sources] != 2
        kept = (fits & (scores > self._least[rows][sources])).nonzero()[0]
        sources, symbols, chances, scores = sources[kept], symbols[kept], chances[kept], scores[kept]
        beam["mark"] = np.where(last == space, totals, marks) * candidates.chances[rows, last]
        beam["blank"] = totals * candidates.blanks[rows]

        keys = (beam["key"][sources] ^ (symbols + 1).astype(np.uint64)) * HASH
        keys ^= keys >> np.uint64(29)
        order = beam["key"].argsort()
        same = order.take(beam["key"][order].searchsorted(keys), mode="clip")
        is_held, frames = beam["key"][same] == keys, candidates.frames[rows]
        same, added, new = same[is_held], (scores * beam["gain"][same])[is_held], (~is_held).nonzero()[0]
        is_later = added > beam["blank"][same] + beam["mark"][same]
        later = same[is_later]
        beam["frame"][later], beam["parent"][later] = frames[later], places[sources[is_held][is_later]]
        beam["peak"] = np.maximum(
            beam["peak"], candidates.chances[rows, last] * (beam["mark"] > beam["blank"])
        )
        beam["peak"][same] = np.maximum(beam["peak"][same], chances[is_held])
        beam["mark"][same] += added

        sources = sources[new]
        longer = self._mixture.extend(beam.take(sources), symbols[new], candidates.broken[rows[sources]])
        longer["key"], longer["parent"], longer["frame"] = keys[new], places[sources], frames[sources]
        longer["peak"], longer["blank"], longer["mark"] = chances[new], 0, scores[new] * longer["gain"]
        return _joined([beam, longer])

    def _pruned(self, prefixes: np.ndarray) -> np.ndarray:
        """The best of each stretch, with their scores divided by that of the very best."""
        totals = prefixes["blank"] + prefixes["mark"]
        # One key sorts far sooner than two, and the bits of positive floats are in their order.
        keys = (prefixes["line"].astype(np.int64) << 32) - totals.astype(np.float32).view(np.int32)
        order = keys.argsort(kind="stable")
        lines, totals = prefixes["line"][order], totals[order]
        firsts = lines.searchsorted(lines)
        ranks, tops = np.arange(len(order)) - firsts, totals[firsts]
        self._scales[lines[ranks == 0]] += np.log(tops[ranks == 0])
        kept = (ranks < self._search.width) & (totals > self._search.least * tops)
        beam = prefixes.take(order[kept])
        beam["blank"] /= tops[kept]
        beam["mark"] /= tops[kept]
        return beam


def _joined(records: Sequence[np.ndarray]) -> np.ndarray:
    """As bytes, since NumPy would join them field by field."""
    return np.concatenate([own.view(np.uint8) for own in records]).view(records[0].dtype)
