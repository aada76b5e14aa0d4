"""Weighs a dictated word's letters against the ink."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from htr_tf.matching.dictation.letters import Letters
from htr_tf.matching.dictation.likelihood import changes, likelihood, stacked
from htr_tf.matching.dictation.slips import cost_of

TEMPERATURE = 3.0  # 1 would follow the most confident view; far more, their mean
FURTHER = 2.5  # what each further change must gain
MURK = 0.3  # the weight, against a mistake, of all that even the changed spelling leaves unexplained
MOST_CHANGES = 4
OTHER_WORD = 9.0  # the cost of a reading that all views share, however far it is from the dictated word


@dataclass(frozen=True)
class Weighed:
    written: str
    evidence: float  # that it is not the dictated spelling, in nats


def weigh(expected: str, views: Sequence[np.ndarray], letters: Letters) -> Weighed:
    """Both are folded. The written spelling departs from the dictated one only as far as the ink demands."""
    readings = [letters.reading(view) for view in views]
    if set(readings) == {expected}:
        return Weighed(expected, 0.0)
    frames = stacked(views, len(expected) + MOST_CHANGES)
    written, gain = _best_change(expected, frames, letters)
    if gain <= 0:
        return Weighed(expected, 0.0)
    for _ in range(MOST_CHANGES - 1):
        further, more = _best_change(written, frames, letters)
        if more < FURTHER:
            break
        written = further
    fits = {one: _pooled(likelihood(letters.classes(one), frames)) for one in {expected, written, *readings}}
    reading = max(readings, key=fits.__getitem__)
    agreement, lead = readings.count(reading) / len(readings), float(max(fits.values()) - fits[expected])
    evidence = gain - MURK * (lead - gain) * (1 - agreement)
    if reading and agreement > 0.7 and Levenshtein.distance(reading, expected) > 1:
        return Weighed(reading, max(evidence, lead - OTHER_WORD))
    return Weighed(written, evidence)


def _best_change(word: str, frames: np.ndarray, letters: Letters) -> tuple[str, float]:
    """The spelling one change away that gains most, less what so unusual a change costs."""
    own, *others = map(_pooled, changes(letters.classes(word), frames))
    replaced, inserted, dropped = (fits - own for fits in others)
    tried = [(place, word[place], "", gain) for place, gain in enumerate(dropped) if len(word) > 1]
    for gains, length in ((replaced, 1), (inserted, 0)):
        for place, index in np.argwhere(gains > 0).tolist():
            old, new = word[place : place + length], letters.symbols[index]
            if new != old and new in letters.rivals:
                tried.append((place, old, new, gains[place, index]))
    best = word, 0.0
    for place, old, new, gain in tried:
        head, tail = word[:place], word[place + len(old) :]
        if (score := float(gain) - cost_of(old, new, head[-1:] + tail[:1])) > best[1]:
            best = head + new + tail, score
    return best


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
