"""Reads doubtful words again, by their page's clear words and in other views, and pools the readings.

The network's mistakes change with the view while the right reading keeps turning up. Averaging its outputs
does not work, as each view marks a character at a slightly different frame.
"""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from math import exp, inf

import cv2
import numpy as np

from htr_tf.geometry.pixels import PAPER_PERCENTILE
from htr_tf.models import InputConvention
from htr_tf.recognition.beam import BeamDecoder
from htr_tf.recognition.greedy import DecodedWord
from htr_tf.recognition.inputs import edge_frames, warpable
from htr_tf.recognition.offers import Look
from htr_tf.recognition.orthography import Orthography
from htr_tf.recognition.rivals import Candidate, with_shares

TEMPERATURE = 1.5  # above 1, agreement between views counts for more than one view's certainty
LONGEST_RUN = 3  # words; the candidates for more would not cover each word's alternatives
FEWEST_LETTERS = 3
LEAST_PITCH = 3.2  # frames a character; narrower writing loses letters
MOST_STRETCH = 2.5
JITTER = 2  # frames by which two views may place one character apart


@dataclass(frozen=True)
class View:
    padding: float  # paper added above and below, as a share of the height; it shrinks the writing
    slant: float = 0.0  # added to the writing's own
    stretch: float = 1.0

    def of(self, grey: np.ndarray, pitch: float) -> np.ndarray:
        """`pitch` is the writing's frames a character."""
        height, width = grey.shape
        stretch = max(self.stretch, min(LEAST_PITCH * (1 + 2 * self.padding) / max(pitch, 1), MOST_STRETCH))
        top, lean = round(self.padding * height), abs(self.slant) * height
        matrix = np.array([[stretch, -self.slant, lean * (self.slant > 0)], [0, 1, top]])
        size = (max(round(width * stretch + lean), 1), height + 2 * top)
        paper = float(np.percentile(grey, PAPER_PERCENTILE))
        return cv2.warpAffine(grey, matrix, size, flags=cv2.INTER_CUBIC, borderValue=paper)


@dataclass(frozen=True)
class Effort:
    sure: float  # a word that the first search gives this share is left alone
    settled: float  # and one that has this share when searched again gets no other view
    views: tuple[View, ...]
    agreement: int = 2  # once so many views put the pooled reading first, no further one is tried
    is_page: bool = False  # the lines belong together, so that one may help to read another


_SMALLER, _SLANTED, _WIDER = View(0.12), View(0.08, slant=-0.3), View(0.2, stretch=1.25)
# Others' crops come framed in every way, so other views gain much. Our own lines are framed as in training.
FOR_CROPS = Effort(0.9, inf, (View(0.25), _SLANTED, _SMALLER, _WIDER, View(0.4)), agreement=3)
FOR_PAGES = Effort(0.9, 0.5, (View(0, stretch=1.2), _SMALLER), is_page=True)
NONE = Effort(0, 0, ())

Probabilities = Callable[[Sequence[np.ndarray]], list[np.ndarray]]


@dataclass
class _Doubt:
    """A run of doubtful words in a line, and the readings that it has had so far."""

    line: list[DecodedWord]
    places: slice
    edges: tuple[float, float]  # of its picture, in the line's frames
    grey: np.ndarray
    first_look: Look
    first_frame: int  # of that look, in the line
    orthography: Orthography | None
    candidates: list[Candidate] = field(default_factory=list)
    favourites: list[str] = field(default_factory=list)  # one a view

    def add(self, candidates: list[Candidate], edges: tuple[float, float] | None = None) -> None:
        """`edges` are those of a view's picture, in its own frames."""
        scale = (self.edges[1] - self.edges[0]) / (edges[1] - edges[0]) if edges else 1
        shift = self.edges[0] - scale * edges[0] if edges else self.first_frame

        def placed(word: DecodedWord) -> DecodedWord:
            first, last = (min(max(shift + scale * at, self.edges[0]), self.edges[1]) for at in word.frames)
            return replace(word, frames=(round(first), round(last)))

        candidates = [Candidate(item.score, list(map(placed, item.words))) for item in candidates]
        if self.favourites:
            candidates = [_with_case_of(self.favourites[0], item) for item in candidates]
        self.favourites.append(candidates[0].text)
        # Seeing nothing scores well, so only the first look may say that nothing is written.
        self.candidates += [item for item in candidates if item.words] if self.candidates else candidates

    @property
    def pitch(self) -> float:
        words = self.line[self.places]
        return (words[-1].frames[1] - words[0].frames[0]) / (sum(len(word.text) + 1 for word in words) - 2)

    def is_settled(self, agreement: int) -> bool:
        return self.favourites.count(self.ranking()[0][0].text) >= agreement

    def ranking(self) -> list[tuple[Candidate, float]]:
        """Each text's best candidate with the text's share of the scores, the likeliest first."""
        best: dict[str, Candidate] = {}
        weights: dict[str, float] = {}
        top = max(candidate.score for candidate in self.candidates)
        for candidate in sorted(self.candidates, key=lambda candidate: -candidate.score):
            text = best.setdefault(candidate.text, candidate).text
            weights[text] = weights.get(text, 0) + exp((candidate.score - top) / TEMPERATURE)
        total = sum(weights.values())
        return sorted(((best[text], weights[text] / total) for text in best), key=lambda item: -item[1])


class SecondLook:
    def __init__(
        self,
        probabilities: Probabilities,
        decoder: BeamDecoder,
        convention: InputConvention,
        effort: Effort = FOR_CROPS,
    ) -> None:
        """`probabilities` runs the network on crops."""
        self._probabilities, self._decoder, self._convention = probabilities, decoder, convention
        self._effort = effort

    def decode(
        self, crops: Sequence[np.ndarray], looks: Sequence[Look], orthographies: Sequence[Orthography | None]
    ) -> list[list[DecodedWord]]:
        """The words of each crop, given what the network made of it at first sight."""
        decoder = self._decoder
        lines = [rivals.words() for rivals in decoder.search(looks)]
        if self._effort.is_page:
            decoder = decoder.expecting(lines)
        each = zip(crops, looks, orthographies, lines, strict=True)
        doubts = [doubt for item in each for doubt in self._doubts(*item)]
        for doubt, candidates in zip(doubts, decoder.candidates([d.first_look for d in doubts]), strict=True):
            doubt.add(candidates)
        unsettled = [doubt for doubt in doubts if doubt.ranking()[0][1] < self._effort.settled]
        for view in self._effort.views:
            pictures = [view.of(doubt.grey, doubt.pitch) for doubt in unsettled]
            outputs = self._probabilities(pictures)
            views = [
                replace(
                    decoder.look(frames, doubt.first_look.before, doubt.orthography),
                    after=doubt.first_look.after,
                )
                for doubt, frames in zip(unsettled, outputs, strict=True)
            ]
            found = decoder.candidates(views)
            for doubt, picture, frames, candidates in zip(unsettled, pictures, outputs, found, strict=True):
                doubt.add(candidates, edge_frames(picture, len(frames), self._convention))
            unsettled = [doubt for doubt in unsettled if not doubt.is_settled(self._effort.agreement)]
        for doubt in reversed(doubts):  # the number of words may change
            ranking = doubt.ranking()
            doubt.line[doubt.places] = [_among_rivals(word, ranking) for word in ranking[0][0].words]
        return lines

    def _doubts(
        self, crop: np.ndarray, look: Look, orthography: Orthography | None, line: list[DecodedWord]
    ) -> Iterator[_Doubt]:
        edges = edge_frames(crop, len(look.probabilities), self._convention)
        borders = [edges[0], *((a.frames[1] + b.frames[0]) / 2 for a, b in pairwise(line)), edges[1]]
        columns = np.interp(borders, edges, (0, crop.shape[1])).round().astype(int)
        for start, stop in _doubtful_runs(line, self._effort.sure):
            if columns[start] < columns[stop]:
                before = " ".join(word.text for word in line[:start][-2:]) or look.before
                after = None if stop < len(line) else look.after
                first = max(round(borders[start]), 0) if start else 0
                own = look.probabilities[first : round(borders[stop]) + 1 if stop < len(line) else None]
                grey = warpable(crop[:, columns[start] : columns[stop]])
                first_look = replace(self._decoder.look(own, before), odds=look.odds, after=after)
                span = (borders[start], borders[stop])
                yield _Doubt(line, slice(start, stop), span, grey, first_look, first, orthography)


def _doubtful_runs(line: Sequence[DecodedWord], sure: float) -> Iterator[tuple[int, int]]:
    for doubtful, group in groupby(range(len(line)), lambda place: _is_doubtful(line[place], sure)):
        places = list(group)
        if doubtful:
            for start in places[::LONGEST_RUN]:
                yield start, min(start + LONGEST_RUN, places[-1] + 1)


def _is_doubtful(word: DecodedWord, sure: float) -> bool:
    """Numbers, initials and capitals are known by their size, and in other views they turn into words."""
    letters = sum(unicodedata.category(character)[0] in "LM" for character in word.text)
    return word.probability < sure and letters >= FEWEST_LETTERS and not word.text.isupper()


def _with_case_of(first_look: str, candidate: Candidate) -> Candidate:
    """Size tells б from Б and с from С, and only the first look shows it truly."""
    initial = first_look[:1]
    if not candidate.words or candidate.text[0] != initial.swapcase():
        return candidate
    word, *others = candidate.words
    return Candidate(candidate.score, [replace(word, text=initial + word.text[1:]), *others])


def _among_rivals(word: DecodedWord, ranking: Sequence[tuple[Candidate, float]]) -> DecodedWord:
    """The word with its share among what all candidates have in its place."""
    first, last = word.frames[0] - JITTER, word.frames[1] + JITTER
    shares = {word.text: 0.0}
    for candidate, share in ranking:
        there = [
            other.text for other in candidate.words if other.frames[0] <= last and other.frames[1] >= first
        ]
        rival = word.text if word.text in there else " ".join(there)
        shares[rival] = shares.get(rival, 0) + share
    return with_shares(replace(word, is_pooled=True), shares)
