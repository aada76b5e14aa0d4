"""Training strips for the recogniser: pieces of lines and tight crops in several hands, side by side."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from htr_tf.geometry.pixels import resize, to_ink
from training.synthesis import wear
from training.synthesis.fonts import plain_typefaces
from training.synthesis.forms import in_boxes, ringed
from training.synthesis.ink import X_HEIGHT, Word, joined, paste, struck_out, tilted
from training.synthesis.letterpress.wear import printed
from training.synthesis.passages import FULL_ALPHABET, Passages
from training.synthesis.texts import pick
from training.synthesis.typeset import Compositor
from training.synthesis.words import FONT_LANGUAGES, Hand, WordSource, in_capitals

HEIGHT, WIDTH = 48, 640
SMALLEST_PIECE = 70  # columns; less room than this is shared out by stretching the strip
LETTER_WIDTH = 1.35  # x-heights, on average
MOST_CHARACTERS = 64  # leaves CTC two frames for each, and some to spare
HANDS = {"pen": 75.0, "capitals": 7.0, "script font": 15.0, "stitched": 3.0}
PRINT_SHARE = 0.46  # of the pieces
LONE_SHARE = 0.03  # of the pieces are one short entry, as in a table
CONDENSED_SHARE, FAXED_SHARE = 0.08, 0.07  # of the print


class StripSource:
    """The same materials and seed give the same strips. Not for several threads at once."""

    alphabet, passages = FULL_ALPHABET, Passages

    def __init__(self, materials: Path | None, seed: int) -> None:
        self._words = WordSource(materials, seed, HANDS, self.passages)
        self._rng = self._words.rng
        faces = self._words.materials.typefaces["print"] or plain_typefaces()
        self._compositor = Compositor(faces, self._rng)

    def restart(self, state: Mapping[str, Any]) -> None:
        self._rng.bit_generator.state = state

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
        if self._rng.random() < PRINT_SHARE:
            return self._printed(room)
        return self._written(room, self._words.hand())

    def _printed(self, room: int) -> tuple[np.ndarray, str]:
        rng, setting = self._rng, self._compositor.setting()
        words = self._words.texts.stream(pick(FONT_LANGUAGES, rng))
        has_capitals = rng.random() < (0.33 if setting.face.is_monospaced else 0.18)
        words = map(in_capitals, words) if has_capitals else words
        x_height, stretch = rng.triangular(10.5, 16.5, 23), float(np.exp(rng.normal(0, 0.09)))
        stretch *= rng.uniform(0.62, 0.85) if rng.random() < CONDENSED_SHARE else 1
        width = (
            min(room, rng.uniform(200, 800) if rng.random() < 0.88 else 40) * X_HEIGHT / x_height / stretch
        )
        if rng.random() < 0.03:
            line = self._boxed(next(words), setting.face.write, width)
        elif rng.random() < LONE_SHARE:
            line = self._compositor.line(iter([self._lone_entry()]), 0, setting)
        else:
            line = self._compositor.line(words, width, setting)
        line = tilted(line, rng.normal(0, 0.004), stretch)
        x_height = min(x_height * self._as_cut(line.text), X_HEIGHT * (HEIGHT + 4) / len(line.ink))
        rows, margin = round(HEIGHT * X_HEIGHT / x_height), int(rng.integers(4, 20))
        top = rows / 2 + X_HEIGHT * rng.normal(0.62, 0.14) - line.baseline
        top = min(max(top, -1), max(rows - len(line.ink) + 3, -1))
        ink = np.zeros((rows, line.ink.shape[1] + 2 * margin), np.uint8)
        paste(ink, line.ink, margin, top)
        if rng.random() < 0.5:
            wear.with_neighbours(ink, line.ink, top, X_HEIGHT * rng.uniform(2.3, 3.2), rng)
        if rng.random() < 0.15:
            wear.form_rules(ink, top + line.baseline, X_HEIGHT, rng)
        if rng.random() < FAXED_SHARE:
            ink = wear.faxed(ink, X_HEIGHT, rng)
        elif rng.random() < 0.35 + 0.4 * setting.unevenness:
            grey = printed(ink, X_HEIGHT, rng)
            return to_ink(resize(grey, grey.shape[1] * HEIGHT / rows, HEIGHT)), line.text
        ink = resize(ink, ink.shape[1] * HEIGHT / rows, HEIGHT)
        return wear.photographed(ink, x_height, rng) if rng.random() < 0.7 else to_ink(255 - ink), line.text

    def _as_cut(self, text: str) -> float:
        """A page's line of capitals or digits is cut as if they were small letters."""
        return 1.0 if any(map(str.islower, text)) else self._rng.uniform(0.62, 1)

    def _lone_entry(self) -> str:
        """A grade, a register's mark for absence, or the letter of an answer."""
        return pick(
            [*"2345234506нннб+-", pick("АБВГабвг", self._rng), str(self._rng.integers(100))], self._rng
        )

    def _boxed(self, word: str, write: Callable[[str], Word], width: float) -> Word:
        text = "".join(filter(str.isalnum, in_capitals(word)))
        if not text or self._rng.random() < 0.6:
            text = str(self._rng.integers(10**12))
        return in_boxes(text[: max(int(width / (2.4 * X_HEIGHT)) - 1, 2)], write, self._rng)

    def _written(self, room: int, hand: Hand) -> tuple[np.ndarray, str]:
        rng = self._rng
        tight = rng.random() < 0.42  # cut round its ink, rather than at a fixed distance from the baseline
        x_height = rng.triangular(11, 21, 42) if tight else rng.triangular(10, 14, 20)
        # Large writing is often narrow, and a crop of a few words is seldom level.
        stretch = float(np.exp(rng.normal(-0.07 if tight else 0, 0.13)))
        phrase = self._phrase(hand, min(room, rng.uniform(150, 600)) * X_HEIGHT / x_height / stretch)
        rise = rng.normal(0, 0.45 * X_HEIGHT) if tight and rng.random() < 0.5 else 0
        phrase = tilted(phrase, float(np.clip(rise / phrase.ink.shape[1], -0.15, 0.15)), stretch)
        if tight:
            x_height = min(x_height, rng.uniform(0.88, 1.08) * X_HEIGHT * HEIGHT / phrase.ink.shape[0])
        else:
            x_height *= self._as_cut(phrase.text)
        phrase = phrase.scaled(x_height / X_HEIGHT)
        if tight and phrase.ink.shape[0] >= x_height:
            top = (HEIGHT - phrase.ink.shape[0]) * rng.uniform(0.2, 0.8)
        else:
            top = HEIGHT / 2 + x_height / 2 + rng.normal(1, 2) - phrase.baseline
        ruled = rng.random() < (0.1 if tight else 0.4)
        margin = int(rng.integers(4, 40)) if ruled else 4  # a bare stretch of rule is no dash
        ink = np.zeros((HEIGHT, phrase.ink.shape[1] + 2 * margin), np.uint8)
        paste(ink, phrase.ink, margin, top)
        if rng.random() < (0.2 if tight else 0.6):
            wear.with_neighbours(ink, phrase.ink, top, max(x_height * rng.uniform(2.3, 3.5), 30), rng)
        if ruled:
            ink = np.maximum(ink, wear.ruling(ink.shape, top + phrase.baseline, x_height, rng))
        elif rng.random() < 0.08:
            wear.form_rules(ink, top + phrase.baseline, x_height, rng)
        if rng.random() < 0.1:
            wear.stray_marks(ink, rng)
        return wear.photographed(self._wavy(ink), x_height, rng), phrase.text

    def _phrase(self, hand: Hand, width: float) -> Word:
        """Words in one hand that take about so many pixels; the last may be cut short."""
        rng = self._rng
        if (chance := rng.random()) < 0.012:
            return self._boxed(next(hand.texts), hand.write, width)
        if chance < 0.012 + LONE_SHARE:
            return hand.write(self._lone_entry())
        gap = X_HEIGHT * (rng.uniform(0.75, 1.9) if rng.random() < 0.87 else rng.uniform(1.9, 3.2))
        words: list[Word] = []
        gaps: list[float] = []
        while (letters := int(width / (LETTER_WIDTH * X_HEIGHT))) >= 3 or not words:
            text = next(hand.texts)
            if len(text) > letters + 1:
                text = text[: max(letters, 2)] + "-" * (text.isalpha() and rng.random() < 0.3)
            word = hand.write(text)
            if not words and rng.random() < 0.025:
                word = ringed(hand.write(str(rng.integers(1, 13))), rng)
            elif len(word.text) > 1 and rng.random() < 0.02:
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
