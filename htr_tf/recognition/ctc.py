"""Reads crops of words and lines with a CTC model."""

import hashlib
from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from htr_tf.models import LANGUAGE_FILE, Model
from htr_tf.network import Network, Output
from htr_tf.recognition.adaptation import NO_LESSON, Correction, Lesson, corrections, softmax
from htr_tf.recognition.beam import BeamDecoder
from htr_tf.recognition.confidence import judged
from htr_tf.recognition.context import expected_words, linked
from htr_tf.recognition.deslanting import Deslanted, deslanted_crop, deslanted_page
from htr_tf.recognition.emissions import Emissions, Expected, Search
from htr_tf.recognition.greedy import DecodedWord, GreedyDecoder, legibility
from htr_tf.recognition.inputs import edge_frames, network_input
from htr_tf.recognition.language import shared_language_model
from htr_tf.recognition.orthography import Orthography
from htr_tf.recognition.reading import Reading, Recogniser, WordReading
from htr_tf.recognition.views import FOR_CROPS, FOR_PAGES, NONE, Views

HOPELESS = 0.4  # a page's legibility, below which other views are wasted
FOLDS = 4  # of a page's lines, each corrected by what the others teach
ROUNDS, DOUBTFUL_SHARE, HARD = 2, 0.8, 0.3  # a page is adapted to again if more words have a lower share
KAZAKH_PAGE = 0.5  # the share of the language from which a page counts as wholly Kazakh
NAMED_LANGUAGE = 30  # times its usual share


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
        names: Sequence[str] = (),
        search: Search | None = None,
    ) -> None:
        manifest = model.manifest
        assert manifest.input is not None
        self.decoder, self.alphabet, self._convention = decoder, manifest.alphabet, manifest.input
        self._orthography, self._search = Orthography(manifest, language), search or Search()
        listed = hashlib.sha256(ascii(names).encode()).hexdigest()[:16]
        self.fingerprint = repr((decoder, self._orthography.language, listed))
        # Greedy reading stays in float32, so that it gives the same text as an exported model.
        self._network = Network(model, threads, is_quick=decoder == "beam")
        self._greedy = GreedyDecoder(manifest.alphabet)
        self._lesson, self._correction = NO_LESSON, Correction()
        self._beam: BeamDecoder | None = None
        self._calibration = manifest.calibration
        if decoder == "beam":
            path = model.folder / LANGUAGE_FILE
            known = shared_language_model(path) if path.is_file() else None
            beam = partial(BeamDecoder, self.alphabet, known, names=names, barred=self._orthography.barred)
            self._beam, self._drafter = beam(search), beam(self._search.for_drafts)
            self._calibration = manifest.beam_calibration

    def taught(self, lessons: Sequence[Lesson]) -> Self:
        other = copy(self)
        other._lesson = Lesson.joined([self._lesson, *lessons])
        [other._correction] = corrections(other._lesson)
        return other

    def read(self, crops: Sequence[np.ndarray]) -> list[Reading]:
        return list(map(self._reading, self.decode(crops)))

    def read_expecting(self, crops: Sequence[np.ndarray], expected: Sequence[Expected]) -> list[Reading]:
        return list(map(self._reading, self.decode(crops, (), expected)))

    def read_page(self, crops: Sequence[np.ndarray], columns: Sequence[Hashable] = ()) -> list[Reading]:
        return list(map(self._reading, self.decode(crops, columns or [None] * len(crops))))

    def decode(
        self, crops: Sequence[np.ndarray], columns: Sequence[Hashable] = (), expected: Sequence[Expected] = ()
    ) -> list[Decoded]:
        """With `columns`, the crops are the lines of one page."""
        if not (beam := self._beam):
            corrected = self._corrected(self.outputs(crops), self._correction)
            read = list(map(self._greedy.decode, corrected))
            return list(map(Decoded, read, read, map(self.edges, crops, corrected)))
        is_page = len(columns) > 1
        shown, outputs = self.page_outputs(crops) if is_page else self._crop_outputs(crops)
        by_ink = self._words(outputs) if is_page else []
        languages, kazakh = self._languages(beam, by_ink)
        outputs, correction, effort = self._raised(outputs, kazakh), self._correction, FOR_CROPS
        page = Emissions(np.zeros(0), [], languages=languages, kazakh=kazakh)
        lines = first = [beam.emissions(own, page) for own in self._corrected(outputs, correction, kazakh)]
        if is_page:
            lines, correction = self._adapted(linked(first, columns), outputs, columns)
            effort = FOR_PAGES if legibility(by_ink) > HOPELESS else NONE
        elif expected:
            lines = [replace(line, expected=own) for line, own in zip(lines, expected, strict=True)]

        def probabilities(views: Sequence[np.ndarray]) -> list[np.ndarray]:
            return self._corrected(self._raised(self.outputs(views), kazakh), correction, kazakh)

        words = Views(probabilities, beam, self._convention, effort).decode([own for own, _ in shown], lines)
        edges = [
            self.edges(own, line.probabilities, margin)
            for (own, margin), line in zip(shown, lines, strict=True)
        ]
        return list(map(Decoded, words, (line.words for line in first), edges))

    def _adapted(
        self, lines: list[Emissions], outputs: list[Output], columns: Sequence[Hashable]
    ) -> tuple[list[Emissions], Correction]:
        """Each draft teaches the network the page's hand, and the next search the page's words."""
        fitted = [self._correction] * FOLDS
        for _ in range(ROUNDS):
            read = self._drafter.words(lines)
            if self._search.adapts:
                folds = [Lesson.of(outputs[k::FOLDS], read[k::FOLDS], self.alphabet) for k in range(FOLDS)]
                fitted = corrections(self._lesson, folds)
            for k, expected in enumerate(expected_words(read, columns, self._lesson.words)):
                [own] = self._corrected([outputs[k]], fitted[k % FOLDS], lines[k].kazakh)
                lines[k] = self._drafter.emissions(own, replace(lines[k], draft=read[k], expected=expected))
            if np.mean([word.probability < DOUBTFUL_SHARE for line in read for word in line] or 0) < HARD:
                break
        return lines, fitted[0]

    def _languages(self, beam: BeamDecoder, words: Sequence[DecodedWord]) -> tuple[np.ndarray | None, float]:
        """Their shares, and what to add to the logits of Kazakh letters."""
        if not (known := beam.language):
            return None, 0.0
        names = np.array(known.languages)
        prior = known.shares * np.where(names == self._orthography.language, NAMED_LANGUAGE, 1)
        shares = known.shares_among([word.text for word in words], prior / prior.sum())
        kazakh = min(shares[names == "kk"].sum() / KAZAKH_PAGE, 1)
        return shares, float(kazakh * self._search.kazakh)

    def page_outputs(self, crops: Sequence[np.ndarray]) -> tuple[list[Deslanted], list[Output]]:
        """A page's lines as the network reads them best, and what it makes of them."""
        is_ink = self._convention.style == "ink"
        shown = deslanted_page(crops, self._by_ink) if is_ink else list(map(Deslanted, crops))
        return shown, self.outputs([each.picture for each in shown])

    def _crop_outputs(self, crops: Sequence[np.ndarray]) -> tuple[list[Deslanted], list[Output]]:
        shown, outputs = list(map(Deslanted, crops)), self.outputs(crops)
        for place, crop in enumerate(crops if self._convention.style == "ink" else ()):
            shown[place] = deslanted_crop(crop, legibility(self._words([outputs[place]])), self._by_ink)
            if shown[place].picture is not crop:
                [outputs[place]] = self.outputs([shown[place].picture])
        return shown, outputs

    def _reading(self, decoded: Decoded) -> Reading:
        (line, by_ink, edges), words = decoded, []
        for word in line:
            chance, others = judged(word, self._calibration, line, by_ink)
            first, last = np.interp(word.frames, edges, (0, 1))
            words.append(WordReading(word.text, chance, list(others), (first, last), list(others.values())))
        return Reading.of_words(words)

    def edges(self, crop: np.ndarray, output: np.ndarray, margin: float = 0.0) -> tuple[float, float]:
        """Where a crop, without its margins, begins and ends among the frames of its `probabilities`."""
        first, last = edge_frames(crop, len(output), self._convention)
        return first + margin * (last - first), last - margin * (last - first)

    def legibility(self, crops: Sequence[np.ndarray]) -> float:
        return legibility(self._by_ink(crops))

    def barred_share(self, crops: Sequence[np.ndarray]) -> float:
        words = self._by_ink(crops) if self._orthography.barred else []
        text = "".join(word.text for word in words if word.probability > 0.5)
        return sum(map(self._orthography.barred.__contains__, text)) / (len(text) + 20)

    def outputs(self, crops: Sequence[np.ndarray]) -> list[Output]:
        return self._network.outputs([network_input(crop, self._convention) for crop in crops])

    def probabilities(self, crops: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each crop, (frames, classes) with the blank last, by the network adapted to nobody."""
        return [softmax(output.logits) for output in self.outputs(crops)]

    def _raised(self, outputs: Sequence[Output], kazakh: float) -> list[Output]:
        return [Output(own + self._orthography.is_kazakh * np.float32(kazakh), rest) for own, rest in outputs]

    def _corrected(
        self, outputs: Sequence[Output], correction: Correction, kazakh: float | None = None
    ) -> list[np.ndarray]:
        """A Russian page teaches only that Kazakh letters are rare, so there the ink alone tells у from ұ."""
        is_russian = kazakh is not None and kazakh < self._search.kazakh / 2
        kept = self._orthography.families if is_russian else []
        return [self._orthography.applied(correction.probabilities(frames, kept)) for frames in outputs]

    def _words(self, outputs: Sequence[Output]) -> list[DecodedWord]:
        return [word for frames in outputs for word in self._greedy.decode(softmax(frames.logits))]

    def _by_ink(self, crops: Sequence[np.ndarray]) -> list[DecodedWord]:
        return self._words(self.outputs(crops))
