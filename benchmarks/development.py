"""The real development sets, each in two halves: one to tune on, and one that nothing was tuned on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from htr_tf.corpora import open_corpus
from htr_tf.evaluation import WILDCARD, normalise

STRANGERS, PRINT = "pages/russian-strangers", "pages/cyrillic-print"
HALVES = ("tuning half", "other half")


@dataclass(frozen=True, eq=False)
class Item:
    name: str
    image: np.ndarray
    text: str
    half: int


def items(data: Path, name: str) -> Iterator[Item]:
    """Hands, or else samples, go to the halves in turn."""
    corpus = open_corpus(data / f"{name}.zip")
    samples = corpus.select(corpus.held_out_split)
    hands = sorted({sample.group for sample in samples})
    for place, sample in enumerate(samples):
        half = (hands.index(sample.group) if len(hands) > 3 else place) % 2
        yield Item(sample.name, corpus.image(sample), sample.text, half)


def verdicts(words: Sequence[str], truth: str) -> list[bool | None]:
    """Whether each word is exactly the truth's word in its place; None where that was not transcribed."""
    expected, found = normalise(truth).split(), list[bool | None]()
    for block in Levenshtein.opcodes(list(map(normalise, words)), expected):
        slack = block.tag == "delete"
        there = expected[max(block.dest_start - slack, 0) : block.dest_end + slack]
        is_wild = block.tag != "equal" and any(WILDCARD in word for word in there)
        found += [None if is_wild else block.tag == "equal"] * (block.src_end - block.src_start)
    return found
