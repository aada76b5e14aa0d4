"""Training strips for the recogniser: pieces of lines and tight crops in several hands, side by side."""

from pathlib import Path

import cv2
import numpy as np

from htr_tf.geometry.pixels import resize
from training.synthesis import wear
from training.synthesis.ink import X_HEIGHT, Word, joined, paste, struck_out, tilted
from training.synthesis.texts import ALPHABET
from training.synthesis.words import WordSource

HEIGHT, WIDTH = 48, 640
SMALLEST_PIECE = 70  # columns; less room than this is shared out by stretching the strip
LETTER_WIDTH = 1.35  # x-heights, on average
MOST_CHARACTERS = 64  # leaves CTC two frames for each, and some to spare


class StripSource:
    """The same materials and seed give the same strips. Not for several threads at once."""

    alphabet = ALPHABET

    def __init__(self, materials: Path | None, seed: int) -> None:
        self._words = WordSource(materials, seed)
        self._rng = self._words.rng

    def draw(self) -> tuple[np.ndarray, str]:
        """A uint8 picture of ink (paper 0, ink 255), HEIGHT by WIDTH and ready to train on, and its text."""
        while True:
            ink, text = self._pieces()
            if ink.shape[1] < 1.25 * WIDTH and 0 < len(text) <= MOST_CHARACTERS:
                return cv2.resize(ink, (WIDTH, HEIGHT)), text

    def _pieces(self) -> tuple[np.ndarray, str]:
        rng = self._rng
        pieces, texts = [np.zeros((HEIGHT, rng.integers(2, 12)), np.uint8)], []
        while (room := WIDTH - sum(piece.shape[1] for piece in pieces)) > SMALLEST_PIECE:
            if pieces[1:]:
                pieces.append(np.zeros((HEIGHT, rng.integers(20, 32)), np.uint8))
            ink, text = self._blank() if rng.random() < 0.012 else self._piece(room - 25)
            pieces.append(ink)
            texts += text.split()
        return np.hstack([*pieces, np.zeros((HEIGHT, rng.integers(2, 12)), np.uint8)]), " ".join(texts)

    def _piece(self, room: int) -> tuple[np.ndarray, str]:
        rng = self._rng
        tight = rng.random() < 0.42  # cut round its ink, rather than at a fixed distance from the baseline
        x_height = rng.triangular(11, 21, 42) if tight else rng.triangular(10, 14, 20)
        # Large writing is often narrow, and a crop of a few words is seldom level.
        stretch = float(np.exp(rng.normal(-0.07 if tight else 0, 0.13)))
        phrase = self._phrase(min(room, rng.uniform(150, 600)) * X_HEIGHT / x_height / stretch)
        rise = rng.normal(0, 0.45 * X_HEIGHT) if tight and rng.random() < 0.5 else 0
        phrase = tilted(phrase, float(np.clip(rise / phrase.ink.shape[1], -0.15, 0.15)), stretch)
        if tight:
            x_height = min(x_height, rng.uniform(0.88, 1.08) * X_HEIGHT * HEIGHT / phrase.ink.shape[0])
        phrase = phrase.scaled(x_height / X_HEIGHT)
        if tight and phrase.ink.shape[0] >= x_height:
            top = (HEIGHT - phrase.ink.shape[0]) * rng.uniform(0.2, 0.8)
        else:
            top = HEIGHT / 2 + x_height / 2 + rng.normal(1, 2) - phrase.baseline
        ruled = rng.random() < (0.1 if tight else 0.4)
        margin = int(rng.integers(4, 24)) if ruled else 4  # a bare stretch of rule is no dash
        ink = np.zeros((HEIGHT, phrase.ink.shape[1] + 2 * margin), np.uint8)
        paste(ink, phrase.ink, margin, top)
        if rng.random() < (0.2 if tight else 0.6):
            wear.with_neighbours(ink, phrase.ink, top, max(x_height * rng.uniform(2.3, 3.5), 30), rng)
        if ruled:
            ink = np.maximum(ink, wear.ruling(ink.shape, top + phrase.baseline, x_height, rng))
        if rng.random() < 0.1:
            wear.stray_marks(ink, rng)
        return wear.photographed(self._wavy(ink), x_height, rng), phrase.text

    def _phrase(self, width: float) -> Word:
        """Words in one hand that take about so many pixels; the last may be cut short."""
        rng, hand = self._rng, self._words.hand()
        gap = X_HEIGHT * (rng.uniform(0.95, 1.9) if rng.random() < 0.87 else rng.uniform(1.9, 3.2))
        words: list[Word] = []
        gaps: list[float] = []
        while (letters := int(width / (LETTER_WIDTH * X_HEIGHT))) >= 3 or not words:
            word = hand.write(next(hand.texts)[: max(letters + 1, 2)])
            if len(word.text) > 1 and rng.random() < 0.02:
                word = struck_out(word, rng)
            words.append(Word(word.ink, word.baseline + rng.normal(0, 1.3), word.text))
            after_stop = word.text.endswith((",", "."))
            if len(word.text) > 2:  # a sprawling hand leaves wider spaces
                gap = max(gap, 0.85 * word.ink.shape[1] / len(word.text))
            gaps.append(gap * rng.uniform(0.35 if after_stop else 0.8, 1.3))
            width -= word.ink.shape[1] + gaps[-1]
        return joined(words, gaps[:-1])

    def _wavy(self, ink: np.ndarray) -> np.ndarray:
        """The piece with a baseline that is not quite straight."""
        rng = self._rng
        height, width = ink.shape
        rise = resize(rng.normal(0, rng.uniform(0, 3), (1, width // 110 + 2)).astype(np.float32), width, 1)
        columns, rows = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
        columns += rng.uniform(0, 0.7) * wear.noise_field(ink.shape, 11, rng)
        rows += rise + rng.uniform(0, 0.7) * wear.noise_field(ink.shape, 11, rng)
        return cv2.remap(ink, columns, rows, cv2.INTER_LINEAR)

    def _blank(self) -> tuple[np.ndarray, str]:
        """What a detector may mistake for a word."""
        rng = self._rng
        ink = wear.ruling((HEIGHT, int(rng.integers(60, 100))), rng.uniform(10, 40), rng.uniform(12, 25), rng)
        wear.stray_marks(ink, rng)
        return wear.photographed(ink, X_HEIGHT, rng), ""
