"""Weighs the dictated words' letters against the ink, with what the rest of the page shows of the hand."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import exp
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from htr_tf.matching.dictation.letters import Letters
from htr_tf.matching.dictation.likelihood import changes, likelihood, stacked
from htr_tf.matching.dictation.slips import is_slip

# Costs and gains are in nats. The weights were set on half of `benchmarks.dictation`.
TEMPERATURE = 3.0  # 1 would follow the most confident view; far more, their mean
UNUSUAL = 1.5  # the cost of a change that is no common slip
HABIT = 10.0  # the cost of a change that the network sees in every such letter of this hand
MOST_HABIT_OF_SLIP = 3.0  # as a pupil may make the same slip every time
ROUGH = 2.0  # the cost of any change, on a page where the network misreads every word
FURTHER, MOST_CHANGES = 1.5, 4  # what each further change must gain
OTHER_WORD = 12.0  # the cost of a reading that most views share, however far it is from the dictated word
FAINTEST = -4.0  # a change that gains less is not looked at


class Spelt(NamedTuple):
    word: str  # folded
    views: Sequence[np.ndarray]
    is_crowded: tuple[bool, bool]  # at either end, where a letter may pass from one word to the next


@dataclass(frozen=True)
class Weighed:
    written: str
    evidence: float  # that it is not the dictated spelling


class _Change(NamedTuple):
    place: int
    old: str  # empty where a letter is added
    new: str
    gain: float
    is_slip: bool

    def made_in(self, word: str) -> str:
        return word[: self.place] + self.new + word[self.place + len(self.old) :]

    @property
    def chance(self) -> float:
        return 1 / (1 + exp(-self.gain / 1.5))


class Hand:
    """How the network misreads one page: most of its words are right, and show that."""

    def __init__(self, words: Sequence[Spelt], letters: Letters) -> None:
        self._words, self._letters = words, letters
        self._changes = [
            list(self._changes_of(word, stacked(views, len(word)), ends)) for word, views, ends in words
        ]
        self._occurrences = Counter("".join(word for word, _, _ in words))
        self._confusions: dict[tuple[str, str], float] = defaultdict(float)
        for change in (change for own in self._changes for change in own):
            self._confusions[change.old, change.new] += change.chance
        misread = sum(any(one.gain > 0 and not one.is_slip for one in own) for own in self._changes)
        self._roughness = ROUGH * (misread + 1) / (len(words) + 4)

    def weigh(self, number: int) -> Weighed:
        """The written spelling departs from the dictated one only as far as the ink demands."""
        expected, views, ends = self._words[number]
        first = max((one for one in self._changes[number] if one.gain > 0), key=self._worth, default=None)
        if first is None:
            return Weighed(expected, -np.inf)
        frames, written = stacked(views, len(expected) + MOST_CHANGES), first.made_in(expected)
        for _ in range(MOST_CHANGES - 1):
            further = max(self._changes_of(written, frames, ends), key=self._worth, default=None)
            if further is None or self._worth(further) < FURTHER:
                break
            written = further.made_in(written)
        readings = [self._letters.reading(view) for view in views]
        fits = {one: _pooled(likelihood(self._letters.classes(one), frames)) for one in {expected, *readings}}
        reading = max(readings, key=fits.__getitem__)
        agreement, lead = readings.count(reading) / len(readings), float(fits[reading] - fits[expected])
        evidence = self._worth(first)
        if reading and agreement > 0.7 and Levenshtein.normalized_distance(reading, expected) > 0.4:
            written, evidence = reading, max(evidence, lead - OTHER_WORD)
        return Weighed(written, evidence - self._roughness if written != expected else -np.inf)

    def _worth(self, change: _Change) -> float:
        elsewhere = max(self._confusions[change.old, change.new] - change.chance, 0) if change.old else 0
        habit = HABIT * elsewhere / (self._occurrences[change.old] + 1)
        return change.gain - (min(habit, MOST_HABIT_OF_SLIP) if change.is_slip else habit + UNUSUAL)

    def _changes_of(self, word: str, frames: np.ndarray, is_crowded: tuple[bool, bool]) -> Iterator[_Change]:
        own, *others = map(_pooled, changes(self._letters.classes(word), frames))
        replaced, inserted, dropped = (fits - own for fits in others)
        symbols, rivals = self._letters.symbols, self._letters.rivals
        ways = [(replaced, 1, symbols), (inserted, 0, symbols), (dropped[:, None], 1, [""])]
        for gains, length, choices in ways[: 2 + (len(word) > 1)]:
            for place, index in np.argwhere(gains > FAINTEST).tolist():
                old, new = word[place : place + length], choices[index]
                changed = word[:place] + new + word[place + length :]
                is_borrowed = (changed == new + word and is_crowded[0]) or (
                    changed == word + new and is_crowded[1]
                )
                if new != old and (not new or new in rivals) and not is_borrowed:
                    neighbours = word[:place][-1:] + word[place + length :][:1]
                    yield _Change(place, old, new, float(gains[place, index]), is_slip(old, new, neighbours))


def as_dictated(written: str, word: str, letters: Letters) -> str:
    """A folded spelling with the word's own capitals, hyphens and ё wherever its letters are the same."""
    pieces: list[str] = []  # one for each letter
    for character in word:
        if letters.fold(character) or not pieces:
            pieces.append(character)
        else:
            pieces[-1] += character
    for change in reversed(list(Levenshtein.editops(letters.fold(word), written))):
        tag, place, source = change.tag, change.src_pos, change.dest_pos
        own = "" if tag == "insert" else pieces[place]
        letter = "" if tag == "delete" else written[source]
        pieces[place : place + bool(own)] = [(letter.upper() if own[:1].isupper() else letter) + own[1:]]
    spelt = "".join(pieces)
    return spelt.capitalize() if word.istitle() and "-" not in word else spelt


def _pooled(by_view: np.ndarray) -> np.ndarray:
    return TEMPERATURE * np.logaddexp.reduce(by_view / TEMPERATURE, axis=0)
