"""Greedy CTC decoding, with each word kept in one script."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from htr_tf.recognition.scripts import CYRILLIC, LATIN, script_of


@dataclass(frozen=True)
class DecodedWord:
    text: str
    frames: tuple[int, int]  # of its first and last characters
    probability: float
    ink: float = 0.0  # mean log probability of a character, by the network alone
    language: float = 0.0  # the same, by the language model alone
    weakest: float = 0.0  # the least log probability of a character, by the network
    alternatives: dict[str, float] = field(default_factory=dict)  # each with its share of the readings
    is_pooled: bool = False  # its probability is a share of several views' readings


class GreedyDecoder:
    def __init__(self, alphabet: Sequence[str]) -> None:
        self._alphabet = alphabet
        self._space = alphabet.index(" ") if " " in alphabet else -1
        scripts = np.array([script_of(symbol) for symbol in [*alphabet, ""]])
        self._allowed = np.array([scripts != LATIN, scripts != CYRILLIC])

    def decode(self, probabilities: np.ndarray) -> list[DecodedWord]:
        """`probabilities` is (frames, classes), with the blank last."""
        spaces = np.flatnonzero(probabilities.argmax(axis=1) == self._space)
        words = (
            self._word(probabilities[before + 1 : after], int(before) + 1)
            for before, after in zip([-1, *spaces], [*spaces, len(probabilities)], strict=True)
            if after > before + 1
        )
        return [word for word in words if word]

    def _word(self, probabilities: np.ndarray, offset: int) -> DecodedWord | None:
        by_script = probabilities * self._allowed[:, None]
        if self._space >= 0:
            by_script[..., self._space] = 0
        masked = by_script[np.log(by_script.max(axis=2) + 1e-30).sum(axis=1).argmax()]
        path = masked.argmax(axis=1)
        runs = np.flatnonzero(np.diff(path, prepend=-1))
        is_character = path[runs] != len(self._alphabet)
        if not is_character.any():
            return None
        frames = runs[is_character]
        peaks = np.maximum.reduceat(masked.max(axis=1), runs)[is_character]
        text = "".join(self._alphabet[index] for index in path[frames])
        return DecodedWord(text, (offset + int(frames[0]), offset + int(frames[-1])), float(peaks.prod()))
