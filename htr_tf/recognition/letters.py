"""Reads crops that hold one letter each."""

from collections.abc import Sequence

import numpy as np

from htr_tf.models import Model
from htr_tf.network import Network
from htr_tf.recognition.inputs import network_input
from htr_tf.recognition.reading import Reading, Recogniser, WordReading

ALTERNATIVES = 3


class LetterRecogniser(Recogniser):
    def __init__(self, model: Model, threads: int | None = None) -> None:
        assert model.manifest.input is not None  # load_model has checked
        self._convention = model.manifest.input
        self._alphabet = model.manifest.alphabet
        self._network = Network(model, threads)

    def read(self, crops: Sequence[np.ndarray]) -> list[Reading]:
        """Crops are uint8 RGB or grey, dark ink on light paper. Blank paper reads as no text."""
        inputs = [network_input(crop, self._convention) for crop in crops]
        return [
            self._reading(logits) if np.ptp(item) else Reading("", 0.0, [])
            for item, logits in zip(inputs, self._network.logits(inputs), strict=True)
        ]

    def _reading(self, logits: np.ndarray) -> Reading:
        best, *others = np.argsort(-logits)[: 1 + ALTERNATIVES]
        probability = 1 / np.exp(logits - logits[best]).sum()
        alternatives = [self._alphabet[index] for index in others]
        return Reading.of_words([WordReading(self._alphabet[best], float(probability), alternatives, (0, 1))])
