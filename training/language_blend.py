"""Blends two language models into one, so that a model can learn a language without losing the others."""

from pathlib import Path

import numpy as np

from htr_tf.recognition.language import FORMAT_VERSION, STEP, SYMBOL_BITS, UNSEEN
from training.language import Level, as_trie

ROUNDING = 0.02  # a sum of stored probabilities may be this far off


class _Part:
    """One of the models, walked a level at a time beside the blend."""

    def __init__(self, path: Path, weight: float) -> None:
        with np.load(path) as arrays:
            children = arrays["children"].astype(np.int64)
            self._symbol, self._suffix = arrays["symbols"], np.cumsum(arrays["suffix_steps"])
            self._own, self._backoff = (np.exp(-STEP * arrays[name]) for name in ("cost", "backoff"))
        self._parent = np.concatenate([[0], np.repeat(np.arange(len(children)), children)])
        self._children_end = 1 + np.cumsum(children)
        self._place = np.zeros(len(children), np.int64)  # of each node, within its level of the blend
        self._nodes = slice(0, 1)
        # For each n-gram of the blend's latest level: its last character's probability, and the whole one's.
        self.last, self.whole = np.exp([UNSEEN]), np.full(1, weight)

    def next_keys(self) -> np.ndarray:
        """The n-grams of the next level, as their parent's place and their last character."""
        self._above = self._nodes
        self._nodes = slice(self._above.stop, self._children_end[self._above.stop - 1])
        return self._place[self._parent[self._nodes]] << SYMBOL_BITS | self._symbol[self._nodes]

    def locate(self, places: np.ndarray, suffix: np.ndarray) -> None:
        self._place[self._nodes] = places
        suffix[places] = self._place[self._suffix[self._nodes]]

    def score(self, parent: np.ndarray, suffix: np.ndarray) -> None:
        backoff = np.ones(len(self.last))
        if self._above.start:
            backoff[self._place[self._above]] = self._backoff[self._above]
        # For each context: its back-off, and what its n-grams leave over in the shorter context.
        self.backoff = backoff
        self.left = np.maximum(1 - np.bincount(parent, self.last[suffix], len(backoff)), ROUNDING)
        self.last = backoff[parent] * self.last[suffix]
        self.last[self._place[self._nodes]] = self._own[self._nodes]
        self.whole = self.whole[parent] * self.last


def blend_language_models(first: Path, second: Path, output: Path, weight: float = 1.0) -> None:
    """Each model counts by how likely it finds the context; the second, by `weight` times that."""
    parts = [_Part(first, 1.0), _Part(second, weight)]
    zero = np.zeros(1, int)
    levels = [Level(zero, zero, zero, zero, np.ones(1), np.ones(1, bool))]
    backoffs, shares = [], np.ones((len(parts), 1))
    while True:
        keys = [part.next_keys() for part in parts]
        grams = np.union1d(*keys)
        if not len(grams):
            break
        parent, symbol = np.divmod(grams, 1 << SYMBOL_BITS)
        suffix = np.zeros(len(grams), np.int64)
        for part, own in zip(parts, keys, strict=True):
            part.locate(np.searchsorted(grams, own), suffix)
        wholes = np.array([part.whole for part in parts])
        contexts = wholes.sum(axis=0)
        shorter, shares = shares[:, levels[-1].suffix], wholes / contexts
        for part in parts:
            part.score(parent, suffix)
        probability = np.sum([part.whole for part in parts], axis=0) / contexts[parent]
        # From the parts' own back-offs: one minus a sum of rounded probabilities is mostly noise.
        own, left = np.array([part.backoff for part in parts]), np.array([part.left for part in parts])
        backoffs.append(np.sum(shares * own * left, axis=0) / np.sum(shorter * left, axis=0))
        levels.append(Level(symbol, parent, suffix, zero, probability, np.ones(len(grams), bool)))
    backoff = np.concatenate([[1], *backoffs[1:], np.ones(len(levels[-1].symbol))])
    arrays = as_trie(levels, backoff)
    np.savez_compressed(output, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)
