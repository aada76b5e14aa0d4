"""Tells a table from the other things that stand in columns: prose, verse, lists and notes."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from htr_tf.layout.tables.flat import UNIT, Mark, extent_of, in_rows, level_of
from htr_tf.layout.tables.grid import Grid, in_columns

MARKER_WIDTH = 1.8 * UNIT  # a list's number, or the initial of a verse
ENTRY_WIDTH = 10 * UNIT
PROSE_WIDTH = 9 * UNIT


@dataclass(frozen=True)
class Column:
    """What its lines are usually like."""

    lines: int
    width: float
    words: float
    is_even: bool  # most lines are about as long as the longest
    waver: float  # of their left ends, middles or right ends, whichever is least
    step: float

    @classmethod
    def of(cls, marks: list[Mark]) -> "Column":
        lines = in_rows(marks)
        lefts, rights = np.array([extent_of(line) for line in lines]).T
        widths = rights - lefts
        waver = min(np.median(np.abs(xs - np.median(xs))) for xs in (lefts, rights, (lefts + rights) / 2))
        is_even = np.mean(widths > 0.75 * np.quantile(widths, 0.9)) > 0.7
        words = np.median([len(line) for line in lines])
        step = (level_of(lines[-1]) - level_of(lines[0])) / max(len(lines) - 1, 1)
        return cls(len(lines), float(np.median(widths)), float(words), bool(is_even), float(waver), step)

    @property
    def is_short(self) -> bool:
        return self.width < ENTRY_WIDTH and self.words <= 2

    @property
    def is_prose(self) -> bool:
        return self.lines >= 4 and self.width > PROSE_WIDTH and self.words >= 3 and self.is_even


def is_tabular(columns: list[list[Mark]], rows: int, is_ruled: bool) -> bool:
    """For columns of words whose rows no rules show."""
    # A slice of the facing page is no column.
    whole = [marks for marks in columns if sum(mark.is_cut_off for mark in marks) < len(in_rows(marks)) / 2]
    full = [column for column in map(Column.of, whole) if column.lines >= max(rows / 2, 2)]
    if min(len(full), rows) < 2 or min(column.lines for column in full) > 1.5 * rows:
        return False
    if rows == 2 and not is_ruled:  # two lines prove little, unless they match exactly
        gaps = [
            extent_of(after)[0] - extent_of(before)[1] for before, after in pairwise(filter(None, columns))
        ]
        if len(full) < 3 or min(gaps) < 1.5 * UNIT or max(column.waver for column in full) > 0.15 * UNIT:
            return False
    is_marker = [
        own.width < MARKER_WIDTH and after.width > MARKER_WIDTH and (len(full) == 2 or not after.is_short)
        for own, after in pairwise(full)
    ]
    others = [column for column, marker in zip(full, [*is_marker, False], strict=True) if not marker]
    # Three columns of verse or prose would be set closer.
    is_open = len(others) > 2 and all(column.words < 5 and column.step > 2.2 * UNIT for column in others)
    short = sum(column.is_short for column in others)
    prose = sum(column.is_prose or column.words >= 5 for column in others)
    aligned = sum(column.waver < 0.45 * UNIT for column in full)
    has_values = is_ruled and full[-1].is_short and full[-1].lines >= 0.8 * rows and prose < 2
    has_entries = is_open or has_values or short > prose or (short > 0 and len(full) > 2 and prose == 1)
    return has_entries and len(others) >= 2 and aligned >= max(0.7 * len(full), 2)


def stands_apart(grid: Grid, marks: list[Mark]) -> bool:
    """False for a few lines out of running text, whose gaps fall under one another by chance."""
    levels = np.array([level_of(line) for line in in_rows(grid.marks)])
    (left, right), step = extent_of(grid.marks), float(np.median(np.diff(levels)))
    others = [mark for mark in marks if not grid.holds(mark.x, mark.y)]
    beside = [mark for mark in others if levels[0] - UNIT / 2 < mark.y < levels[-1] + UNIT / 2]
    if sum(mark.left < right + UNIT and mark.right > left - UNIT for mark in beside) >= len(levels) / 2:
        return False
    columns = [Column.of(own) for own in in_columns(grid.marks, grid.column_borders) if own]
    if _is_spaced_like_its_neighbours(grid, levels, others):
        return False
    entries = sum(column.is_short and column.lines >= 0.7 * len(levels) for column in columns)
    if entries >= 3 and len(levels) >= 4 and not any(column.is_prose for column in columns):
        return True
    ys = np.array([mark.y for mark in others if left < mark.x < right])
    reach = 1.2 * np.clip(step, 1.3 * UNIT, 1.7 * UNIT)
    if any(column.words >= 3 for column in columns) and (len(columns) == 2 or len(levels) <= 4):
        reach = max(2.2 * UNIT, 1.12 * step)
    above, below = (np.any((gaps > 0) & (gaps < reach)) for gaps in (levels[0] - ys, ys - levels[-1]))
    is_wordy = entries < len(columns) - 1 or any(column.words >= 3.5 for column in columns)
    return not (above and below) and not ((above or below) and is_wordy)


def _is_spaced_like_its_neighbours(grid: Grid, levels: np.ndarray, others: list[Mark]) -> bool:
    """Gaps between a table's unruled columns are far wider than the spaces of the text around it."""
    reach = 3 * (levels[-1] - levels[0]) / (len(levels) - 1)
    near = [mark for mark in others if levels[0] - reach < mark.y < levels[-1] + reach]
    spaces = [after.left - before.right for line in in_rows(near) for before, after in pairwise(line)]
    lanes = [border.middle for border in grid.column_borders if not border.darkness]
    gaps = [
        after.left - before.right
        for line in in_rows(grid.marks)
        for before, after in pairwise(line)
        if any(before.x < x < after.x for x in lanes)
    ]
    return (
        len(spaces) >= 8 and bool(gaps) and bool(np.median(gaps) < 2.2 * min(np.median(spaces), 1.3 * UNIT))
    )
