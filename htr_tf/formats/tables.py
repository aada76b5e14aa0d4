"""What the formats share about tables."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from htr_tf.document import Cell, Document, Line, Polygon, Region

MAX_COLUMNS = 1000
MAX_PLACES_A_CELL = 100  # on average, so that a small file cannot describe a vast table

FilledCell = tuple[Cell, list[Line]]


def sheets(document: Document) -> list[tuple[str, Region]]:
    """The tables with a title each, for a spreadsheet. Without any, the lines of text as one column."""
    tables = [
        (f"Page {page.number or place}, table {number}", table)
        for place, page in enumerate(document.pages, 1)
        for number, table in enumerate((region for region in page.regions if region.cells), 1)
    ]
    lines = [line for page in document.pages for line in page.lines if line.text]
    column = [(Cell(row, 0, []), [line]) for row, line in enumerate(lines)]
    return tables or [("Text", table_of("", "", [], column))]


def table_of(name: str, zone_type: str, polygon: Polygon, cells: list[FilledCell]) -> Region:
    """From cells that `form_a_grid`, in any order. Places that none covers get empty cells."""
    given = [cell for cell, _ in cells]
    covered = {place for cell in given for place in _places(cell)}
    gaps = (
        place for place in product(*map(range, Region("", "", [], cells=given).shape)) if place not in covered
    )
    empty: list[FilledCell] = [(Cell(row, column, []), []) for row, column in gaps]
    cells = sorted(cells + empty, key=lambda filled: (filled[0].row, filled[0].column))
    lines = [replace(line, cell=(cell.row, cell.column)) for cell, own in cells for line in own]
    return Region(name, zone_type, polygon, lines, [cell for cell, _ in cells])


def in_cell_order(region: Region) -> Region:
    """The region as it is, or a table with every place and line in a cell, row by row."""
    return table_of(region.id, region.type, region.polygon, region.filled_cells) if region.cells else region


def form_a_grid(cells: list[Cell]) -> bool:
    """Whether there are cells, each in a place of its own."""
    if not cells or any(
        min(cell.row, cell.column, cell.row_span - 1, cell.column_span - 1) < 0 for cell in cells
    ):
        return False
    rows, columns = Region("", "", [], cells=cells).shape
    covered = sum(cell.row_span * cell.column_span for cell in cells)
    if columns > MAX_COLUMNS or max(covered, rows * columns) > MAX_PLACES_A_CELL * len(cells):
        return False
    return covered == len({place for cell in cells for place in _places(cell)})


def _places(cell: Cell) -> Iterator[tuple[int, int]]:
    return product(
        range(cell.row, cell.row + cell.row_span), range(cell.column, cell.column + cell.column_span)
    )
