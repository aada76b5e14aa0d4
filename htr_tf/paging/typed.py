"""Lays a PDF's own text out as a Page, among whatever was read in its pictures.

The file's order of words is kept, since its maker knew the columns. Only what lies plainly elsewhere, such
as a footer that is drawn first, is moved.
"""

import cmath
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from statistics import median, median_low
from typing import NamedTuple

import numpy as np
import shapely

from htr_tf.document import Cell, Line, Page, Polygon, Region, Word
from htr_tf.formats.tables import in_cell_order
from htr_tf.geometry.boxes import WordBox
from htr_tf.images.content import PageContent, TypedWord
from htr_tf.images.pdf_text import UNKNOWN
from htr_tf.layout.tables import find_tables

MAX_STEP = 4.5  # from line to line of one region, in heights of their ink
PARAGRAPH_STEP = 1.3  # of the usual step
MARGIN = 0.1  # of the page's height, at its head and foot


class _Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def shares_columns_with(self, other: "_Box") -> bool:
        return self.left < other.right and other.left < self.right

    def shares_row_with(self, other: "_Box") -> bool:
        return min(self.bottom, other.bottom) - max(self.top, other.top) > min(self.height, other.height) / 2


class _Upright:
    """The page, turned so that most of its writing runs from left to right."""

    def __init__(self, page: Page) -> None:
        self.turn = 1j ** (page.rotation // 90)
        self._size = (page.width, page.height)
        corner = complex(page.width, page.height) * self.turn
        self._shift = -complex(min(corner.real, 0), min(corner.imag, 0))
        self.height = abs(corner.imag)

    def level(self, point: complex) -> complex:
        return point * self.turn + self._shift

    def box(self, polygon: Polygon) -> _Box:
        points = [self.level(complex(*point)) for point in polygon]
        xs, ys = [point.real for point in points], [point.imag for point in points]
        return _Box(min(xs), min(ys), max(xs), max(ys))

    def on_page(self, points: list[complex]) -> Polygon:
        rounded = np.clip([(round(point.real), round(point.imag)) for point in points], 0, self._size)
        return [(x, y) for x, y in rounded.tolist()]

    def polygon(self, upright: np.ndarray | list[tuple[float, float]]) -> Polygon:
        return self.on_page([(complex(x, y) - self._shift) / self.turn for x, y in upright])

    def around(self, *polygons: Polygon) -> Polygon:
        left, top, right, bottom = self.box([point for polygon in polygons for point in polygon])
        return self.polygon([(left, top), (right, top), (right, bottom), (left, bottom)])


def with_typed_text(read: Page, content: PageContent, number: int) -> Page:
    is_mostly_typed = len(content.typed) > len(read.words)
    page = replace(read, rotation=_rotation(content.typed)) if is_mostly_typed else read
    upright = _Upright(page)
    tables = [region for region in read.regions if region.cells]
    found = _typed_tables(content, upright, page.rotation) if is_mostly_typed and not tables else []
    loose = _outside_cells(content.typed, tables + found, upright)
    entries = [rest for words in content.entries if (rest := _outside_cells(words, tables + found, upright))]
    typed = _regions(_lines(loose, upright), upright)

    regions: list[Region] = [] if is_mostly_typed else list(read.regions)
    for region in typed + found:
        _insert(region, regions, upright)
    for region in read.regions if is_mostly_typed else ():
        # Writing on a typed form joins the line that asks for it.
        lines = [line for line in region.lines if region.cells or not _join_row(line, typed, upright)]
        if lines or not region.lines:
            _insert(replace(region, lines=lines), regions, upright)
    for line in (_line(words, upright) for words in entries):
        if not _join_row(line, regions, upright):
            _insert_line(line, regions, upright)
    regions.sort(key=lambda region: region in typed and _is_footer(region, upright))
    return replace(page, regions=_named([in_cell_order(region) for region in regions], number))


def _rotation(words: list[TypedWord]) -> int:
    turns = Counter(round(-cmath.phase(word.direction) / (cmath.pi / 2)) % 4 for word in words)
    return 90 * turns.most_common(1)[0][0]


def _typed_tables(content: PageContent, upright: _Upright, rotation: int) -> list[Region]:
    boxes = []
    for word in content.typed:
        if abs(word.direction * upright.turn - 1) < 0.1 and word.length > 0:
            core, x_height = -0.2j * word.size, 0.4 * word.size
            start, end = (upright.level(point) + core for point in (word.start, word.end))
            ends = (np.array([start.real, start.imag]), np.array([end.real, end.imag]))
            boxes.append(WordBox(*ends, 0.45 * word.size, 0.35 * word.size, x_height))
    image = np.ascontiguousarray(np.rot90(content.shown, -rotation // 90))
    tables = []
    for block in find_tables(boxes, image).blocks:
        cells = [
            Cell(cell.row, cell.column, upright.polygon(cell.polygon), cell.row_span, cell.column_span)
            for cell in block.cells
        ]
        tables.append(Region("", block.type, upright.around(*(cell.polygon for cell in cells)), [], cells))
    return tables


def _outside_cells(words: list[TypedWord], tables: list[Region], upright: _Upright) -> list[TypedWord]:
    """Gives the tables the words that lie in their cells, and returns the others."""
    for table in tables:
        for cell in table.cells if words else ():
            middles = np.array([sum(word.corners) / 4 for word in words])
            inside = shapely.intersects_xy(shapely.Polygon(cell.polygon), middles.real, middles.imag)
            own = [word for word, is_inside in zip(words, inside, strict=True) if is_inside]
            table.lines += [replace(line, cell=(cell.row, cell.column)) for line in _lines(own, upright)]
            words = [word for word, is_inside in zip(words, inside, strict=True) if not is_inside]
    return words


def _lines(words: list[TypedWord], upright: _Upright) -> list[Line]:
    rows: list[list[TypedWord]] = []
    for word in words:
        if rows and _goes_on(rows[-1][-1], word):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [_line(row, upright) for row in rows]


def _goes_on(before: TypedWord, word: TypedWord) -> bool:
    step, size = (word.start - before.end) / before.direction, max(before.size, word.size)
    return abs(word.direction - before.direction) < 0.1 and step.real > -size and abs(step.imag) < size / 2


def _line(typed: list[TypedWord], upright: _Upright) -> Line:
    words = [
        Word("", word.text, upright.on_page(word.corners), float(UNKNOWN not in word.text)) for word in typed
    ]
    main = max(typed, key=lambda word: word.size)
    first, last = (((point - main.start) / main.direction).real for point in (typed[0].start, typed[-1].end))
    whole = replace(
        main,
        start=main.start + first * main.direction,
        length=last - first,
        above=max(0.62 * main.size, *(word.above for word in typed)),
        below=max(0.18 * main.size, *(word.below for word in typed)),
    )
    line = Line("", "", upright.on_page(whole.corners), upright.on_page([whole.start, whole.end]))
    return _with_words(line, words)


def _with_words(line: Line, words: list[Word]) -> Line:
    line.words, line.text = words, " ".join(word.text for word in words)
    line.confidence = round(sum(word.confidence or 0 for word in words) / len(words), 4)
    return line


def _regions(lines: list[Line], upright: _Upright) -> list[Region]:
    groups: list[list[Line]] = []
    for line in lines:
        box, above = upright.box(line.polygon), groups and upright.box(groups[-1][-1].polygon)
        step = (box.middle - above.middle) / max(min(box.height, above.height), 1) if above else 0
        if above and box.shares_columns_with(above) and 0.5 < step < MAX_STEP:
            groups[-1].append(line)
        else:
            groups.append([line])
    regions = []
    for group in groups:
        steps = [upright.box(b.baseline).top - upright.box(a.baseline).top for a, b in pairwise(group)]
        for line, step in zip(group[1:], steps, strict=True):
            line.starts_paragraph = step > PARAGRAPH_STEP * median_low(steps)
        region = Region("", "MainZone", upright.around(*(line.polygon for line in group)), group)
        is_at_edge = not MARGIN < upright.box(region.polygon).middle / upright.height < 1 - MARGIN
        if is_at_edge and region.text.strip("-–— ").isdecimal():
            region.type = "NumberingZone"
        regions.append(region)
    return regions


def _is_footer(region: Region, upright: _Upright) -> bool:
    return upright.box(region.polygon).top > (1 - MARGIN) * upright.height


def _insert(region: Region, regions: list[Region], upright: _Upright) -> None:
    """Before the first region that lies under it, or before all if it is above all; otherwise last."""
    box, others = upright.box(region.polygon), [upright.box(other.polygon) for other in regions]
    is_highest = all(other.top >= box.bottom for other in others)
    under = (
        place
        for place, other in enumerate(others)
        if is_highest or (other.top > box.middle and other.shares_columns_with(box))
    )
    regions.insert(next(under, len(regions)), region)


def _join_row(guest: Line, regions: list[Region], upright: _Upright) -> bool:
    """Gives the line's words to the nearest line that starts before it on its row, if there is one."""
    box = upright.box(guest.polygon)
    hosts = [
        (other.left, line, region)
        for region in regions
        for line in region.lines
        if line.words and not region.cells
        if (other := upright.box(line.polygon)).shares_row_with(box) and other.left < box.left
    ]
    if not hosts or not guest.words:
        return False
    _, host, region = max(hosts, key=lambda found: found[0])
    # A typed blank, such as ______, starts before what fills it.
    _with_words(host, sorted(host.words + guest.words, key=lambda word: upright.box(word.polygon).left))
    host.polygon = upright.around(host.polygon, guest.polygon)
    whole, level = upright.box(host.polygon), median(upright.level(complex(*at)).imag for at in host.baseline)
    host.baseline = upright.polygon([(whole.left, level), (whole.right, level)])
    region.polygon = upright.around(region.polygon, guest.polygon)
    return True


def _insert_line(line: Line, regions: list[Region], upright: _Upright) -> None:
    box = upright.box(line.polygon)
    for region in regions:
        around = upright.box(region.polygon)
        if not region.cells and around.shares_columns_with(box) and around.top < box.middle < around.bottom:
            place = sum(upright.box(other.polygon).middle < box.middle for other in region.lines)
            region.lines.insert(place, line)
            return
    _insert(Region("", "MainZone", line.polygon, [line]), regions, upright)


def _named(regions: list[Region], number: int) -> list[Region]:
    for place, region in enumerate(regions, 1):
        region.id = f"p{number}_r{place}"
        for row, line in enumerate(region.lines, 1):
            line.id = f"{region.id}_l{row}"
            for column, word in enumerate(line.words, 1):
                word.id = f"{line.id}_w{column}"
    return regions
