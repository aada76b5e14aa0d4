"""Reads crops of words and lines with a CTC model."""

from collections.abc import Sequence
from math import exp, log

import numpy as np
from msgspec.structs import astuple

from htr_tf.models import LANGUAGE_FILE, Calibration, Model
from htr_tf.network import Network
from htr_tf.recognition.beam import BeamDecoder
from htr_tf.recognition.greedy import DecodedWord, GreedyDecoder
from htr_tf.recognition.inputs import edge_frames, network_input
from htr_tf.recognition.language import LanguageModel
from htr_tf.recognition.reading import Reading, Recogniser, WordReading
from htr_tf.recognition.second_look import SecondLook
from htr_tf.recognition.syllables import well_formed

SUREST = 0.999  # keeps the logit finite


class CtcRecogniser(Recogniser):
    def __init__(self, model: Model, decoder: str = "beam", threads: int | None = None) -> None:
        manifest = model.manifest
        assert manifest.input is not None
        self.fingerprint, self.alphabet = decoder, manifest.alphabet
        self._convention = manifest.input
        self._network = Network(model, threads)
        self._greedy = GreedyDecoder(manifest.alphabet)
        self._beam: SecondLook | None = None
        self._calibration = manifest.calibration
        if decoder == "beam":
            path = model.folder / LANGUAGE_FILE
            search = BeamDecoder(manifest.alphabet, LanguageModel(path) if path.exists() else None)
            self._beam = SecondLook(self.probabilities, search, self._convention)
            self._calibration = manifest.beam_calibration

    def read(self, crops: Sequence[np.ndarray]) -> list[Reading]:
        readings, outputs = [], self.probabilities(crops)
        for crop, frames, line in zip(crops, outputs, self.decode(crops, outputs), strict=True):
            edges = self.edges(crop, frames)
            words = []
            for word in line:
                first, last = np.interp(word.frames, edges, (0, 1))
                text, *others = dict.fromkeys(map(well_formed, [word.text, *word.alternatives]))
                if text:
                    others = [other for other in others if other]
                    chance = confidence(word, self._calibration)
                    words.append(WordReading(text, chance, others, (first, last)))
            readings.append(Reading.of_words(words))
        return readings

    def decode(self, crops: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> list[list[DecodedWord]]:
        """The words of each crop, from its `probabilities`."""
        return self._beam.decode(crops, outputs) if self._beam else list(map(self._greedy.decode, outputs))

    def edges(self, crop: np.ndarray, output: np.ndarray) -> tuple[float, float]:
        """Where a crop begins and ends among the frames of its `probabilities`."""
        return edge_frames(crop, len(output), self._convention)

    def legibility(self, crops: Sequence[np.ndarray]) -> float:
        """From 0 to 1: how sure the network is of the characters that it sees."""
        words = [word for frames in self.probabilities(crops) for word in self._greedy.decode(frames)]
        characters = sum(len(word.text) for word in words)
        # A few imagined doubtful characters keep one clear stroke from outweighing a page.
        return exp((sum(log(word.probability + 1e-30) for word in words) - 3) / (characters + 2))

    def probabilities(self, crops: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each crop, (frames, classes) with the blank last."""
        outputs = self._network.logits([network_input(crop, self._convention) for crop in crops])
        powers = [np.exp(logits - logits.max(axis=1, keepdims=True)) for logits in outputs]
        return [power / power.sum(axis=1, keepdims=True) for power in powers]


def evidence(word: DecodedWord) -> list[float]:
    """What a word's confidence is made from, in the order of `Calibration`'s fields."""
    probability = min(max(word.probability, 1 - SUREST), SUREST)
    odds = log(probability / (1 - probability))
    return [1.0, odds, log(len(word.text)), word.ink, word.language, odds * word.is_pooled]


def confidence(word: DecodedWord, calibration: Calibration) -> float:
    return float(1 + np.tanh(np.dot(astuple(calibration), evidence(word)) / 2)) / 2
