"""Lays words out in lines on a flat sheet."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from training.synthesis.ink import X_HEIGHT, Word, paste
from training.synthesis.pages.hands import Hands, Passage
from training.synthesis.pages.sheet import TrueBox, turning


@dataclass
class Writing:
    """Ink on a flat sheet: paper 0, ink 255."""

    ink: np.ndarray
    x_height: float
    spacing: float  # from one baseline to the next
    first_baseline: float
    is_letterpress: bool = False
    boxes: list[TrueBox] = field(default_factory=list)


@dataclass(frozen=True)
class _Manner:
    gap: float  # the usual one between words, in x-heights
    unsteadiness: float  # 0 is print


def written_sheet(hands: Hands, height: int, width: int) -> Writing:
    rng = hands.rng
    x_height = float(np.clip(rng.lognormal(np.log(13), 0.34), 6.5, 32))
    passage = hands.passage()
    tallest = np.percentile([len(word.ink) for word in passage.words], 80) / X_HEIGHT
    pitch = max(2.1, tallest * rng.uniform(0.75, 1.4)) * (rng.uniform(1.3, 2.2) if rng.random() < 0.15 else 1)
    manner = _Manner(float(np.clip(rng.lognormal(0.15, 0.4), 0.5, 3)), rng.choice([0, 0.4, 0.7, 1, 1, 1.6]))
    if passage.is_letterpress:
        x_height = float(np.clip(rng.lognormal(np.log(17), 0.27), 9, 32))
        pitch, manner = max(1.7, tallest * rng.uniform(0.95, 1.4)), _Manner(rng.uniform(0.45, 1.1), 0.15)
    blank = np.zeros((height, width), np.uint8)
    writing = Writing(blank, x_height, pitch * x_height, rng.uniform(2, 4) * x_height, passage.is_letterpress)
    if rng.random() < 0.02:
        return writing
    top, bottom = rng.uniform((-0.5, 0.5), (0.5, 1.5)) * height if rng.random() < 0.25 else (0, height)
    for left, right in _columns(writing, rng):
        for baseline in np.arange(writing.first_baseline, height - x_height, writing.spacing):
            if top <= baseline <= bottom and rng.random() < 0.96:
                passage = hands.passage() if rng.random() < 0.12 and not writing.is_letterpress else passage
                end = right if rng.random() < 0.88 else rng.uniform(left, right)
                _write_line(writing, passage, manner, (left, end, baseline), rng)
    return writing


def _columns(writing: Writing, rng: np.random.Generator) -> list[tuple[float, float]]:
    """Each one's left and right. Print may have two, with a rule between them."""
    width = writing.ink.shape[1]
    if writing.is_letterpress and rng.random() < 0.35:
        middle, gutter = rng.uniform(0.35, 0.65) * width, rng.uniform(0.3, 1.5) * writing.x_height
        writing.ink[:, round(middle) : round(middle) + rng.integers(3)] = 255
        return [(0, middle - gutter), (middle + gutter, width)]
    left = rng.uniform(0.1, 0.45) * width if rng.random() < 0.15 else 0
    return [(left, rng.uniform(0.65, 0.95) * width if rng.random() < 0.15 else width)]


def _write_line(
    writing: Writing,
    passage: Passage,
    manner: _Manner,
    place: tuple[float, float, float],
    rng: np.random.Generator,
) -> None:
    left, right, baseline = place
    size = writing.x_height * (rng.uniform(0.92, 1.08) if rng.random() < 0.92 else rng.uniform(0.55, 1.6))
    slope, middle = rng.normal(0, 0.014) * manner.unsteadiness, writing.ink.shape[1] / 2
    x = left + (0 if writing.is_letterpress else rng.uniform(1, 4) * size)
    for index in rng.integers(len(passage.words), size=40):
        lift, tilt, growth, looseness = rng.standard_normal(4) * manner.unsteadiness
        scale = size / X_HEIGHT * np.exp(0.05 * growth)
        first, last = (column * scale for column in passage.spans[index])
        word = passage.words[index].scaled(scale)
        if x - first + word.ink.shape[1] > right:
            if right - x < 5 * size:
                return
            continue
        y = baseline + slope * (x - middle) + 0.09 * size * lift
        corner = turning(slope + 0.012 * tilt, x - first, y - word.baseline)
        put_word(writing, word, corner, X_HEIGHT * scale, (first, last))
        gap = max(manner.gap * np.exp(0.28 * looseness), 0.45, 1.25 * passage.letter_gap + 0.2)
        x += last - first + size * gap
        if rng.random() < 0.04:
            skipped = size * rng.uniform(2, 12)
            if rng.random() < 0.4:  # leader dots, which are no word
                for dot in np.arange(x, min(x + skipped - size / 2, right), size * rng.uniform(0.45, 1)):
                    cv2.circle(writing.ink, (round(dot), round(y)), 1 + (size > 18), 255, -1, cv2.LINE_AA)
            x += skipped


def _box(word: Word, x_height: float, first: float, last: float) -> TrueBox:
    height, width = word.ink.shape
    core = min(max(word.baseline - x_height / 2, min(2, height / 2)), height - min(2, height / 2))
    start, end = np.array([0, core]), np.array([width, core])
    body = (first / width, min((last + 1) / width, 1))
    return TrueBox(start, end, core, height - core, min(x_height, height), body=body)


def put_word(
    writing: Writing, word: Word, corner: np.ndarray, x_height: float, span: tuple[float, float]
) -> None:
    """`corner` maps the word's picture onto the sheet; `span` is its columns with ink at x-height."""
    height, width = word.ink.shape
    pad = 2 + int(abs(corner[1, 0]) * width)
    origin = corner[:2, 2].round() - pad
    local = corner[:2] - np.column_stack([np.zeros((2, 2)), origin])
    paste(writing.ink, cv2.warpAffine(word.ink, local, (width + 2 * pad, height + 2 * pad)), *origin)
    writing.boxes.append(_box(word, x_height, *span).mapped(corner))
