"""Which lines of text make one row of a table."""

from itertools import pairwise

import numpy as np

from htr_tf.layout.tables.flat import UNIT, Mark, in_rows, level_of
from htr_tf.layout.tables.grid import between
from htr_tf.layout.tables.ruling import Rule

NARROW = 1.8 * UNIT  # an entry of this width is never wrapped
OVERLAPPING = 0.95 * UNIT  # the step to a cell of one line that is centred beside one of two


def row_borders(marks: list[Mark], columns: list[Rule], drawn: list[Rule]) -> list[Rule]:
    """The given borders, outer ones included, and more wherever several rows lie between two of them."""
    bands: list[list[Mark]] = [[] for _ in drawn[1:]]
    for mark in marks:
        bands[between(drawn, mark.x, mark.y)].append(mark)
    column_of = {mark: between(columns, mark.y, mark.x) for mark in marks}
    borders = drawn[:1]
    for place, band in enumerate(bands):
        rows = _rows(band, column_of)
        is_heading = not place and len(bands) > 1 and len(rows) <= 3 and len(band) < len(marks) / 2
        if (
            len(rows) > 1
            and not is_heading
            and (len(bands) <= 2 or _are_records(rows, column_of, len(bands)))
        ):
            for upper, lower in pairwise(rows):
                borders.append(
                    Rule.unseen((max(mark.y for mark in upper) + min(mark.y for mark in lower)) / 2)
                )
        borders.append(drawn[place + 1])
    return borders


def _are_records(rows: list[list[Mark]], column_of: dict[Mark, int], bands: int) -> bool:
    """Between two rules, lines are a group of rows if a column has one short entry in each."""
    for column in set(column_of.values()):
        entries = [[mark for mark in row if column_of[mark] == column] for row in rows]
        if all(len(entry) == 1 for entry in entries) and (
            len(rows) > 3 or bands <= 3 or all(entry[0].width < NARROW for entry in entries)
        ):
            return True
    return False


def _rows(marks: list[Mark], column_of: dict[Mark, int]) -> list[list[Mark]]:
    """Each row has a main line. It is parted from the next at the widest gap between the two."""
    lines = in_rows(marks)
    if len(lines) < 2:
        return lines
    filled = [{column_of[mark] for mark in line} for line in lines]
    wrapping = {column_of[mark] for mark in marks if mark.width > NARROW}
    fullest = max(map(len, filled))
    key = min(min(own) for own in filled if len(own) == fullest)
    is_partial = [own <= wrapping and len(own) < fullest for own in filled]
    main = [
        row for row, own in enumerate(filled) if key in own or not is_partial[row] or len(own) > fullest / 2
    ]
    steps = np.diff([level_of(line) for line in lines], prepend=np.nan)  # before each line
    # Where the gaps are alike, the lines belong to the row above.
    starts = [
        max(range(upper + 1, lower + 1), key=lambda row: steps[row] * (1.1 if row == lower else 1))
        for upper, lower in pairwise(main)
    ]
    sure = [start for start, lower in zip(starts, main[1:], strict=True) if not is_partial[lower]]
    usual = np.median(steps[sure]) if sure else np.quantile(steps[starts], 0.65) if starts else np.inf

    def starts_a_row(row: int) -> bool:
        own, above = filled[row], filled[row - 1]
        if row not in starts:  # but for a row with few entries
            return steps[row] > 0.95 * usual and (
                not own <= above or (usual > 1.7 * UNIT and len(own) >= fullest / 2)
            )
        is_wrapped = steps[row] < 0.87 * usual and (is_partial[row] or not own & above)
        return steps[row] > OVERLAPPING and not is_wrapped

    cuts = [0, *filter(starts_a_row, range(1, len(lines))), len(lines)]
    return [[mark for line in lines[start:end] for mark in line] for start, end in pairwise(cuts)]
