"""Cuts a column into paragraphs. Lengths are in text heights."""

from itertools import pairwise

import numpy as np

from htr_tf.geometry.boxes import levelling, text_angle, text_height
from htr_tf.geometry.chains import Chain, core_at, span

INDENT, MAX_INDENT = 0.6, 6.0
SHORT = 1.5  # how far before the margin a paragraph's last line ends
GAP, WIDE_GAP = 1.55, 2.6  # of the usual step from line to line


def split_paragraphs(lines: list[Chain]) -> list[list[Chain]]:
    return [lines[start:end] for start, end in pairwise([0, *paragraph_starts(lines), len(lines)])]


def paragraph_starts(lines: list[Chain]) -> list[int]:
    """Which of a column's lines begin a paragraph, other than the first."""
    if len(lines) < 3:
        return []
    boxes = [box for line in lines for box in line]
    height, level = text_height(boxes), levelling(text_angle(boxes))
    lines = [[box.transformed(level) for box in line] for line in lines]
    lefts, rights = np.array([span(line) for line in lines]).T / height
    steps = np.array([_step(upper, lower) for upper, lower in pairwise(lines)]) / height
    pitch = max(float(np.median(steps)), 1.0)
    is_apart = steps > GAP * pitch
    if is_apart.sum() > max(len(lines) / 3, 1):  # a hand that spaces its lines freely
        is_apart = steps > WIDE_GAP * pitch
    return (np.flatnonzero(is_apart | _follow_an_end(lefts, rights)) + 1).tolist()


def _step(upper: Chain, lower: Chain) -> float:
    (first, last), (other_first, other_last) = span(upper), span(lower)
    x = (max(first, other_first) + min(last, other_last)) / 2
    return float(core_at(lower, x) - core_at(upper, x))


def _follow_an_end(lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
    """For each line but the first, whether its indent begins a paragraph. In verse and lists none does."""
    windows = [slice(max(row - 3, 0), row + 4) for row in range(len(lefts))]  # margins drift
    indents = lefts - [np.quantile(lefts[window], 0.3) for window in windows]
    shortfalls = [np.quantile(rights[window], 0.7) for window in windows] - rights
    is_indented, is_short = indents > INDENT, shortfalls > SHORT
    is_flush = indents < INDENT / 2
    if is_short.mean() > 0.45 or is_indented.mean() > 0.4:
        return np.zeros(len(lefts) - 1, bool)
    # After a full line, an indented line that is short ends a paragraph with a hanging indent.
    stands_out = is_flush[:-1] & np.append(is_flush[2:], False) & ~is_short[1:] & (indents[1:] > 1.5 * INDENT)
    is_text = (rights - lefts > 2) & (indents < MAX_INDENT)  # no speck, and no scrap of a broken line
    return is_indented[1:] & is_text[1:] & (indents[:-1] < MAX_INDENT) & (is_short[:-1] | stands_out)
