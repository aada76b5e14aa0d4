"""Headings that run across a table's columns and part its rows into sections."""

from itertools import pairwise

from htr_tf.layout.tables.flat import UNIT, Mark, extent_of, in_rows, level_of
from htr_tf.layout.tables.grid import Grid, between
from htr_tf.layout.tables.ruling import Rule

MAX_STEP = 3.5 * UNIT  # the caption of a second table stands further off


def section_headings(marks: list[Mark]) -> list[list[Mark]]:
    """Phrases that cover a lane of the rows above and below them."""
    lines = in_rows(marks)
    return [
        line
        for above, line, below in zip(lines, lines[1:], lines[2:], strict=False)
        if not _gaps(line)
        and max(level_of(line) - level_of(above), level_of(below) - level_of(line)) < MAX_STEP
        and all(_covers_a_lane(line, row) for row in (above, below))
        and not _is_wrapped(line, above, below)
    ]


def with_sections(grid: Grid, headings: list[list[Mark]]) -> Grid:
    """With a row for each of the headings that lies amid its own."""
    for line in headings:
        x, y, borders = line[0].x, level_of(line), list(grid.row_borders)
        if len(borders) < 3 or not grid.holds(x, y):
            continue
        row = between(borders, x, y)
        own = [mark.y for mark in grid.marks if between(borders, mark.x, mark.y) == row]
        if own and min(own) < y < max(own):
            continue
        if own:  # it takes the half of the gap that this row had, and the border moves past it
            side = 1 if y > max(own) else -1
            borders[row + (side > 0)] = Rule.unseen(y + side * 0.6 * UNIT)
            borders.insert(row + 1, Rule.unseen(y - side * 0.6 * UNIT))
        grid = Grid(borders, grid.column_borders, grid.marks + line, (*grid.sections, *line))
    return grid


def _gaps(line: list[Mark]) -> list[tuple[float, float]]:
    return [
        (before.right, after.left)
        for before, after in pairwise(line)
        if after.left - before.right > 1.3 * UNIT
    ]


def _is_wrapped(line: list[Mark], above: list[Mark], below: list[Mark]) -> bool:
    """The second line of a cell may be longer, but keeps close under the first, and off its neighbours."""
    left, right = extent_of(line)
    is_close = level_of(line) - level_of(above) < 0.95 * (level_of(below) - level_of(line))
    is_under = any(mark.left < right and mark.right > left for mark in above)
    return is_close and is_under and not any(left < start and end < right for start, end in _gaps(above))


def _covers_a_lane(line: list[Mark], row: list[Mark]) -> bool:
    (left, right), gaps = extent_of(line), _gaps(row)
    return len(gaps) > 1 and any(left < end < right - UNIT / 2 for _, end in gaps)
