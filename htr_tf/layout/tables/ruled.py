"""Tables whose rules cross."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from htr_tf.layout.tables.entries import Entries
from htr_tf.layout.tables.flat import UNIT, Mark, in_rows
from htr_tf.layout.tables.grid import Grid, in_columns
from htr_tf.layout.tables.judging import Column, is_tabular
from htr_tf.layout.tables.rows import row_borders
from htr_tf.layout.tables.ruling import Rule, Ruling, joined
from htr_tf.layout.tables.unruled import lanes_in

MIN_COVER = 0.35  # of the table's side
MIN_WIDTH = 5 * UNIT  # more than an ornamented initial's
MIN_ROW = 0.8 * UNIT  # closer lines hold no writing: they are a scribe's line fillers or the like


def ruled_tables(marks: list[Mark], ruling: Ruling, entries: Entries) -> Iterator[Grid]:
    """Larger tables first; a word is in one at most."""
    for across, down in _lattices(ruling):
        top, bottom = min(rule.start for rule in down), max(rule.end for rule in down)
        left, right = min(rule.start for rule in across), max(rule.end for rule in across)
        down = [rule for rule in down if rule.cover(top, bottom) > MIN_COVER]
        across = [
            rule
            for rule in across
            if rule.cover(left, right) > MIN_COVER or _closes_a_cell(rule, down, ruling)
        ]
        inside = [mark for mark in marks if left < mark.x < right and top < mark.y < bottom]
        if len(inside) < 3 or right - left < MIN_WIDTH or not down or not across:
            continue
        own = entries.are_inked(inside)
        columns = _closed(down, left, right, [(mark.y, mark.x) for mark in own])
        drawn = _closed(across, top, bottom, [(mark.x, mark.y) for mark in own])
        if len(columns) < 3 or len(drawn) < 2 or len(own) < 3 or _are_crossed(own, down):
            continue
        own += [mark for mark in entries.missed if _lies_within(mark, drawn, columns)]
        # Perhaps only some columns are ruled off, or a rule is too pale to see.
        columns = sorted(columns + _unruled_borders(own, columns), key=lambda rule: rule.middle)
        grid = Grid(row_borders(own, columns, drawn), columns, own)
        if _is_table(grid, len(drawn) - 1) and entries.are_all_there_is(grid):
            marks = [mark for mark in marks if mark not in inside]
            yield grid


def _lattices(ruling: Ruling) -> list[tuple[list[Rule], list[Rule]]]:
    """The groups of rules that hang together."""
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for rule in ruling.down:
        across, down = {other for other in ruling.across if rule.meets(other)}, [rule]
        for group in [group for group in groups if group[0] & across]:
            groups.remove(group)
            across, down = across | group[0], down + group[1]
        if across:
            groups.append((across, down))
    groups.sort(key=lambda group: -len(group[0]) * len(group[1]))
    return [
        (joined([rule for rule in ruling.across if rule in across], np.inf), joined(down, np.inf))
        for across, down in groups
    ]


def _closes_a_cell(rule: Rule, down: list[Rule], ruling: Ruling) -> bool:
    """As under a heading that spans two columns. A darker stretch of the paper's lines is no rule."""
    xs = [other.at(rule.middle) for other in down]
    return rule.darkness > 1.6 * ruling.paper and any(rule.cover(*ends) > 0.9 for ends in pairwise(xs))


def _closed(rules: list[Rule], low: float, high: float, words: list[tuple[float, float]]) -> list[Rule]:
    """With a border at each side where words lie beyond the last rule."""
    first = [Rule.unseen(low)] if any(aside < rules[0].at(along) - 3 for along, aside in words) else []
    last = [Rule.unseen(high)] if any(aside > rules[-1].at(along) + 3 for along, aside in words) else []
    return first + rules + last


def _lies_within(mark: Mark, rows: list[Rule], columns: list[Rule]) -> bool:
    is_across = columns[0].at(mark.y) < mark.left and mark.right < columns[-1].at(mark.y)
    return is_across and rows[0].at(mark.x) < mark.top and mark.bottom < rows[-1].at(mark.x)


def _are_crossed(marks: list[Mark], down: list[Rule]) -> bool:
    """Words keep to a table's columns, but not to the lines of a picture or of the paper."""
    crossing = [
        any(
            mark.left + 4 < rule.at(mark.y) < mark.right - 4 and rule.cover(mark.top, mark.bottom)
            for rule in down
        )
        for mark in marks
    ]
    return sum(crossing) > 0.25 * len(marks)


def _unruled_borders(marks: list[Mark], columns: list[Rule]) -> list[Rule]:
    borders = []
    for column in in_columns(marks, columns):
        if len(lines := in_rows(column)) >= 4:
            borders += lanes_in(lines, [], least_rows=0.7 * len(lines))
    return borders


def _is_table(grid: Grid, drawn_rows: int) -> bool:
    rows, columns = len(grid.row_borders) - 1, in_columns(grid.marks, grid.column_borders)
    cells = grid.cells()
    if rows < 2 or len(cells) < 0.6 * rows * len(columns) or sum(map(bool, columns)) < 2:
        return False
    if grid.row_borders[-1].middle - grid.row_borders[0].middle < MIN_ROW * rows:
        return False
    if drawn_rows < 0.5 * rows or drawn_rows < 3:
        is_boxed = drawn_rows == rows and len(in_rows(grid.marks)) <= 3 * rows
        if not is_boxed:
            return is_tabular(columns, rows, is_ruled=True)
    filled = [marks for marks in cells.values() if marks]
    # A periodical's columns and articles are boxed in, too.
    in_articles = sum(len(marks) for marks in filled if (own := Column.of(marks)).is_prose and own.lines > 6)
    return len(filled) >= 3 and in_articles < 0.5 * len(grid.marks)
