"""Finds tables, ruled or not, and their cells."""

from dataclasses import dataclass

import numpy as np

from htr_tf.geometry.blocks import TABLE, Block, TableCell
from htr_tf.geometry.boxes import WordBox
from htr_tf.layout.tables.entries import Entries
from htr_tf.layout.tables.flat import UNIT, FlatPage, Mark, in_rows
from htr_tf.layout.tables.grid import Grid
from htr_tf.layout.tables.ruled import ruled_tables
from htr_tf.layout.tables.ruling import Rule, erase, find_ruling
from htr_tf.layout.tables.unruled import unruled_tables

MIN_WORDS = 3
MIN_RULE = 4 * UNIT  # a shorter line may be a stroke of the pen


@dataclass(frozen=True)
class Tables:
    blocks: list[Block]
    ruled: list[Block]  # those of them whose rules cross
    other_boxes: list[WordBox]  # none of which reaches across a rule between columns
    page: np.ndarray  # without those rules and the tables', which would be read as letters


def find_tables(boxes: list[WordBox], page: np.ndarray, is_likely: bool = False) -> Tables:
    """On a cleaned, upright page. `is_likely`: a layout model has taken these words for a table."""
    if len(boxes) < MIN_WORDS:
        return Tables([], [], boxes, page)
    flat = FlatPage(boxes, page)
    ruling = find_ruling(flat.image, flat.marks)
    entries = Entries(flat, ruling)
    down = [rule for rule in ruling.down if rule.end - rule.start > 2 * UNIT]
    marks = entries.parted(flat.marks, down)
    ruled = list(ruled_tables(marks, ruling, entries))
    grids = [*ruled, *unruled_tables(_outside(ruled, marks), ruling, entries, is_likely)]

    drawn = [rule for grid in grids for rule in grid.column_borders if rule.darkness]
    drawn += [rule for rule in down if _parts_columns(rule, marks) or _touches(rule, grids, down=True)]
    across = [rule for grid in ruled for rule in grid.row_borders if rule.darkness]
    across += [rule for rule in ruling.across if _touches(rule, grids, down=False)]
    if drawn or across:
        page = page.copy()
        for rules, is_down in ((drawn, True), (across, False)):
            lines = [
                (flat.to_page(rule.points(down=is_down)), (rule.thickness - 2) / flat.scale + 2)
                for rule in rules
            ]
            erase(page, lines, down=is_down)
    others = _outside(grids, entries.parted(flat.marks, drawn))
    blocks = [_block(grid, flat) for grid in grids]
    return Tables(blocks, blocks[: len(ruled)], [flat.word_box(mark) for mark in others], page)


def _outside(grids: list[Grid], marks: list[Mark]) -> list[Mark]:
    taken = {mark.box for grid in grids for mark in grid.marks if mark.box}
    return [
        mark
        for mark in marks
        if mark.box not in taken and not any(grid.holds(mark.x, mark.y) for grid in grids)
    ]


def _touches(rule: Rule, grids: list[Grid], *, down: bool) -> bool:
    x, y = rule.points(down=down).mean(axis=0)
    return rule.end - rule.start > MIN_RULE and any(grid.holds(x, y, margin=UNIT) for grid in grids)


def _parts_columns(rule: Rule, marks: list[Mark]) -> bool:
    """Words stand on both sides of it, and unlike a notebook's margin line it is near to both."""
    offsets = [
        (mark.right - rule.at(mark.y), mark.left - rule.at(mark.y))
        for mark in marks
        if rule.start < mark.y < rule.end
    ]
    before = sum(-2 * UNIT < right < 2 for right, _ in offsets)
    after = sum(-2 < left < 2 * UNIT for _, left in offsets)
    return rule.end - rule.start > MIN_RULE and min(before, after) >= 3


def _block(grid: Grid, flat: FlatPage) -> Block:
    cells = [
        TableCell(
            *place,
            flat.to_page(grid.outline(place)),
            [list(map(flat.word_box, line)) for line in _entries(marks, grid.row_borders[place[0]])],
        )
        for place, marks in grid.cells().items()
    ]
    outline = flat.to_page(grid.outline(grid.whole))
    return Block(TABLE, [line for cell in cells for line in cell.lines], outline, cells)


def _entries(marks: list[Mark], top: Rule) -> list[list[Mark]]:
    """A cell's lines, without the tails that hang into it from the writing above."""
    lines = in_rows(marks)
    if len(lines) < 2 or not top.darkness:
        return lines
    first, second = (sum(mark.width for mark in line) for line in lines[:2])
    hangs = all(mark.top < top.at(mark.x) + 0.3 * UNIT and mark.score < 0.88 for mark in lines[0])
    return lines[1:] if hangs and first < second / 2 else lines
