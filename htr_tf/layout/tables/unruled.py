"""Tables that show by their words alone: a run of lines with empty lanes down through them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from htr_tf.layout.tables.entries import Entries
from htr_tf.layout.tables.flat import UNIT, Mark, extent_of, in_rows, level_of
from htr_tf.layout.tables.grid import Grid, between, in_columns
from htr_tf.layout.tables.judging import Column, is_tabular, stands_apart
from htr_tf.layout.tables.rows import row_borders
from htr_tf.layout.tables.ruling import Rule, Ruling
from htr_tf.layout.tables.sections import section_headings, with_sections

MIN_LANE = 0.7 * UNIT
MIN_GAP = 1.0 * UNIT  # between the entries on either side of a lane, usually
MAX_STEP = 6 * UNIT  # from one line to the next
STEP = 2  # pixels, in the map of what is written where

Lines = list[list[Mark]]


def unruled_tables(
    marks: list[Mark], ruling: Ruling, entries: Entries, is_likely: bool = False
) -> Iterator[Grid]:
    """`is_likely`: a layout model has taken these words for a table."""
    headings = section_headings(marks)
    spanning = {mark for line in headings for mark in line}
    everything = [mark for mark in marks if mark not in spanning]
    parts = [everything]
    ruling = replace(ruling, down=[rule for rule in ruling.down if rule.end - rule.start > 3 * UNIT])
    while parts:
        lines = in_rows(parts.pop())
        if not (run := _best_run(lines, ruling.down)):
            continue
        first, last = run
        marks = [mark for line in lines[first:last] for mark in line]
        grid = None
        if sides := _beside_prose(marks, lines[first:last], ruling.down):
            parts += sides
        else:
            first, last = _with_lone_lines(lines, first, last, ruling)
            own = [rule for rule in ruling.down if _keeps_to(rule, lines[first:last], everything)]
            grid = _grid(lines[first:last], replace(ruling, down=own), entries, is_likely)
        parts += [[mark for line in rest for mark in line] for rest in (lines[:first], lines[last:])]
        if (
            grid
            and stands_apart(grid, everything)
            and entries.are_all_there_is(grid := with_sections(grid, headings))
        ):
            yield grid


def lanes_in(lines: Lines, down: list[Rule], least_rows: float = 1) -> list[Rule]:
    """The inner borders of the columns."""
    marks = sorted((mark for line in lines for mark in line), key=lambda mark: mark.left)
    top, bottom = level_of(lines[0]), level_of(lines[-1])
    drawn = [
        rule for rule in down if rule.cover(top, bottom) > 0.6 and marks[0].x < rule.middle < marks[-1].x
    ]
    reached = np.maximum.accumulate([mark.right for mark in marks])
    gaps = [(before.right, after.left) for line in lines for before, after in pairwise(line)]
    lanes = [
        (end, mark.left) for end, mark in zip(reached, marks[1:], strict=False) if mark.left - end > MIN_LANE
    ]
    places = [sum(lane) / 2 for lane in lanes] + [rule.middle for rule in drawn]
    spaces = [right - left for left, right in gaps if not any(left < x < right for x in places)]
    least = max(MIN_GAP, 1.6 * float(np.median(spaces)) if len(spaces) > 2 else 0)
    borders = list(drawn)
    for left, right in lanes:
        # Some line must have an entry on each side: a heading that is set off its figures makes no lane.
        low = max((x for x in places if x < left), default=-np.inf)
        high = min((x for x in places if x > right), default=np.inf)
        widths = [end - start for start, end in gaps if low < start <= left and right <= end < high]
        is_ruled = any(left - 4 < rule.middle < right + 4 for rule in drawn)
        if (
            not is_ruled
            and len(widths) >= max(least_rows, 0.7 * len(lines) * bool(drawn))
            and np.median(widths) > least
        ):
            borders.append(Rule.unseen((left + right) / 2))
    return sorted(borders, key=lambda rule: rule.middle)


def _best_run(lines: Lines, down: list[Rule]) -> tuple[int, int] | None:
    """The run of lines that has the most entries beyond one a line."""
    if len(lines) < 2:
        return None
    marks = [mark for line in lines for mark in line]
    origin, end = extent_of(marks)
    written = np.zeros((len(lines), int(end - origin + MIN_LANE) // STEP + 3), bool)
    for row, line in enumerate(lines):
        for mark in line:  # each word takes in the narrowest lane, so that any gap left is one
            written[
                row, int(mark.left - origin) // STEP + 1 : int(mark.right + MIN_LANE - origin) // STEP + 1
            ] = True
        y = level_of(line)
        for rule in down:
            x = int(rule.middle - origin) // STEP + 1
            if (
                0 < x < written.shape[1]
                and rule.cover(y - 2 * UNIT, y + 2 * UNIT) > 0.4
                and not any(mark.left + 4 < rule.at(y) < mark.right - 4 for mark in line)
            ):
                written[row, x] = False
    row_of = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    xs = np.array([int(mark.x - origin) // STEP + 1 for mark in marks])
    breaks = [*(np.flatnonzero(np.diff([level_of(line) for line in lines]) > MAX_STEP) + 1), len(lines)]
    best, best_score = None, 1
    for first in np.flatnonzero((written[:, 1:] > written[:, :-1]).sum(axis=1) > 1).tolist():
        so_far = np.logical_or.accumulate(written[first : next(place for place in breaks if place > first)])
        starts = so_far[:, 1:] > so_far[:, :-1]
        counts = starts.sum(axis=1)
        for length in np.flatnonzero((np.diff(counts, append=0) < 0) & (counts > 1)) + 1:
            own = (row_of >= first) & (row_of < first + length)
            places = np.unique(row_of[own] * written.shape[1] + starts[length - 1].cumsum()[xs[own] - 1])
            further = np.bincount(places // written.shape[1] - first) - 1
            if np.count_nonzero(further) > 1 and further.sum() > best_score:
                best, best_score = (first, first + int(np.flatnonzero(further)[-1]) + 1), further.sum()
    return best


def _borders(lines: Lines, down: list[Rule]) -> list[Rule]:
    left, right = extent_of([mark for line in lines for mark in line])
    return [Rule.unseen(left - UNIT / 3), *lanes_in(lines, down), Rule.unseen(right + UNIT / 3)]


def _beside_prose(marks: list[Mark], lines: Lines, down: list[Rule]) -> list[list[Mark]]:
    """An outer column of running text and the rest, either of which may hold a table. Else nothing."""
    columns = in_columns(marks, _borders(lines, down))
    for side in (0, -1) if len(columns) > 1 else ():
        if columns[side] and (own := Column.of(columns[side])).is_prose and own.words >= 4:
            rest = [mark for column in columns if column is not columns[side] for mark in column]
            if rest and not (len(columns) > 2 and _share_rows(columns[side], rest)):
                return [columns[side], rest]
    return []


def _share_rows(first: list[Mark], second: list[Mark]) -> bool:
    """True of long entries beside their figures."""
    own, others = (np.array([level_of(line) for line in in_rows(marks)]) for marks in (first, second))
    is_level = np.abs(own[:, None] - others).min(axis=1) < 0.25 * UNIT
    return bool(is_level.mean() > 0.9) and not Column.of(second).words > 5


def _keeps_to(rule: Rule, lines: Lines, marks: list[Mark]) -> bool:
    """A table's rule does not go on through the text above or below it."""
    top, bottom = level_of(lines[0]) - UNIT, level_of(lines[-1]) + UNIT
    beyond = (mark for mark in marks if rule.start < mark.y < top or bottom < mark.y < rule.end)
    return len(in_rows(mark for mark in beyond if abs(mark.x - rule.middle) < 5 * UNIT)) <= max(
        len(lines) / 4, 1
    )


def _with_lone_lines(lines: Lines, first: int, last: int, ruling: Ruling) -> tuple[int, int]:
    """The run with the lines at its ends that have one entry, and are no caption."""
    borders = _borders(lines[first:last], ruling.down)
    columns = in_columns([mark for line in lines[first:last] for mark in line], borders)
    steps = np.diff([level_of(line) for line in lines[first:last]])

    def belongs(line: list[Mark], neighbour: list[Mark], is_above: bool) -> bool:
        (left, right), y = extent_of(line), level_of(line)
        column, step = between(borders, y, left), abs(y - level_of(neighbour))
        if column != between(borders, y, right) or not columns[column] or step > 1.2 * steps.max():
            return False
        low, high = extent_of(columns[column])
        if left < low - 3 * UNIT or right > high + 3 * UNIT:
            return False
        if any(rule.cover(y - 4, y + 4) for rule in borders) or step < 0.95 * UNIT:
            return True
        is_ruled_off = any(
            rule.cover(left, right) > 0.8 and (rule.middle - y) * (rule.middle - level_of(neighbour)) < 0
            for rule in ruling.across
        )
        fits = left > low - UNIT / 2 and right < high + UNIT / 2
        return not is_above and (column > 0 or (fits and step < 1.08 * steps.max() and not is_ruled_off))

    while first > 0 and belongs(lines[first - 1], lines[first], True):
        first -= 1
    while last < len(lines) and belongs(lines[last], lines[last - 1], False):
        last += 1
    return first, last


def _grid(lines: Lines, ruling: Ruling, entries: Entries, is_likely: bool) -> Grid | None:
    marks = [mark for line in lines for mark in line]
    if len(_borders(lines, ruling.down)) < 3:
        return None
    levels, (left, right) = np.array([level_of(line) for line in lines]), extent_of(marks)

    def fits(found: Mark) -> bool:
        """In one of the rows, or else in one of the columns."""
        if np.abs(levels - found.y).min() < 0.5 * UNIT:
            return left - 6 * UNIT < found.x < right + 6 * UNIT
        is_apart = levels[0] < found.y < levels[-1] and np.abs(levels - found.y).min() > 1.2 * UNIT
        return bool(is_apart and any(mark.left < found.x < mark.right for mark in marks))

    marks = [*entries.are_inked(marks), *filter(fits, entries.missed)]
    if len(lines := in_rows(marks)) < 2:
        return None
    columns, (left, right) = _borders(lines, ruling.down), extent_of(marks)
    top, bottom = min(mark.top for mark in marks) - UNIT / 4, max(mark.bottom for mark in marks) + UNIT / 4
    across = [rule for rule in ruling.across if rule.cover(left, right) > 0.7]
    inner = [rule for rule in across if levels[0] < rule.at((left + right) / 2) < levels[-1]]
    rows = row_borders(marks, columns, [Rule.unseen(top), *inner, Rule.unseen(bottom)])
    is_ruled = is_likely or bool(inner) or sum(rule.darkness > 0 for rule in columns) > 1
    return (
        Grid(rows, columns, marks)
        if is_tabular(in_columns(marks, columns), len(rows) - 1, is_ruled)
        else None
    )
