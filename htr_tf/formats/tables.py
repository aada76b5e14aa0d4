"""What the formats share about tables."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from htr_tf.document import Cell, Document, Line, Polygon, Region, gap_mark
from htr_tf.formats.geometry import enclosing
from htr_tf.formats.ids import Ids

MAX_COLUMNS = 1000
MAX_PLACES_A_CELL = 100  # on average, so that a small file cannot describe a vast table

CELL_ID = re.compile(r"(.*)_row([0-9]{1,9})_column([0-9]{1,9})_span([0-9]{1,9})x([0-9]{1,9})_[0-9]+")

FilledCell = tuple[Cell, list[Line]]


def sheets(documents: Sequence[Document]) -> list[tuple[str, Region]]:
    """The tables with a title each, for a spreadsheet. Without any, the lines of text as one column."""
    tables, lines, gaps = [], [], 0
    for document in documents:
        source = f"{document.source}, page" if len(documents) > 1 else "Page"
        for number, page in document.numbered_pages:
            own = enumerate((region for region in page.regions if region.cells), 1)
            tables += [(f"{source} {number}, table {place}", table) for place, table in own]
            lines += [line for line in page.lines if line.text]
            if page.failure:
                lines.append(Line("", gap_mark(page, number), []))
                tables.append((f"{source} {number}", _column(lines[-1:])))
                gaps += 1
    return tables if len(tables) > gaps else [("Text", _column(lines))]


def _column(lines: list[Line]) -> Region:
    return table_of("", "", [], [(Cell(row, 0, []), [line]) for row, line in enumerate(lines)])


def cell_regions(table: Region, ids: Ids) -> list[tuple[Region, Cell]]:
    """Each cell as a region whose id gives its place. kraken and eScriptorium look inside no other region."""
    name = "{0}_row{1.row}_column{1.column}_span{1.row_span}x{1.column_span}"
    return [
        (Region(ids.new(name.format(table.id, cell)), table.type, cell.polygon, lines), cell)
        for cell, lines in table.filled_cells
    ]


def with_cells_gathered(regions: list[Region]) -> list[Region]:
    """Undoes `cell_regions`. A table's outline is the empty region of its id, unless a tool dropped that."""
    members: dict[str, list[tuple[Region, Cell]]] = defaultdict(list)
    for region in regions:
        if (place := CELL_ID.fullmatch(region.id)) and not region.cells:
            row, column, *spans = map(int, place.groups()[1:])
            members[place[1]].append((region, Cell(row, column, region.polygon, *spans)))
    empty = {region.id: region for region in regions if not region.lines and not region.cells}
    replaced: dict[int, list[Region]] = {}
    for name, own in members.items():
        if form_a_grid([cell for _, cell in own]):
            first, filled = own[0][0], [(cell, region.lines) for region, cell in own]
            frame = empty.get(name) or Region(name, first.type, enclosing(cell.polygon for _, cell in own))
            replaced |= {id(region): [] for region in (frame, *(region for region, _ in own))}
            replaced[id(first)] = [table_of(name, frame.type, frame.polygon, filled)]
    return [each for region in regions for each in replaced.get(id(region), [region])]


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
