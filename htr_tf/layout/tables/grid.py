"""A table's borders, and how its words fall between them."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from htr_tf.layout.tables.flat import UNIT, Mark, extent_of
from htr_tf.layout.tables.ruling import Rule

Place = tuple[int, int, int, int]  # row, column, and how many of each it spans


@dataclass(frozen=True)
class Grid:
    """The borders include the outer ones."""

    row_borders: list[Rule]
    column_borders: list[Rule]
    marks: list[Mark]
    sections: tuple[Mark, ...] = ()  # the words of headings that span the table

    @property
    def whole(self) -> Place:
        return 0, 0, len(self.row_borders) - 1, len(self.column_borders) - 1

    def cells(self) -> dict[Place, list[Mark]]:
        """Row by row. Neighbours are one cell where a rule between them breaks off."""
        own: dict[tuple[int, int], list[Mark]] = {}
        for mark in self.marks:
            place = between(self.row_borders, mark.x, mark.y), between(self.column_borders, mark.y, mark.x)
            own.setdefault(place, []).append(mark)
        _, _, height, width = self.whole
        free = set(product(range(height), range(width)))
        cells = {}
        for row, column in sorted(free):
            if (row, column) not in free:
                continue
            right, bottom = column + 1, row + 1
            while (row, right) in free and self._opens_left(row, right, own):
                right += 1
            while bottom < height and all(self._opens_up(bottom, each) for each in range(column, right)):
                bottom += 1
            places = list(product(range(row, bottom), range(column, right)))
            free -= set(places)
            cells[row, column, bottom - row, right - column] = [
                mark for place in places for mark in own.get(place, [])
            ]
        return cells

    def holds(self, x: float, y: float, margin: float = 0) -> bool:
        is_across = self.column_borders[0].at(y) - margin < x < self.column_borders[-1].at(y) + margin
        return is_across and self.row_borders[0].at(x) - margin < y < self.row_borders[-1].at(x) + margin

    def outline(self, place: Place) -> np.ndarray:
        row, column, height, width = place
        corners = (
            (row, column),
            (row, column + width),
            (row + height, column + width),
            (row + height, column),
        )
        return np.array([self._corner(*corner) for corner in corners])

    def _corner(self, row: int, column: int) -> tuple[float, float]:
        across, down = self.row_borders[row], self.column_borders[column]
        y = across.at(down.middle)
        return down.at(y), y

    def _opens_left(self, row: int, column: int, own: dict[tuple[int, int], list[Mark]]) -> bool:
        border = self.column_borders[column]
        if any(between(self.row_borders, mark.x, mark.y) == row for mark in self.sections):
            return True
        if (
            not border.darkness
            or border.cover(self._corner(row, column)[1], self._corner(row + 1, column)[1]) > 0.3
        ):
            return False
        left, right = own.get((row, column - 1)), own.get((row, column))
        if left and right:  # the rule may just be worn, or too short
            return extent_of(right)[0] - extent_of(left)[1] < UNIT
        return self.row_borders[row + 1].darkness > 0 or self.row_borders[row].darkness > 0

    def _opens_up(self, row: int, column: int) -> bool:
        border, sides = self.row_borders[row], self.column_borders[column : column + 2]
        is_walled = border.darkness > 0 and any(side.darkness for side in sides)
        return (
            is_walled and border.cover(self._corner(row, column)[0], self._corner(row, column + 1)[0]) < 0.3
        )


def between(borders: list[Rule], along: float, aside: float) -> int:
    """The row or column that a point lies in."""
    return sum(border.at(along) < aside for border in borders[1:-1])


def in_columns(marks: list[Mark], borders: list[Rule]) -> list[list[Mark]]:
    columns: list[list[Mark]] = [[] for _ in borders[1:]]
    for mark in marks:
        columns[between(borders, mark.y, mark.x)].append(mark)
    return columns
