"""Weighs what is not a letter against the ink: spaces, hyphens, capitals and punctuation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from htr_tf.matching.dictation.ink import PageInk
from htr_tf.matching.dictation.letters import Letters
from htr_tf.matching.dictation.stretches import Part, Stretch
from htr_tf.matching.dictation.text import DASHES, MARKS, DictatedWord

_SHAPES = {mark: DASHES if mark == "—" else mark for mark in MARKS}


class Finding(NamedTuple):
    kind: str
    expected: str
    written: str
    evidence: float  # in nats
    weight: str = ""  # the name of its thresholds, if not its kind


class MarkJudge:
    def __init__(self, ink: PageInk, letters: Letters) -> None:
        self._ink, self._letters = ink, letters

    def capital(self, word: DictatedWord, stretch: Stretch) -> Iterator[Finding]:
        initial, part = word.text[0], stretch.parts[0]
        if initial != initial.swapcase() and not (len(word.text) > 1 and word.text.isupper()):
            views = self._ink.lines[part.line].between(part.first - 1, part.first + 1)
            own, other = (
                self._peaks(self._letters.shapes_of(one), views) for one in (initial, initial.swapcase())
            )
            evidence = float(np.mean(np.log((other + 1e-3) / (own + 1e-3))))
            yield Finding("capital", word.text, initial.swapcase() + word.text[1:], evidence)

    def within(self, word: DictatedWord, stretch: Stretch) -> Iterator[Finding]:
        part, text = stretch.parts[0], word.text
        if len(stretch.parts) > 1 or len(text) < 2 or part.last - part.first < 3:
            return
        line = self._ink.lines[part.line]
        views = line.between(part.first + 1, part.last - 1)
        spaces, dashes = self._peaks(" ", views), self._peaks(DASHES, views)
        if "-" in text:
            yield Finding("hyphen", text, text.replace("-", " " * bool(spaces.mean() > 0.5)), -_odds(dashes))
            return
        kind, sign, peaks = ("hyphen", "-", dashes) if dashes.mean() > 0.5 else ("split", " ", spaces)
        inside = line.outputs[0][part.first : part.last + 1]
        before = inside[: self._letters.chance(DASHES + " ", inside).argmax()]
        place = min(max(len(self._letters.reading(self._letters.folded(before))), 1), len(text) - 1)
        yield Finding(kind, text, text[:place] + sign + text[place:], _odds(peaks))

    def joined(self, one: DictatedWord, other: DictatedWord, end: Part, start: Part) -> Iterator[Finding]:
        if end.line == start.line and one.after.isspace():
            views = self._ink.lines[end.line].between(end.last - 1, start.first + 1)
            spaces, dashes = self._peaks(" ", views), self._peaks(DASHES, views)
            written = one.text + "-" * bool(dashes.mean() > 0.5) + other.text
            yield Finding("joined", f"{one.text} {other.text}", written, -_odds(spaces))

    def punctuation(self, word: DictatedWord, end: Part, following: Part | None) -> Iterator[Finding]:
        """`following` is the next ink, which a dash may precede on a new line."""
        line, is_last = self._ink.lines[end.line], not following or following.line != end.line
        views = line.between(end.last, following.first if following and not is_last else end.end)
        if following and is_last and "—" in word.marks:
            opening = self._ink.lines[following.line].between(0, following.first)
            views = [np.concatenate(pair) for pair in zip(views, opening, strict=True)]
        peaks = {mark: self._peaks(shapes, views) for mark, shapes in _SHAPES.items()}
        missing = {mark: -_odds(peaks[mark]) for mark in word.marks}
        extra = {mark: _odds(peaks[mark]) for mark in MARKS if mark not in word.marks}
        kept = "".join(mark for mark in word.marks if missing[mark] < 0)
        written = kept + "".join(mark for mark, odds in extra.items() if odds > 0)
        # One mark for another needs the evidence of both: a stop and a comma are much alike.
        doubts = [max(odds.values()) for odds in (missing, extra) if max(odds.values(), default=0) > 0]
        if doubts and not word.precedes_unknown:
            weight = "mark at the edge" if is_last and len(written) < len(word.marks) else ""
            shown = (word.text + marks.replace("—", " —") for marks in (word.marks, written))
            yield Finding("punctuation", next(shown), next(shown), min(doubts), weight)

    def _peaks(self, symbols: str, views: Sequence[np.ndarray]) -> np.ndarray:
        """For each view, the chance that some frame holds one of these."""
        return np.array([1 - np.prod(1 - self._letters.chance(symbols, view)) for view in views])


def _odds(chances: np.ndarray) -> float:
    """The logarithm, averaged over the views."""
    chances = np.clip(chances, 1e-3, 1 - 1e-3)
    return float(np.mean(np.log(chances / (1 - chances))))
