"""New words from runs of one real hand's letters. Our pen adds the marks of the Kazakh letters."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from training.synthesis.glyphs import TAILS, X, Y
from training.synthesis.ink import X_HEIGHT, Word, paste, sheared, trimmed
from training.synthesis.passages import Passages
from training.synthesis.real_letters import BASELINE, CORE, LONGEST_RUN, ROWS, CutWord, RealHand
from training.synthesis.strips import StripSource
from training.synthesis.style import random_style
from training.synthesis.texts import pick
from training.synthesis.words import Hand

LANGUAGES = ["kk"] * 3 + ["ru"] * 2  # Russian is stitched too, or a seam would mean Kazakh
# The real letters that each is made from. At _ our pen writes the whole letter.
BASES = {"қ": "к", "ң": "н", "ғ": "г", "ө": "о", "ү": "ии_", "ұ": "иу_", "і": "и_"}
BASES |= {"Қ": "К", "Ң": "Н", "Ғ": "Г", "Ө": "О"}
MARKED = dict(zip("кнгоКНГО", "қңғөҚҢҒӨ", strict=True))
WHOLE_WORDS = 0.25  # the share of writers who keep their own words, so that these are framed in every way
MARGIN = X_HEIGHT


class _FewFigures(Passages):
    figure_share = 0.08


class StitchedStrips(StripSource):
    passages = _FewFigures

    def __init__(self, materials: Path | None, seed: int, hands: Sequence[RealHand]) -> None:
        super().__init__(materials, seed)
        self._hands, weights = hands, np.sqrt([len(hand.words) for hand in hands])
        self._chances = weights / weights.sum()

    def _piece(self, room: int) -> tuple[np.ndarray, str]:
        return self._written(room, self.hand())

    def hand(self) -> Hand:
        rng = self._rng
        real = self._hands[rng.choice(len(self._hands), p=self._chances)]
        style = replace(random_style(rng), slant=0.0, nib=real.nib, width=rng.uniform(0.9, 1.3), flourish=0.0)
        stitcher = _Stitcher(real, self._words.writer(replace(style, flow=1.3, shading=0.2)).write, rng)
        if rng.random() < WHOLE_WORDS:
            return Hand(stitcher.write, stitcher.own_words(marked=rng.choice([0, 0.35])))
        return Hand(stitcher.write, self._words.texts.stream(pick(LANGUAGES, rng)))


class _Stitcher:
    def __init__(self, hand: RealHand, pen: Callable[[str], Word], rng: np.random.Generator) -> None:
        self._hand, self._pen, self._rng = hand, pen, rng
        self._slant = hand.slant + rng.normal(0, 0.14)
        self._bases = {letter: pick(bases, rng) for letter, bases in BASES.items()}
        self._tails = [pick(TAILS, rng)[0] for _ in range(2)]
        self._whole: CutWord | None = None

    def own_words(self, marked: float) -> Iterator[str]:
        rng = self._rng
        while True:
            self._whole = pick(self._hand.words, rng)
            yield "".join(MARKED.get(c, c) if rng.random() < marked else c for c in self._whole.text)

    def write(self, text: str) -> Word:
        rng, x = self._rng, MARGIN
        canvas = np.zeros((ROWS, 2 * MARGIN + 4 * X_HEIGHT * len(text)), np.uint8)
        spans = []
        for ink, cuts in self._runs(text):
            paste(canvas, ink, x, rng.normal(0, 0.5))
            spans += [(x + left, x + right) for left, right in pairwise(cuts)]
            x += ink.shape[1] - int(rng.integers(3))
        canvas = canvas[:, : x + MARGIN]
        marks = np.zeros((2 * ROWS, 2 * canvas.shape[1]), np.uint8)
        for letter, span in zip(text, spans, strict=True):
            if self._bases.get(letter, "_") in self._hand.runs:
                for stroke in self._strokes(letter, canvas, *span):
                    self._draw(marks, stroke)
        marks = cv2.GaussianBlur(
            cv2.resize(marks, canvas.shape[::-1], interpolation=cv2.INTER_AREA), (3, 3), 0.6
        )
        shade = np.percentile(canvas[canvas > 60], 75) / 255 if canvas.max() > 60 else 1
        ink = np.maximum(canvas, cv2.convertScaleAbs(marks, alpha=shade * rng.uniform(0.9, 1.3)))
        return sheared(trimmed(ink, BASELINE, text), self._slant, 1)

    def _runs(self, text: str) -> Iterator[tuple[np.ndarray, list[int]]]:
        """Ink that spells the text without its marks, each with the columns that part its letters."""
        rng, runs = self._rng, self._hand.runs
        plain, at = "".join(self._bases.get(letter, letter) for letter in text), 0
        while at < len(text):
            longest = int(rng.integers(2, LONGEST_RUN + 1))
            fitting = [n for n in range(1, longest + 1) if at + n <= len(text) and plain[at : at + n] in runs]
            count = max([n for n in fitting if "і" not in text[at : at + n]] or fitting[:1], default=0)
            if not at and self._whole and self._whole.text.startswith(plain[:-1]) and len(text) > 1:
                (word, start), count = (self._whole, 0), len(text) - (not self._whole.text.startswith(plain))
            elif count and text[at] != "_":
                word, start = self._chosen(
                    runs[plain[at : at + count]], not at, count, at + count == len(text)
                )
            else:
                yield self._by_pen(text[at])
                at += 1
                continue
            cuts = word.cuts[start : start + count + 1]
            if text[at] == "і":  # the second stem of и
                cuts[0] = (cuts[0] + cuts[1]) // 2 - 1
            yield word.ink[:, cuts[0] : cuts[-1]], [cut - cuts[0] for cut in cuts]
            at += count

    def _chosen(
        self, places: Sequence[tuple[CutWord, int]], is_first: bool, count: int, is_last: bool
    ) -> tuple[CutWord, int]:
        """A word's first and last letters lack a joining stroke, so they mostly keep their places."""
        tried = [pick(places, self._rng) for _ in range(4)]
        return max(
            tried, key=lambda at: ((not at[1]) == is_first) + ((at[1] + count == len(at[0].text)) == is_last)
        )

    def _by_pen(self, character: str) -> tuple[np.ndarray, list[int]]:
        word = self._pen(character)
        gap = 0 if character.islower() else int(self._rng.integers(2, 6))
        ink = np.zeros((ROWS, word.ink.shape[1] + 2 * gap + 1), np.uint8)
        paste(ink, word.ink, gap, BASELINE - word.baseline)
        return ink, [0, ink.shape[1]]

    def _strokes(self, letter: str, ink: np.ndarray, left: int, right: int) -> Iterator[np.ndarray]:
        """The marks of a letter that lies between two columns, as points in pixels."""
        rng, width = self._rng, right - left
        top = CORE.start - letter.isupper() * round(0.8 * X_HEIGHT)
        ys, xs = np.nonzero(ink[top : BASELINE + 3, left:right] > 70)
        if not len(xs):
            ys, xs = np.array([X_HEIGHT]), np.array([width // 2])
        points = np.column_stack([xs + left, ys + top]).astype(float)
        middle = np.array([np.median(points[:, X]), np.percentile(points[:, Y], [5, 95]).mean()])
        later = points[points[:, X] >= np.percentile(points[:, X], 55)]
        foot = later[np.argmax(later[:, Y] + 0.2 * np.minimum(later[:, X], left + 0.8 * width))]
        down = np.array([X_HEIGHT, -X_HEIGHT]) * rng.uniform(0.75, 1.2, 2)
        if letter in "қңҚҢ":
            yield foot + pick(self._tails, rng)[:, :2] * down
        elif letter in "ғөҒӨ":
            yield self._bar(
                middle, width * (rng.uniform(0.55, 0.95) if letter in "өӨ" else rng.uniform(0.8, 1.3))
            )
        elif letter == "і":
            yield rng.normal((middle[X], CORE.start - 9), 2) + rng.normal(0, 1.3, (2, 2))
        elif self._bases[letter] == "у":
            yield self._bar(
                np.array([foot[X] - 2, BASELINE + rng.uniform(4, 9)]), X_HEIGHT * rng.uniform(0.7, 1.2)
            )
        else:
            x, length = later[np.argmin(later[:, Y]), X], rng.uniform(0.6, 1.15) * X_HEIGHT
            yield np.array(
                [(x, middle[Y]), (x + rng.normal(0, 1), BASELINE), (x + rng.normal(0, 2), BASELINE + length)]
            )
            if letter == "ұ":
                yield self._bar(
                    np.array([x, BASELINE + length * rng.uniform(0.3, 0.55)]), X_HEIGHT * rng.uniform(0.5, 1)
                )

    def _bar(self, middle: np.ndarray, length: float) -> np.ndarray:
        across = np.linspace(-0.5, 0.5, 4)[:, None] * length * np.array([1, self._rng.normal(-0.1, 0.13)])
        return middle + across + self._rng.normal(0, 1, 2)

    def _draw(self, marks: np.ndarray, points: np.ndarray) -> None:
        """On a canvas twice as fine, with the corners rounded off."""
        points = points + self._rng.normal(0, 0.6, points.shape)
        for _ in range(2):
            quarters = np.stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]], axis=1) / 4
            points = np.vstack([points[:1], quarters.reshape(-1, 2), points[-1:]])
        thickness = max(round(2 * X_HEIGHT * self._hand.nib * self._rng.uniform(0.65, 1)), 2)
        cv2.polylines(marks, [(16 * points).astype(np.int32)], False, 255, thickness, cv2.LINE_AA, 3)
