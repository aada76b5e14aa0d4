"""Words composed from images of single letters, for scripts that have no real words at hand."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from PIL import Image

HEIGHT = 48  # pixels, of a letter of median height
SIZES = (0.85, 1.15)
DRIFT = 0.08  # of HEIGHT: how far a letter may sit above or below the line
GAPS = (0.04, 0.25)  # of HEIGHT
TOUCHING = 1 / 3
MARGIN = 8
INKED = 110  # of 255
NEAR = 5  # pixels: a mark at the edge of a form's cell counts only this near to the letter


class Composer:
    """Sets letters side by side. Only integer image operations are used, so a seed fixes every pixel."""

    def __init__(self, letters: Iterable[tuple[np.ndarray, str]]) -> None:
        """Takes (uint8 grey image, label) pairs of dark ink on light paper."""
        self._inks: dict[str, list[np.ndarray]] = defaultdict(list)
        for image, label in letters:
            if (ink := cut_out(image)).size:
                self._inks[label].append(ink)
        heights = {label: np.median([len(ink) for ink in inks]) for label, inks in self._inks.items()}
        usual = np.median(list(heights.values()))
        self._heights = {label: HEIGHT * np.clip(own / usual, 0.7, 1.4) for label, own in heights.items()}
        self.alphabet = sorted(self._inks)

    def compose(self, letters: Sequence[str], rng: random.Random) -> np.ndarray:
        """A uint8 grey picture of the letters, uneven in size, spacing and baseline."""
        inks = [self._pick(letter, rng) for letter in letters]
        canvas = np.zeros((3 * HEIGHT, sum(ink.shape[1] + HEIGHT for ink in inks) + HEIGHT), np.uint8)
        left = right = 0
        for ink in inks:
            top = round((len(canvas) - len(ink)) / 2 + HEIGHT * rng.uniform(-DRIFT, DRIFT))
            band = canvas[top : top + len(ink)]
            if right and rng.random() < TOUCHING:
                left = max(touching_column(band, ink), left + 1)
            else:
                left = right + round(HEIGHT * rng.uniform(*GAPS))
            place = band[:, left : left + ink.shape[1]]
            np.maximum(place, ink, out=place)
            right = max(right, left + ink.shape[1])
        return 255 - np.pad(_boxed(canvas, canvas > 0), MARGIN)

    def _pick(self, letter: str, rng: random.Random) -> np.ndarray:
        ink = rng.choice(self._inks[letter])
        height = round(self._heights[letter] * rng.uniform(*SIZES))
        width = max(1, round(ink.shape[1] * height / len(ink)))
        return np.asarray(Image.fromarray(ink).resize((width, height), Image.Resampling.BILINEAR))


def touching_column(band: np.ndarray, ink: np.ndarray) -> int:
    """Where the letter, sliding in from the right, first shares a pixel with the ink already there."""
    there, new = band > INKED, ink > INKED
    ends = there.shape[1] - 1 - there[:, ::-1].argmax(axis=1)
    return int((ends - new.argmax(axis=1))[there.any(axis=1) & new.any(axis=1)].max(initial=0))


def cut_out(image: np.ndarray) -> np.ndarray:
    """The letter as ink, paper 0, without its cell's shading, border or the neighbours' stray ends."""
    paper = np.minimum(cv2.morphologyEx(image, cv2.MORPH_CLOSE, np.ones((21, 21))), int(np.median(image)))
    depth = cv2.subtract(paper, image).astype(int)
    ink = np.clip(depth * 340 // max(depth.max(), 1) - 51, 0, 255).astype(np.uint8)
    boxed = _boxed(ink, ink > INKED)
    if min(np.divide(boxed.shape, ink.shape)) > 0.8:  # cut close already, so a dot may lie at the edge
        return boxed
    count, marks = cv2.connectedComponents(cv2.dilate((ink > INKED).astype(np.uint8), np.ones((NEAR, NEAR))))
    weights = np.bincount(marks[ink > INKED], minlength=count)
    is_letter = weights > 0
    at_edge = np.concatenate([marks[0], marks[-1], marks[:, 0], marks[:, -1]])
    is_letter[at_edge] &= weights[at_edge] > weights.max() // 5
    ink[~is_letter[marks]] = 0
    return _boxed(ink, ink > INKED)


def _boxed(ink: np.ndarray, marked: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(marked.astype(np.uint8))
    return ink[top : top + height, left : left + width]
