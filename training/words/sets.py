"""The writing that a run learns from and is scored on."""

import argparse
import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from htr_tf.corpora import SPLITS, Corpus, Problem, open_corpus
from htr_tf.errors import InputError
from training.data.crops import choose, readable
from training.words.scripts import Source

Labelled = tuple[np.ndarray, str]  # a crop of dark ink on light paper, and its truth

MOST_VALIDATED = 600  # samples; more would slow every check and steer no better
MOST_WATCHED = 300
VALIDATED_STRIPS, OTHER_HANDS = 40, 120  # synthetic strips, of two or three writers each
OTHER_HANDS_SEED = 2**31  # above any --seed, so these writers are never trained on


class Sets:
    def __init__(self, arguments: argparse.Namespace, other_hands: Source | None) -> None:
        """`other_hands` is seeded with OTHER_HANDS_SEED; a run without --data needs it."""
        self.other_hands = _drawn(other_hands) if other_hands else []
        self.corpus = _open_crops(arguments.data, arguments.seed) if arguments.data else None
        self.problems: list[Problem] = []
        stems = [path.resolve().stem for path in arguments.validation]
        names = stems if len(set(stems)) == len(stems) else map(str, arguments.validation)
        self.watched = dict(zip(names, map(self._watched, arguments.validation), strict=True))
        if not self.corpus:
            self.training, self.validation = [], self.other_hands[:VALIDATED_STRIPS]
            return
        self.problems += self.corpus.problems
        if len({sample.split for sample in self.corpus.samples}) < len(SPLITS):
            raise InputError(f"{arguments.data}: too few samples to train on some and hold out others")
        self.training = choose(self.corpus.select("train"), arguments.samples, arguments.seed)
        chosen = choose(self.corpus.select("validation"), MOST_VALIDATED, arguments.seed)
        self.validation = [
            (crop, sample.text) for sample, crop in readable(self.corpus, chosen, self.problems)
        ]
        if not self.validation:
            raise InputError(
                f"{arguments.data}: no validation image can be read; for one, {self.problems[-1]}"
            )

    @property
    def validation_digest(self) -> str:
        return hashlib.sha256(ascii([truth for _, truth in self.validation]).encode()).hexdigest()[:16]

    def held_out(self) -> Iterator[Labelled]:
        """The test split, which has steered nothing."""
        if self.corpus:
            for sample, crop in readable(self.corpus, self.corpus.select("test"), self.problems):
                yield crop, sample.text

    def _watched(self, path: Path) -> list[Labelled]:
        corpus = _open_crops(path, seed=0)
        samples = choose(corpus.select(corpus.held_out_split), MOST_WATCHED, seed=0)
        return [(crop, sample.text) for sample, crop in readable(corpus, samples, self.problems)]


def _drawn(source: Source) -> list[Labelled]:
    return [(255 - ink, text) for ink, text in (source.draw() for _ in range(OTHER_HANDS))]


def _open_crops(path: Path, seed: int) -> Corpus:
    corpus = open_corpus(path, seed)
    if corpus.unit != "crop":
        raise InputError(f"{path}: holds whole pages; `words` needs images of words or lines, ALTO or PAGE")
    return corpus
