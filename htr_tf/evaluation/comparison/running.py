"""Giving every system the same samples, and scoring what each read."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from htr_tf.corpora import Corpus, Problem, Sample
from htr_tf.errors import InputError
from htr_tf.evaluation import ErrorRates, error_rates
from htr_tf.evaluation.comparison.systems import Predictions, System

_BATCH_IMAGES = 256
_BATCH_PIXELS = 16_000_000


@dataclass
class Result:
    name: str
    readings: list[str]
    rates: ErrorRates
    letter_rates: ErrorRates  # letters only, upper-cased
    seconds: float | None  # reading alone, without loading the model or decoding files; None for a table
    unanswered: list[str]  # the samples that a table has no row for, which count as read empty

    @property
    def words_per_second(self) -> float | None:
        return float(self.rates.words.lengths.sum() / self.seconds) if self.seconds else None

    def summary(self) -> dict[str, Any]:
        return {
            **self.rates.summary(),
            "letters_only": self.letter_rates.summary(),
            "seconds": self.seconds,
            "words_per_second": self.words_per_second,
        }


@dataclass
class Run:
    corpus: Corpus
    split: str
    unit: str
    samples: list[Sample]  # those whose image could be read
    problems: list[Problem]
    results: list[Result]

    def summary(self) -> dict[str, Any]:
        rates = self.results[0].rates
        return {
            "dataset": str(self.corpus.path),
            "layout": self.corpus.layout,
            "split": self.split,
            "unit": self.unit,
            "samples": len(self.samples),
            "words": int(rates.words.lengths.sum()),
            "characters": int(rates.characters.lengths.sum()),
            "problems": [{"name": problem.name, "cause": problem.cause} for problem in self.problems],
        }

    def worst(self, count: int) -> list[int]:
        """The indices of the samples with the most wrong characters, over all systems."""
        errors = np.sum([result.rates.characters.errors for result in self.results], axis=0)
        return [int(index) for index in np.argsort(-errors, kind="stable")[:count] if errors[index]]


def run_systems(
    systems: Sequence[System], corpus: Corpus, split: str, unit: str, progress: Callable[[int], None]
) -> Run:
    """`progress` is told how many samples are done."""
    chosen, broken = corpus.select(split), dict[int, Problem]()
    texts = [[""] * len(chosen) for _ in systems]
    seconds = [0.0] * len(systems)
    for batch_number, (indices, images) in enumerate(_batches(corpus, chosen, unit == "page", broken)):
        for number, system in enumerate(systems):
            if isinstance(system, Predictions):
                continue
            if batch_number == 0:  # a first call loads what is loaded lazily
                system.read([images[0][:256, :256]])
            start = time.perf_counter()
            readings = system.read(images)
            seconds[number] += time.perf_counter() - start
            for index, reading in zip(indices, readings, strict=True):
                texts[number][index] = f"{texts[number][index]}\n{reading}".strip()
        progress(indices[-1] + 1)

    kept = [index for index in range(len(chosen)) if index not in broken]
    if not kept:
        raise InputError(f"{corpus.path}: none of its {len(chosen)} images can be read; first, {broken[0]}")
    samples = [chosen[index] for index in kept]
    results = [
        _score(system, samples, [read[index] for index in kept], spent)
        for system, read, spent in zip(systems, texts, seconds, strict=True)
    ]
    return Run(corpus, split, unit, samples, [*corpus.problems, *broken.values()], results)


def _batches(
    corpus: Corpus, samples: list[Sample], are_pages: bool, broken: dict[int, Problem]
) -> Iterator[tuple[list[int], list[np.ndarray]]]:
    indices, images, pixels = [], [], 0
    for index, sample in enumerate(samples):
        try:
            for image in corpus.pages(sample):
                indices.append(index)
                images.append(image)
                pixels += image.shape[0] * image.shape[1]
                if are_pages or len(images) == _BATCH_IMAGES or pixels > _BATCH_PIXELS:
                    yield indices, images
                    indices, images, pixels = [], [], 0
        except InputError as error:
            broken[index] = Problem(sample.name, str(error).removeprefix(f"{sample.name}: "))
    if images:
        yield indices, images


def _score(system: System, samples: list[Sample], readings: list[str], seconds: float) -> Result:
    unanswered = []
    if isinstance(system, Predictions):
        readings = [system.texts.get(sample.name, "") for sample in samples]
        unanswered = [sample.name for sample in samples if sample.name not in system.texts]
    truths = [sample.text for sample in samples]
    rates, letter_rates = error_rates(truths, readings), error_rates(truths, readings, letters=True)
    return Result(system.name, readings, rates, letter_rates, seconds or None, unanswered)
