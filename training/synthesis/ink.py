"""Words as pictures of ink (paper 0, ink 255), and how a pen's motion becomes one."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from htr_tf.geometry.pixels import resize
from training.synthesis.style import Style

X_HEIGHT = 20  # pixels, in every Word
FINENESS = 2  # ink is laid on a grid this much finer
STEP = 0.7  # between two drops of ink, on that grid


@dataclass(frozen=True)
class Word:
    ink: np.ndarray  # uint8, cut close
    baseline: float  # its row in `ink`; outside the picture for a dash or a quotation mark
    text: str  # empty for a word that is struck out

    def scaled(self, factor: float) -> "Word":
        height, width = self.ink.shape
        return Word(resize(self.ink, width * factor, height * factor), self.baseline * factor, self.text)


def inked(motion: np.ndarray, text: str, style: Style, rng: np.random.Generator) -> Word:
    """Lays drops of ink along samples of (x, y, pressure), in x-heights with y up."""
    unit, nib = X_HEIGHT * FINENESS, style.nib * X_HEIGHT * FINENESS
    margin, top = nib + 4, motion[:, 1].max()
    x, y = (motion[:, 0] - motion[:, 0].min()) * unit + margin, (top - motion[:, 1]) * unit + margin
    dx, dy = np.diff(x), np.diff(y)
    lengths = np.hypot(dx, dy) + 1e-6
    pressure = motion[1:, 2] * (1 - style.shading * (0.5 - 0.5 * dy / lengths))
    pressure *= np.exp(2.5 * style.skipping * _smooth_noise(len(pressure), rng))
    pressure *= 1 + np.minimum(0.9 / lengths, 3.5)  # ink gathers where the pen is slow
    pressure[:-1] *= np.where(motion[2:, 2] > 0, 1, 0.6)  # and thins as it lifts
    travelled = np.concatenate([[0], lengths.cumsum()])
    drops = np.arange(0, travelled[-1], STEP)
    rows, columns = (int(extent.max() + margin) // FINENESS * FINENESS for extent in (y, x))
    cells = np.interp(drops, travelled, y).astype(int) * columns + np.interp(drops, travelled, x).astype(int)
    weights = pressure[travelled.searchsorted(drops, side="right") - 1]
    laid = np.bincount(cells, weights, rows * columns).astype(np.float32).reshape(rows, columns)
    spread = 0.34 * nib
    wet = cv2.GaussianBlur(laid, (int(2.2 * spread) * 2 + 1,) * 2, spread)
    ink = cv2.convertScaleAbs(wet, alpha=255 * style.flow * STEP * spread * np.sqrt(2 * np.pi))
    ink = cv2.resize(ink, (columns // FINENESS, rows // FINENESS), interpolation=cv2.INTER_AREA)
    return trimmed(ink, top * X_HEIGHT + margin / FINENESS, text)


def _smooth_noise(count: int, rng: np.random.Generator) -> np.ndarray:
    knots = rng.standard_normal(count // 5 + 2) * 0.6
    return np.interp(np.arange(count) / 5, np.arange(len(knots)), knots)


def trimmed(ink: np.ndarray, baseline: float, text: str) -> Word:
    x, y, width, height = cv2.boundingRect(cv2.threshold(ink, 25, 255, cv2.THRESH_BINARY)[1])
    if not width:
        return Word(ink, baseline, text)
    return Word(ink[y : y + height, x : x + width], baseline - y, text)


def paste(canvas: np.ndarray, ink: np.ndarray, x: float, y: float) -> None:
    """Adds ink with its top left corner at (x, y); what falls outside is lost."""
    x, y = round(x), round(y)
    left, top = max(x, 0), max(y, 0)
    right, bottom = min(x + ink.shape[1], canvas.shape[1]), min(y + ink.shape[0], canvas.shape[0])
    if right > left and bottom > top:
        target = canvas[top:bottom, left:right]
        np.maximum(target, ink[top - y : bottom - y, left - x : right - x], out=target)


def core_span(word: Word) -> tuple[int, int]:
    """The first and last column with ink between baseline and x-height, where the eye judges gaps."""
    band = word.ink[max(0, int(word.baseline) - X_HEIGHT) : max(0, int(word.baseline) + 1)]
    columns = np.flatnonzero(band.max(0, initial=0) > 60)
    return (int(columns[0]), int(columns[-1])) if len(columns) else (0, word.ink.shape[1] - 1)


def joined(words: Sequence[Word], gaps: Sequence[float], glue: str = " ") -> Word:
    """The words on one baseline, with so many pixels between their cores."""
    lefts, x = [], 0.0
    for word, gap in zip(words, [0, *gaps], strict=True):
        first, last = core_span(word)
        lefts.append(x + gap - first)
        x = lefts[-1] + last
    start, top = min(lefts), max(word.baseline for word in words)
    width = max(left + word.ink.shape[1] for left, word in zip(lefts, words, strict=True)) - start
    height = top + max(word.ink.shape[0] - word.baseline for word in words)
    canvas = np.zeros((round(height) + 1, round(width) + 1), np.uint8)
    for left, word in zip(lefts, words, strict=True):
        paste(canvas, word.ink, left - start, top - word.baseline)
    return Word(canvas, top, glue.join(word.text for word in words if word.text))


def sheared(word: Word, slant: float, stretch: float) -> Word:
    height, width = word.ink.shape
    matrix = np.array([[stretch, -slant, max(slant, 0) * height], [0, 1, 0]])
    ink = cv2.warpAffine(word.ink, matrix, (int(width * stretch + abs(slant) * height) + 1, height))
    return trimmed(ink, word.baseline, word.text)


def tilted(word: Word, slope: float, stretch: float) -> Word:
    """Rising by `slope` pixels a column. The baseline is that of its middle."""
    height, width = word.ink.shape
    climb = abs(slope) * width
    matrix = np.array([[stretch, 0, 0], [-slope, 1, climb * (slope > 0)]])
    ink = cv2.warpAffine(word.ink, matrix, (int(width * stretch) + 1, int(height + climb) + 1))
    return trimmed(ink, word.baseline + climb / 2, word.text)


def struck_out(word: Word, rng: np.random.Generator) -> Word:
    """The word crossed out with lines or a scribble, and so without text."""
    pad = 6
    ink = np.pad(word.ink, pad)
    width, middle = ink.shape[1], word.baseline + pad - X_HEIGHT / 2
    if rng.random() < 0.25:
        x = np.linspace(pad, width - pad, max(4, int(width / rng.uniform(3, 9))))
        y = middle + X_HEIGHT * rng.uniform(0.3, 0.8, len(x)) * (-1) ** np.arange(len(x))
        strokes = [np.column_stack([x + rng.normal(0, 2, len(x)), y])]
    else:
        x = np.linspace(rng.uniform(0, pad), width - rng.uniform(0, pad), 4)
        strokes = [
            np.column_stack([x, middle + np.linspace(start, end, 4) + rng.normal(0, 0.8, 4)])
            for start, end in rng.normal(0, 3.5, (rng.choice([1, 1, 1, 2, 2, 3]), 2))
        ]
    lines = np.zeros_like(ink)
    points = [(stroke * 8).astype(np.int32) for stroke in strokes]
    cv2.polylines(lines, points, False, int(ink.max()), int(rng.integers(1, 3)), cv2.LINE_AA, shift=3)
    return trimmed(np.maximum(ink, lines), word.baseline + pad, "")
