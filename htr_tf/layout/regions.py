"""The basic segmenter: columns and paragraphs from the word boxes alone, in reading order."""

from collections.abc import Callable

import cv2
import numpy as np

from htr_tf.geometry.blocks import MAIN, MARGIN, Block
from htr_tf.geometry.boxes import WordBox, levelling, text_angle, text_height
from htr_tf.geometry.chains import Chain, chain_words, core_at, span
from htr_tf.layout.gutters import MIN_LINES, Gutter, find_gutters
from htr_tf.layout.paragraphs import split_paragraphs

# In text heights.
MIN_COLUMN = 7.0  # anything narrower is a list's numbers or the like, and stays in its rows
MIN_NOTE = 2.5
EDGE = 0.6


class BasicSegmenter:
    fingerprint = "basic"

    def segment(self, boxes: list[WordBox], page: np.ndarray) -> list[Block]:
        return arrange(boxes, page.shape[1])


def arrange(boxes: list[WordBox], page_width: int) -> list[Block]:
    """The paragraphs of each column, then any notes in the margin or slice of a facing page."""
    return _blocks(boxes, page_width, split_paragraphs)


def columns(boxes: list[WordBox], page_width: int, shortest_gutter: int = MIN_LINES) -> list[Block]:
    """As `arrange`, with each column whole. A gutter of fewer lines counts only if it parts all the text."""
    return _blocks(boxes, page_width, lambda lines: [lines], shortest_gutter)


def order_lines(lines: list[Chain]) -> list[Chain]:
    """Top to bottom. Lines are compared where they overlap, as a sloping one may end above its elder."""
    spans = np.reshape([span(line) for line in lines], (-1, 2))
    levels = np.array([np.mean([box.centre[1] for box in line]) for line in lines])
    lefts, rights = np.maximum.outer(*[spans[:, 0]] * 2), np.minimum.outer(*[spans[:, 1]] * 2)
    ys = np.array([core_at(line, xs) for line, xs in zip(lines, (lefts + rights) / 2, strict=True)])
    is_above = (lefts < rights) & (ys < ys.T)
    order, waiting = [], is_above.sum(axis=0).astype(float)
    for _ in lines:
        # Fewest lines still above it: none, unless crossing lines make a cycle.
        index = int(np.where(waiting == waiting.min(), levels, np.inf).argmin())
        same_row = (other for other in np.flatnonzero(waiting == 0) if _leads_to(lines[other], lines[index]))
        index = int(min(same_row, key=lambda other: spans[other, 0], default=index))
        order.append(lines[index])
        waiting -= is_above[index]
        waiting[index] = np.inf
    return order


def _leads_to(first: Chain, second: Chain) -> bool:
    """Whether they are pieces of one row, in this order."""
    (x, y), (next_x, next_y) = first[-1].end, second[0].start
    return bool(x <= next_x and abs(next_y - y) < 0.6 * max(first[-1].height, second[0].height))


def _blocks(
    boxes: list[WordBox],
    page_width: int,
    split: Callable[[list[Chain]], list[list[Chain]]],
    shortest_gutter: int = MIN_LINES,
) -> list[Block]:
    if not boxes:
        return []
    level = levelling(text_angle(boxes))
    back = cv2.invertAffineTransform(level)
    originals = {box.transformed(level): box for box in boxes}
    reach = EDGE * text_height(boxes)
    cut_off = {
        moved for moved, box in originals.items() if box.start[0] < reach or box.end[0] > page_width - reach
    }
    found = _columns(list(originals), cut_off, shortest_gutter)
    return [
        Block(block.type, [[originals.get(box) or box.transformed(back) for box in line] for line in part])
        for block in sorted(found, key=lambda block: block.type != MAIN)
        for part in split(order_lines(block.lines))
    ]


def _columns(boxes: list[WordBox], cut_off: set[WordBox], shortest_gutter: int) -> list[Block]:
    if not boxes:
        return []
    height, whole = text_height(boxes), chain_words(boxes)
    line_of = {box: place for place, line in enumerate(whole) for box in line}
    for gutter in find_gutters(whole):
        sides = [_lines_of(side, line_of) for side in (gutter.left, gutter.right)]
        widths = [
            np.median([sum(box.width for box in line) for line in lines] or [0]) / height for lines in sides
        ]
        narrow = int(np.argmin(widths))
        is_partial = gutter.above or gutter.below
        if len(sides[narrow]) < MIN_LINES or (is_partial and min(map(len, sides)) < shortest_gutter):
            continue
        aside, main = (gutter.right, gutter.left) if narrow else (gutter.left, gutter.right)
        if widths[narrow] < 0.5 * max(widths) and (
            _is_slice(gutter, sides[narrow], cut_off, height)
            or (MIN_NOTE < widths[narrow] <= MIN_COLUMN and _are_notes(sides[narrow], main, height))
        ):
            rest = _columns(gutter.above + main + gutter.below, cut_off, shortest_gutter)
            return [*rest, Block(MARGIN, chain_words(aside))]
        if widths[narrow] > MIN_COLUMN:
            parts = (gutter.above, gutter.left, gutter.right, gutter.below)
            return [block for part in parts for block in _columns(part, cut_off, shortest_gutter)]
    return [Block(MAIN, whole)]


def _lines_of(boxes: list[WordBox], line_of: dict[WordBox, int]) -> list[Chain]:
    lines: dict[int, Chain] = {}
    for box in boxes:
        if box in line_of:
            lines.setdefault(line_of[box], []).append(box)
    return list(lines.values())


def _is_slice(gutter: Gutter, lines: list[Chain], cut_off: set[WordBox], height: float) -> bool:
    """Of the facing page, which the image's edge cuts through."""
    if gutter.width < 1 or sum(any(box in cut_off for box in line) for line in lines) <= len(lines) / 2:
        return False
    is_left = lines[0][0] in gutter.left
    return not (is_left and gutter.width < 2 and _share_rows(gutter.left, gutter.right, height))


def _are_notes(lines: list[Chain], main: list[WordBox], height: float) -> bool:
    """Smaller writing, in lines that follow one another closely."""
    size = text_height([box for line in lines for box in line])
    steps = np.diff(sorted(line[0].start[1] for line in lines))
    return size < 0.85 * text_height(main) and bool(np.median(steps) < 1.5 * height)


def _share_rows(left: list[WordBox], right: list[WordBox], height: float) -> bool:
    """True of a closely cropped list's numbers, each of which is level with its item."""
    nearest = [min(right, key=lambda other: np.hypot(*(other.start - box.end))) for box in left]
    steps = [abs(other.start[1] - box.end[1]) for box, other in zip(left, nearest, strict=True)]
    return bool(np.quantile(steps, 0.8) < 0.25 * height)
