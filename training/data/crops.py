"""A corpus's crops, as the network will see them. Whatever is left out is named."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from htr_tf.corpora import Corpus, Problem, Sample, open_corpus
from htr_tf.corpora.splits import MIN_GROUPS
from htr_tf.errors import InputError
from htr_tf.models import InputConvention
from htr_tf.recognition.inputs import framed, network_input

Labelled = tuple[np.ndarray, str]  # a crop of dark ink on light paper, and its truth

MOST_WATCHED = 300


def readable(
    corpus: Corpus, samples: Iterable[Sample], problems: list[Problem]
) -> Iterator[tuple[Sample, np.ndarray]]:
    """Each sample with its image; the broken ones go to `problems`."""
    for sample in samples:
        try:
            yield sample, corpus.image(sample)
        except InputError as error:
            problems.append(Problem(sample.name, str(error).removeprefix(f"{sample.name}: ")))


def as_bytes(crop: np.ndarray, convention: InputConvention) -> np.ndarray:
    """The network's input times 255, which loses nothing."""
    return np.rint(network_input(framed(crop), convention) * 255).astype(np.uint8)


def frames_needed(text: str) -> int:
    """CTC puts a blank between two characters that are the same."""
    return len(text) + sum(first == second for first, second in itertools.pairwise(text))


def choose(samples: Sequence[Sample], count: int | None, seed: int) -> list[Sample]:
    """At most `count`, in their order. With one seed, a smaller choice is part of a larger one."""
    chosen = np.random.default_rng(seed).permutation(len(samples))[:count]
    return [samples[index] for index in np.sort(chosen)]


def hand_chances(samples: Sequence[Sample]) -> dict[str, float]:
    """With which to keep each hand's samples, so that one with four times the usual amount counts twice."""
    sizes: Counter[str] = Counter()
    for sample in samples:
        sizes[sample.group] += len(sample.text)
    usual = float(np.median(list(sizes.values()))) if len(sizes) >= MIN_GROUPS else np.inf
    return {hand: min((usual / size) ** 0.5, 1.0) if hand else 1.0 for hand, size in sizes.items()}


def watched(path: Path, problems: list[Problem]) -> list[Labelled]:
    """Some held-out samples of a set of --validation."""
    corpus = open_corpus(path)
    if corpus.unit != "crop":
        raise InputError(f"{path}: holds whole pages; --validation needs words or lines, ALTO or PAGE")
    samples = choose(corpus.select(corpus.held_out_split), MOST_WATCHED, seed=0)
    return [(crop, sample.text) for sample, crop in readable(corpus, samples, problems)]
