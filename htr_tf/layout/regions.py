"""Sorts word boxes into regions of lines, in reading order."""

from itertools import pairwise

import numpy as np

from htr_tf.detection.boxes import WordBox, levelling, text_angle, text_height
from htr_tf.layout.blocks import MAIN, MARGIN, Block
from htr_tf.layout.lines import Chain, chain_words, core_at, span

# In text heights.
MIN_GUTTER = 1.0
MIN_COLUMN = 7.0  # anything narrower is a list's numbers or a table's cells, and stays in its rows
EDGE = 0.6
MIN_COLUMN_LINES = 3


class BasicSegmenter:
    fingerprint = "basic"

    def segment(self, boxes: list[WordBox], page: np.ndarray) -> list[Block]:
        return arrange(boxes, page.shape[1])


def arrange(boxes: list[WordBox], page_width: int) -> list[Block]:
    """Columns from left to right, then any slice of a facing page."""
    if not boxes:
        return []
    level = levelling(text_angle(boxes))
    originals = {box.transformed(level): box for box in boxes}
    reach = EDGE * text_height(boxes)
    cut_off = {
        moved for moved, box in originals.items() if box.start[0] < reach or box.end[0] > page_width - reach
    }
    blocks = sorted(_columns(list(originals), cut_off), key=lambda block: block.type != MAIN)
    return [
        Block(block.type, [[originals[box] for box in line] for line in order_lines(block.lines)])
        for block in blocks
    ]


def order_lines(lines: list[Chain]) -> list[Chain]:
    """Top to bottom. Lines are compared where they overlap, as a sloping one may end above its elder."""
    spans = [span(line) for line in lines]
    levels = [float(np.mean([box.centre[1] for box in line])) for line in lines]
    below: list[list[int]] = [[] for _ in lines]
    waiting = [0] * len(lines)
    for first in range(len(lines)):
        for second in range(first):
            left, right = max(spans[first][0], spans[second][0]), min(spans[first][1], spans[second][1])
            if left < right:
                x = (left + right) / 2
                is_above = core_at(lines[first], x) < core_at(lines[second], x)
                upper, lower = (first, second) if is_above else (second, first)
                below[upper].append(lower)
                waiting[lower] += 1
    order, left_over = [], set(range(len(lines)))
    while left_over:
        # Fewest lines still above it: none, unless crossing lines make a cycle.
        index = min(left_over, key=lambda index: (waiting[index], levels[index], index))
        left_over.remove(index)
        order.append(lines[index])
        for lower in below[index]:
            waiting[lower] -= 1
    return order


def _columns(boxes: list[WordBox], cut_off: set[WordBox]) -> list[Block]:
    height = text_height(boxes)
    whole = chain_words(boxes)
    for gutter, left, right in _gutters(boxes, _least_gutter(whole, height)):
        sides = [(side, chain_words(side)) for side in (left, right)]
        widths = [np.median([sum(box.width for box in line) for line in lines]) for _, lines in sides]
        if min(len(lines) for _, lines in sides) < MIN_COLUMN_LINES:
            continue
        narrow = int(np.argmin(widths))
        side, lines = sides[narrow]
        cut_lines = sum(any(box in cut_off for box in line) for line in lines)
        is_slice = cut_lines > 0.5 * len(lines) and widths[narrow] < 0.5 * max(widths)
        if is_slice and not (narrow == 0 and _share_rows(side, right, height) and gutter < 2 * height):
            return [*_columns(sides[1 - narrow][0], cut_off), Block(MARGIN, lines)]
        if widths[narrow] > MIN_COLUMN * height:
            return _columns(left, cut_off) + _columns(right, cut_off)
    return [Block(MAIN, whole)]


def _share_rows(left: list[WordBox], right: list[WordBox], height: float) -> bool:
    """True of a closely cropped list's numbers, each of which is level with its item."""
    nearest = [min(right, key=lambda other: np.hypot(*(other.start - box.end))) for box in left]
    steps = [abs(other.start[1] - box.end[1]) for box, other in zip(left, nearest, strict=True)]
    return bool(np.quantile(steps, 0.8) < 0.25 * height)


def _least_gutter(lines: list[Chain], height: float) -> float:
    """In a few lines of an airy hand, plain spaces can fall under one another by chance."""
    spaces = [after.start[0] - before.end[0] for line in lines for before, after in pairwise(line)]
    usual = float(np.median(spaces)) if spaces else 0.0
    return max(MIN_GUTTER * height, (2.0 if len(lines) < 10 else 1.2) * usual)


def _gutters(boxes: list[WordBox], least: float) -> list[tuple[float, list[WordBox], list[WordBox]]]:
    """Straight empty lanes from top to bottom, widest first. Perspective makes them lean."""
    starts, ends = np.array([box.start for box in boxes]), np.array([box.end for box in boxes])
    widest: dict[frozenset[int], float] = {}
    for lean in np.linspace(-0.15, 0.15, 21):
        lefts, rights = starts @ (1, lean), ends @ (1, lean)
        order = np.argsort(lefts)
        gaps = lefts[order][1:] - np.maximum.accumulate(rights[order])[:-1]
        for place in np.flatnonzero(gaps > least):
            members = frozenset(order[: place + 1].tolist())
            widest[members] = max(widest.get(members, 0), gaps[place])
    return [
        (gap, [boxes[i] for i in sorted(members)], [box for i, box in enumerate(boxes) if i not in members])
        for members, gap in sorted(widest.items(), key=lambda item: -item[1])
    ]
