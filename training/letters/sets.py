"""The letters that a run learns from, is checked on and is judged by."""

import argparse
from collections import Counter
from collections.abc import Sequence

import numpy as np

from htr_tf.corpora import Problem, Sample, open_corpus
from htr_tf.errors import InputError, UsageError
from htr_tf.geometry.pixels import to_grey
from htr_tf.recognition.inputs import dark_on_light, without_margins
from training.data.crops import choose, readable
from training.synthesis.composed import cut_out
from training.synthesis.indic.letters import FontLetters, script_of
from training.synthesis.letters.source import LetterSource
from training.synthesis.materials import Materials

Example = tuple[np.ndarray, str]  # dark ink on light paper, and its label

LONGEST_LABEL = 6  # code points; a letter of an Indic script can take several
SYNTHETIC_CHECKS = 420
MEASURED = 300


class Sets:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._seed, self._materials = arguments.seed, Materials(arguments.materials)
        self.corpus = open_corpus(arguments.data, arguments.seed) if arguments.data else None
        self.problems = list(self.corpus.problems) if self.corpus else []
        self.samples = self._letters(self.corpus.samples) if self.corpus else []
        if self.corpus and not self.split("train"):
            raise UsageError(f"{arguments.data}: it has no training split")

    def split(self, *names: str) -> list[Sample]:
        return [sample for sample in self.samples if sample.split in names]

    def examples(self, samples: Sequence[Sample], most: int | None = None) -> list[Example]:
        if not self.corpus:
            return []
        images = readable(self.corpus, choose(samples, most, self._seed), self.problems)
        return [(without_margins(dark_on_light(image)), sample.text) for sample, image in images]

    def aspects(self) -> list[float]:
        """Width over height, for the ink of some training letters."""
        inks = (cut_out(to_grey(crop)) for crop, _ in self.examples(self.split("train"), MEASURED))
        return [ink.shape[1] / len(ink) for ink in inks if ink.size] or [1.0]

    def source(self, alphabet: Sequence[str], seed: int) -> FontLetters | LetterSource:
        script = script_of(alphabet)
        return (
            FontLetters(script, alphabet, seed) if script else LetterSource(self._materials, alphabet, seed)
        )

    def synthetic(self, alphabet: Sequence[str], stream: int) -> list[Example]:
        source = self.source(alphabet, 2**31 + stream)  # training seeds lie below
        return [
            (picture, alphabet[index]) for picture, index in (source.draw() for _ in range(SYNTHETIC_CHECKS))
        ]

    def folds(self, count: int) -> list[tuple[list[Sample], list[Sample]]]:
        """(training, held out) for each fold of all but the test split: by writer if known, else by class."""
        pool = self.split("train", "validation")
        if len(pool) < 2 * count:
            raise UsageError(f"--folds {count}: too many for {len(pool)} letters outside the test split")
        rng = np.random.default_rng(self._seed)
        groups = sorted({sample.group for sample in pool})
        if len(groups) >= count and all(groups):
            places = dict(zip(groups, rng.permutation(len(groups)) % count, strict=True))
            folds = np.array([places[sample.group] for sample in pool])
        else:
            classes = np.array([sample.text for sample in pool])
            folds = np.lexsort((rng.random(len(pool)), classes)).argsort() % count
        return [
            (
                [pool[i] for i in np.flatnonzero(folds != fold)],
                [pool[i] for i in np.flatnonzero(folds == fold)],
            )
            for fold in range(count)
        ]

    def _letters(self, samples: Sequence[Sample]) -> list[Sample]:
        assert self.corpus
        long = [sample for sample in samples if len(sample.text) > LONGEST_LABEL or " " in sample.text]
        lone = [text for text, count in Counter(sample.text for sample in samples).items() if count == 1]
        if len(long) > len(samples) / 10 or sum(len(text) > 1 for text in lone) > len(samples) / 4:
            raise InputError(f"{self.corpus.path}: its labels are words, not letters; use the task `words`")
        self.problems += [Problem(sample.name, "the label is not one letter") for sample in long]
        names = {sample.name for sample in long}
        return [sample for sample in samples if sample.name not in names]
