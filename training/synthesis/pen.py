"""A writer who chooses letter forms, joins them into one path and moves the pen along it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from training.synthesis.glyphs import CORNER, DOWN, Glyph, X, Y
from training.synthesis.ink import Word, inked
from training.synthesis.quirks import with_quirk
from training.synthesis.repertoire import Repertoire
from training.synthesis.style import Style

SAMPLES = 5  # of the pen's motion, between two points of a path
_T = np.arange(1, SAMPLES + 1)[:, None] / SAMPLES
HERMITE = np.hstack([2 * _T**3 - 3 * _T**2 + 1, 3 * _T**2 - 2 * _T**3, _T * (_T - 1) ** 2, _T**3 - _T**2])
RHYTHMS = np.array([2.3, 3.7, 5.9])  # radians an x-height
HOOKED = "лмя"
SET_APART = '.,:;!?-—()«»"'


class Writer:
    def __init__(self, repertoire: Repertoire, style: Style, rng: np.random.Generator) -> None:
        self.style, self._repertoire, self._rng = style, repertoire, rng
        self._habits: dict[str, Glyph] = {}

    def write(self, text: str, glyphs: Sequence[Glyph] = ()) -> Word:
        """One word, without spaces, in the given letter forms or else in the writer's own."""
        body, marks = self._lay_out(text, glyphs or [self._glyph(character) for character in text])
        motion = self._hurried(self._follow(body))
        if len(marks):
            motion = np.vstack([motion, self._follow(marks)])
        return inked(self._distorted(motion), text, self.style, self._rng)

    def _glyph(self, character: str) -> Glyph:
        if character not in self._habits or self._rng.random() < 0.3 * self.style.mess:
            # Many who write cursive begin a word with a block capital.
            bias = self.style.block_bias ** (0.25 if character.isupper() and self.style.block_bias < 1 else 1)
            glyph = self._repertoire.choose(character, bias, self._rng)
            if self.style.joining == 1 and not (glyph.joins_left and glyph.joins_right):
                glyph = self._repertoire.choose(character, bias, self._rng)  # such a writer avoids lifts
            is_own = self.style.quirks and character.isalpha() and self._rng.random() < self.style.quirks
            self._habits[character] = with_quirk(glyph, self._rng) if is_own else glyph
        return self._habits[character]

    def _lay_out(self, text: str, glyphs: Sequence[Glyph]) -> tuple[np.ndarray, np.ndarray]:
        """The word's path, and the path of the dots and bars that are added to it."""
        style, rng = self.style, self._rng
        paths: list[np.ndarray] = []
        marks = []
        x = y = 0.0
        open_end = False
        dwindling = rng.uniform(-0.025, 0.01) * style.mess
        noise = (rng.standard_normal((len(text), 9)) * style.mess).tolist()
        for index, (character, glyph) in enumerate(zip(text, glyphs, strict=True)):
            tall, wide, lean, rise, top_tilt, foot_tilt, loose, mark_x, mark_y = noise[index]
            height = math.exp(0.11 * tall) * max(1 + dwindling * index, 0.75)
            width = style.width * math.sqrt(height) * math.exp(0.15 * wide)
            joined = open_end and glyph.joins_left and rng.random() < style.joining
            if index:
                x += self._gap(text[index - 1 : index + 1], glyph, joined) + 0.07 * max(loose, -1)
            y = 0.6 * y + 0.045 * rise
            matrix = np.array([[width, 0], [0.09 * lean, height]])
            shift = (x - glyph.span[0] * width, y)
            path = glyph.path.copy()
            # The stems of one letter seldom rise or fall equally far.
            across = np.sin(2.2 * (path[:, X] - sum(glyph.span) / 2))
            upper = np.minimum(np.maximum(path[:, Y], 0), 1)
            path[:, Y] += across * (0.11 * (top_tilt - 0.4) * upper + 0.075 * (foot_tilt + 0.3) * (1 - upper))
            path[:, :2] = path[:, :2] @ matrix + shift
            if character in HOOKED and path[1, Y] < path[0, Y] < 0.75 and not glyph.block:
                peak = style.hook * (1 + 0.2 * loose) * (1 if joined else 0.6)
                path[0, Y], path[0, CORNER] = y + min(peak, 1) * height, peak > 0.4
            if joined:
                self._sag(paths[-1], path[0])
                path = self._entered(path, retrace=rng.random() < 0.6)
            elif glyph.joins_left and rng.random() < style.flourish * (0.2 if index else 0.6):
                start = (x - rng.uniform(0.15, 0.45), rng.uniform(0.1, 0.6), 0, 0)
                path = np.vstack([start, self._entered(path, retrace=True)])
            if open_end and not joined:
                self._finish(paths[-1], rng.uniform(0.1, 1.1))
            paths.append(path)
            if glyph.marks.size:
                mark = glyph.marks.copy()
                stray = 0.14 if mark[0, Y] > 1.2 else 0.04  # dots wander, bars must hit their letter
                mark[:, :2] = mark[:, :2] @ matrix + shift + (stray * (mark_x + 0.4), 0.7 * stray * mark_y)
                marks.append(mark)
            x, open_end = shift[0] + glyph.span[1] * width, glyph.joins_right
        if open_end:
            self._finish(paths[-1], rng.uniform(1.5, 3.5) if rng.random() < style.flourish else rng.random())
        return np.vstack(paths), np.vstack(marks) if marks else np.zeros((0, 4))

    def _gap(self, pair: str, glyph: Glyph, joined: bool) -> float:
        style, rng = self.style, self._rng
        if joined:  # the climb to the top of a stem takes room
            return style.gap + 0.14 * (glyph.path[0, Y] > 0.8 and glyph.path[0, X] < 0.2)
        if pair[1] in SET_APART or pair[0] in SET_APART:
            return 0.15 + style.mess * rng.exponential(0.4) + (rng.uniform(0.1, 0.7) if "-" in pair else 0)
        pause = rng.uniform(0.1, 0.45) * style.mess if rng.random() < 0.14 else 0
        return max(style.gap, -0.05) + pause + (0.2 if glyph.block or pair.isdigit() else 0.1)

    def _entered(self, path: np.ndarray, retrace: bool) -> np.ndarray:
        """The path reached without lifting the pen. An oval starts at its far side, so the pen
        goes there over its top, or cuts across with little ink."""
        path[0, DOWN] = 1
        if len(path) < 3 or path[1, X] > path[0, X] - 0.15 or path[0, Y] < 0.6:
            return path
        path[0, CORNER] = 1
        if not retrace:
            path[0, DOWN] = self._rng.uniform(0.2, 1)
            return path
        over = path[[2, 1]] if path[2, Y] > 0.5 else path[[1]]
        over[:, CORNER] = 0
        return np.vstack([over, path])

    def _sag(self, path: np.ndarray, goal: np.ndarray) -> None:
        """Keeps a low exit stroke near the baseline until it is almost under the peak that it leads to."""
        if path[-2, Y] < path[-1, Y] < 0.45 and goal[CORNER]:
            path[-1, X] += self.style.sag * (min(goal[X], path[-1, X] + 0.45) - 0.12 - path[-1, X])
            path[-1, Y] += 0.1 * self.style.sag

    @staticmethod
    def _finish(path: np.ndarray, length: float) -> None:
        """Shortens or prolongs an exit stroke that leads to no letter."""
        stroke = path[-1, :2] - path[-2, :2]
        if 0 < stroke[Y] < 0.6:
            path[-1, :2] = path[-2, :2] + stroke * (length, min(length, 1.8))

    def _follow(self, path: np.ndarray) -> np.ndarray:
        """Samples (x, y, pressure) of a smooth motion through the points, at rest in every corner."""
        style = self.style
        points = path[:, :2] + self._rng.standard_normal((len(path), 2)) * 0.034 * style.mess
        down = path[1:, DOWN]
        steps = np.diff(points, axis=0)
        lengths = np.hypot(steps[:, X], steps[:, Y])[:, None] + 1e-6
        drawn = steps / np.sqrt(lengths) * (down > 0)[:, None]
        heading = np.zeros_like(points)
        heading[1:] += drawn
        heading[:-1] += drawn
        heading *= ((1 - path[:, CORNER]) / (np.hypot(heading[:, X], heading[:, Y]) + 1e-6))[:, None]
        reach = np.minimum(lengths, 0.9) * style.roundness
        samples = HERMITE @ np.stack([points[:-1], points[1:], heading[:-1] * reach, heading[1:] * reach], 1)
        pressure = np.where(down > 0, down, style.drag * 0.6 * (lengths[:, 0] < 0.9) * (steps[:, X] < 0.3))
        motion = np.column_stack([samples.reshape(-1, 2), pressure.repeat(SAMPLES)])
        return np.vstack([(*points[0], 0), motion])

    def _hurried(self, motion: np.ndarray) -> np.ndarray:
        """A quick hand rounds off its movements, and its two directions fall out of step."""
        style = self.style
        if len(motion) > 4 * SAMPLES:
            smooth = cv2.GaussianBlur(motion[:, :2], (1, 11), 0, sigmaY=style.haste)
            time = np.arange(len(motion))
            lag = style.lag + 0.3 * style.mess * np.sin(time * 0.09 + self._rng.uniform(0, 7))
            rising = np.tanh(10 * cv2.GaussianBlur(np.gradient(smooth[:, Y]), (1, 9), 0, sigmaY=1.3).ravel())
            curl = style.curl + 0.035 * style.mess * np.sin(time * 0.21 + self._rng.uniform(0, 7))
            bow = curl * rising * np.clip(1 + 3 * smooth[:, Y], 0, 1)  # tails loop the other way
            motion[:, X], motion[:, Y] = np.interp(time - lag, time, smooth[:, X]) + bow, smooth[:, Y]
        return motion

    def _distorted(self, motion: np.ndarray) -> np.ndarray:
        style, rng = self.style, self._rng
        waves = np.sin(motion[:, :2] @ rng.uniform((0.5, -3), (4.5, 3), (6, 2)).T + rng.uniform(0, 7, 6))
        x, y = motion[:, X], motion[:, Y]
        if style.unevenness:  # or the spacing of the stems would give away which of them make one letter
            rhythm = np.sin(x[:, None] * RHYTHMS + rng.uniform(0, 7, 3)) / RHYTHMS
            x += style.unevenness * rhythm.sum(axis=1)
        y += style.waist * np.sin(np.pi * y.clip(0, 1))
        x += style.tail_bend * np.minimum(y, 0) ** 2 + style.head_bend * np.maximum(y - 1, 0) ** 2
        x += 0.048 * style.mess * (waves[:, 0] + waves[:, 1] + waves[:, 2])
        y += 0.04 * style.mess * (waves[:, 3] + waves[:, 4] * y + waves[:, 5] * (1 - y))
        y += np.maximum(y - 1.05, 0) * (style.ascent - 1) + np.minimum(y + 0.05, 0) * (style.descent - 1)
        x += (style.slant + 0.05 * style.mess * rng.standard_normal()) * y
        y += 0.018 * style.mess * rng.standard_normal() * (x - x.mean()) * min(1, 8 / (np.ptp(x) + 1))
        return motion
