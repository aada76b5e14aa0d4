"""Which lines of text make one row of a table."""

from itertools import pairwise

import numpy as np

from htr_tf.layout.tables.flat import UNIT, Mark, in_rows, level_of
from htr_tf.layout.tables.grid import between
from htr_tf.layout.tables.ruling import Rule

NARROW = 1.8 * UNIT  # an entry of this width is never wrapped
APART = 1.6 * UNIT  # more than the step within a cell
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
        are_rows = not is_heading and (len(bands) <= 2 or _are_records(rows, column_of, len(bands)))
        for upper, lower in pairwise(rows):
            fewest = min(len({column_of[mark] for mark in row}) for row in (upper, lower))
            foot, head = max(mark.y for mark in upper), min(mark.y for mark in lower)
            # A rule between them may be too pale to see.
            if are_rows or (head - foot > APART and fewest >= max(3, len(columns) / 2)):
                borders.append(Rule.unseen((foot + head) / 2))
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
    lines = _without_scraps(in_rows(marks))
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

    # However the lines between them fall, two full lines that stand well apart are two rows.
    firm = {
        start
        for start, (upper, lower) in zip(starts, pairwise(main), strict=True)
        if len(filled[lower]) >= max(3, 0.6 * fullest) and steps[upper + 1 : lower + 1].sum() > APART
    }

    def starts_a_row(row: int) -> bool:
        own, above = filled[row], filled[row - 1]
        if row not in starts:  # but for a row with few entries
            return steps[row] > 0.95 * usual and (
                not own <= above or (usual > 1.7 * UNIT and len(own) >= fullest / 2)
            )
        is_wrapped = steps[row] < 0.87 * usual and (is_partial[row] or not own & above)
        return row in firm or (steps[row] > OVERLAPPING and not is_wrapped)

    cuts = [0, *filter(starts_a_row, range(1, len(lines))), len(lines)]
    return [[mark for line in lines[start:end] for mark in line] for start, end in pairwise(cuts)]


def _without_scraps(lines: list[list[Mark]]) -> list[list[Mark]]:
    """A doubtful speck just beside a line is a tail of its letters, or of the paper's squares."""
    levels = np.array([level_of(line) for line in lines])
    return [
        line
        for line, level in zip(lines, levels, strict=True)
        if len(line) > 1
        or line[0].width > UNIT
        or line[0].score > 0.8
        or np.sum(np.abs(levels - level) < UNIT) < 2
    ]
