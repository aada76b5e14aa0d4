"""Supplying what real files leave out, and refusing numbers that no page has."""

from statistics import median

from htr_tf.document import LOOSE_LINE, Document, Line, Page, PageWarning, Point, Polygon, Region
from htr_tf.errors import InputError, LimitError, message
from htr_tf.formats.geometry import bounds, enclosing
from htr_tf.formats.ids import make_distinct, parts
from htr_tf.formats.tables import form_a_grid

MAX_COORDINATE = 1_000_000


def mend(page: Page, loose: list[Line]) -> Page:
    """Give the page a size, and its parts ids and, where anything shows their place, polygons.

    `loose` are the lines that its file left outside any block.
    """
    page.regions += [Region("", "MainZone", [], loose)] if loose else []
    make_distinct(page)
    _check_points(page)
    _, _, right, bottom = bounds([(0, 0), *_points(page)])
    page.width = page.width if page.width > 0 else right + 1
    page.height = page.height if page.height > 0 else bottom + 1
    boxes = [bounds(line.polygon) for line in page.lines if line.polygon]
    height = median(box[3] - box[1] for box in boxes) if boxes else page.height / 40
    for line in page.lines:
        line.polygon = line.polygon or enclosing(word.polygon for word in line.words) or _band(line, height)
    for region in page.regions:
        region.polygon = region.polygon or enclosing(line.polygon for line in region.lines)
    for line in loose:
        text = message("line {name} lies outside any block; it was kept, at the page's end", name=line.id)
        page.warnings.append(PageWarning(LOOSE_LINE, text, line.polygon or None))
    return page


def check(document: Document) -> None:
    if not document.pages:
        raise InputError("holds no page")
    for page in document.pages:
        _check_points(page)
        if min(page.width, page.height) < 1:
            raise InputError(f"a page of {page.width} by {page.height} pixels")
        if page.rotation not in (0, 90, 180, 270):
            raise InputError(f"a rotation of {page.rotation}: expected 0, 90, 180 or 270")
        if page.number is not None and not 1 <= page.number <= MAX_COORDINATE:
            raise InputError(f"a page numbered {page.number}: they are counted from 1")
        confidences = [line.confidence for line in page.lines] + [word.confidence for word in page.words]
        if not all(value is None or 0 <= value <= 1 for value in confidences):
            raise InputError("a confidence outside 0 to 1")
        if not all(form_a_grid(region.cells) for region in page.regions if region.cells):
            raise InputError("a table whose cells overlap or lie far apart")


def _check_points(page: Page) -> None:
    if any(
        abs(value) > MAX_COORDINATE
        for point in [(page.width, page.height), *_points(page)]
        for value in point
    ):
        raise LimitError(f"a size or coordinate past the limit of {MAX_COORDINATE:,}")


def _points(page: Page) -> list[Point]:
    polygons = [part.polygon for part in parts(page)] + [line.baseline for line in page.lines]
    polygons += [cell.polygon for region in page.regions for cell in region.cells]
    return [point for polygon in polygons for point in polygon]


def _band(line: Line, height: float) -> Polygon:
    """The strip that writing of this height takes up on the line's baseline."""
    above = [(x, y - round(0.75 * height)) for x, y in line.baseline]
    below = [(x, y + round(0.25 * height)) for x, y in line.baseline]
    return above + below[::-1]
