"""Reads crops of words and lines with a CTC model."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import exp, log
from typing import NamedTuple

import numpy as np

from htr_tf.geometry.pixels import resize
from htr_tf.models import LANGUAGE_FILE, Model
from htr_tf.network import Network
from htr_tf.recognition.beam import BeamDecoder
from htr_tf.recognition.confidence import judged
from htr_tf.recognition.greedy import DecodedWord, GreedyDecoder
from htr_tf.recognition.inputs import edge_frames, network_input
from htr_tf.recognition.language import LanguageModel
from htr_tf.recognition.look_alikes import in_columns, with_firms
from htr_tf.recognition.names import Names
from htr_tf.recognition.offers import Look, Search
from htr_tf.recognition.orthography import Orthographies
from htr_tf.recognition.postures import Posed, posed_crop, posed_page
from htr_tf.recognition.reading import Reading, Recogniser, WordReading
from htr_tf.recognition.scripts import script_of
from htr_tf.recognition.second_look import FOR_CROPS, FOR_PAGES, NONE, Effort, SecondLook
from htr_tf.recognition.syllables import well_formed

NARROW, USUAL, MOST_STRETCH = 3.7, 4.4, 1.5  # frames a character; a narrow hand loses letters
HOPELESS = 0.4  # a page's legibility, below which a second look is wasted


class Decoded(NamedTuple):
    words: list[DecodedWord]
    by_ink: list[DecodedWord]
    edges: tuple[float, float]  # of the crop, in their frames


class CtcRecogniser(Recogniser):
    def __init__(
        self,
        model: Model,
        decoder: str = "beam",
        threads: int | None = None,
        language: str | None = None,
        names: Names | None = None,
        search: Search | None = None,
    ) -> None:
        manifest = model.manifest
        assert manifest.input is not None
        self.decoder, self.alphabet, self._convention = decoder, manifest.alphabet, manifest.input
        self._orthographies = Orthographies(manifest, language)
        self.fingerprint = repr((decoder, self._orthographies.language, names and names.fingerprint))
        self._network = Network(model, threads)
        self._greedy = GreedyDecoder(manifest.alphabet)
        self._beam: BeamDecoder | None = None
        self._calibration = manifest.calibration
        if decoder == "beam":
            path = model.folder / LANGUAGE_FILE
            self._beam = BeamDecoder(
                manifest.alphabet, LanguageModel(path) if path.exists() else None, search, names
            )
            self._calibration = manifest.beam_calibration

    def read(self, crops: Sequence[np.ndarray]) -> list[Reading]:
        return list(map(self._reading, self.decode(crops)))

    def read_page(self, crops: Sequence[np.ndarray], columns: Sequence[Hashable] = ()) -> list[Reading]:
        columns = columns or [None] * len(crops)
        readings = list(map(self._reading, self.decode(crops, columns)))
        return in_columns(readings, columns) if self._beam else readings

    def decode(self, crops: Sequence[np.ndarray], columns: Sequence[Hashable] = ()) -> list[Decoded]:
        """With `columns`, the crops are the lines of one page."""
        told = self._orthographies.told
        if not self._beam:
            outputs = self.probabilities(crops)
            outputs = list(map(told([]).applied, outputs)) if self._orthographies.language else outputs
            lines = list(map(self._greedy.decode, outputs))
            return list(map(Decoded, lines, lines, map(self.edges, crops, outputs)))
        if len(columns) > 1:
            posed, outputs, effort = self._first_sight_of_page(crops)
        else:
            (posed, outputs), effort = self._first_sight_of_crops(crops), FOR_CROPS
        crops = [each.picture for each in posed]
        orthographies = [told(outputs)] * len(outputs) if columns else [told([frames]) for frames in outputs]
        looks = [self._beam.look(frames, "", own) for frames, own in zip(outputs, orthographies, strict=True)]
        second_look = SecondLook(self.probabilities, self._beam, self._convention, effort)
        lines = second_look.decode(crops, _linked(looks, columns) if columns else looks, orthographies)
        edges = map(Posed.of_crop, posed, map(self.edges, crops, outputs))
        return list(map(Decoded, lines, (look.words for look in looks), edges))

    def _first_sight_of_page(
        self, crops: Sequence[np.ndarray]
    ) -> tuple[list[Posed], list[np.ndarray], Effort]:
        is_ink = self._convention.style == "ink"
        posed = posed_page(crops, self.legibility) if is_ink else list(map(Posed, crops))
        outputs = self.probabilities([each.picture for each in posed])
        words = [word for frames in outputs for word in self._greedy.decode(frames)]
        if is_ink and (stretch := _stretch(words)) > 1:
            posed = [
                Posed(resize(line, line.shape[1] * stretch, len(line)), margin) for line, margin in posed
            ]
            outputs = self.probabilities([each.picture for each in posed])
        return posed, outputs, FOR_PAGES if _legibility(words) > HOPELESS else NONE

    def _first_sight_of_crops(self, crops: Sequence[np.ndarray]) -> tuple[list[Posed], list[np.ndarray]]:
        posed, outputs = list(map(Posed, crops)), self.probabilities(crops)
        for place, crop in enumerate(crops if self._convention.style == "ink" else ()):
            posed[place] = posed_crop(crop, _legibility(self._greedy.decode(outputs[place])), self.legibility)
            if posed[place].picture is not crop:
                [outputs[place]] = self.probabilities([posed[place].picture])
        return posed, outputs

    def _reading(self, decoded: Decoded) -> Reading:
        (line, by_ink, edges), words = decoded, []
        for word in line:
            if text := well_formed(word.text):
                chance, rivals = judged(word, self._calibration, line, by_ink)
                others = {
                    formed: rivals[other]
                    for other in rivals
                    if (formed := well_formed(other)) not in ("", text)
                }
                first, last = np.interp(word.frames, edges, (0, 1))
                words.append(WordReading(text, chance, list(others), (first, last), list(others.values())))
        return Reading.of_words(with_firms(words) if self._beam else words)

    def edges(self, crop: np.ndarray, output: np.ndarray) -> tuple[float, float]:
        """Where a crop begins and ends among the frames of its `probabilities`."""
        return edge_frames(crop, len(output), self._convention)

    def legibility(self, crops: Sequence[np.ndarray]) -> float:
        """From 0 to 1: how sure the network is of the characters that it sees."""
        return _legibility(
            [word for frames in self.probabilities(crops) for word in self._greedy.decode(frames)]
        )

    def probabilities(self, crops: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each crop, (frames, classes) with the blank last."""
        outputs = self._network.logits([network_input(crop, self._convention) for crop in crops])
        powers = [np.exp(logits - logits.max(axis=1, keepdims=True)) for logits in outputs]
        return [power / power.sum(axis=1, keepdims=True) for power in powers]


def _linked(looks: Sequence[Look], columns: Sequence[Hashable]) -> list[Look]:
    """Each line with the words around it in its text, or in its table's cell."""
    linked = [
        replace(look, after=None if column is None else "")
        for look, column in zip(looks, columns, strict=True)
    ]
    for place in range(1, len(looks)):
        if columns[place - 1] == columns[place] and looks[place].words:
            before = " ".join(word.text for word in looks[place - 1].words[-2:])
            linked[place - 1] = replace(linked[place - 1], after=looks[place].words[0].text)
            linked[place] = replace(linked[place], before=before)
    return linked


def _legibility(words: Sequence[DecodedWord]) -> float:
    characters = sum(len(word.text) for word in words)
    # A few imagined doubtful characters keep one clear stroke from outweighing a page.
    return exp((sum(log(word.probability + 1e-30) for word in words) - 3) / (characters + 2))


def _stretch(words: Sequence[DecodedWord]) -> float:
    """By how much to widen a page's lines. Scripts that stack their signs are narrow by nature."""
    long = [word for word in words if len(word.text) > 3 and script_of(word.text[1])]
    steps = sum(len(word.text) - 1 for word in long)
    pitch = sum(word.frames[1] - word.frames[0] for word in long) / steps if steps >= 30 else USUAL
    return min(USUAL / pitch, MOST_STRETCH) if pitch < NARROW else 1.0
