"""Where a system goes wrong: aligned differences, confusions and recall for each letter."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein

from htr_tf.corpora.layouts.classes import CYRILLIC_MNIST_CLASSES as KAZAKH_LETTERS
from htr_tf.evaluation import normalise, transcribed


class Piece(NamedTuple):
    kind: Literal["same", "case", "wrong"]
    truth: str
    reading: str


class LetterErrors:
    """Blind to case, so that a system which writes only capitals can be set beside the others."""

    def __init__(self, truths: Sequence[str], readings: Sequence[str]) -> None:
        self.counts: Counter[str] = Counter()
        self.confusions: Counter[tuple[str, str]] = Counter()  # (truth, reading); "" is nothing
        for raw_truth, raw_reading in zip(truths, readings, strict=True):
            truth, reading = map(_upper, transcribed(normalise(raw_truth), normalise(raw_reading)))
            self.counts.update(truth)
            self.confusions.update(
                (
                    "" if edit.tag == "insert" else truth[edit.src_pos],
                    "" if edit.tag == "delete" else reading[edit.dest_pos],
                )
                for edit in Levenshtein.editops(truth, reading)
            )

    def recall(self) -> dict[str, float | None]:
        """None for a letter that the truth never has."""
        missed: Counter[str] = Counter()
        for (truth, _), count in self.confusions.items():
            missed[truth] += count
        return {
            letter: 1 - missed[letter] / self.counts[letter] if self.counts[letter] else None
            for letter in KAZAKH_LETTERS
        }


def aligned(truth: str, reading: str) -> Iterator[Piece]:
    """Both texts in matching pieces, each short enough for a line to break after it."""
    truth, reading = transcribed(normalise(truth), normalise(reading))
    for block in Levenshtein.opcodes(_upper(truth), _upper(reading)):
        wanted, got = truth[block.src_start : block.src_end], reading[block.dest_start : block.dest_end]
        for word in re.finditer(r"\S{1,20} ?| ", wanted or got):
            top, bottom = wanted[word.start() : word.end()], got[word.start() : word.end()]
            yield Piece("same" if top == bottom else "case" if block.tag == "equal" else "wrong", top, bottom)


def _upper(text: str) -> str:
    """Of the same length, so ß stays."""
    return "".join(upper if len(upper := character.upper()) == 1 else character for character in text)
