"""TEI P5: the text with a line break for each line, linked to zones on the image."""

import re
from urllib.parse import quote

from lxml import etree

from htr_tf.document import Document, Line, Polygon, Region
from htr_tf.formats import markup, provenance, remarks
from htr_tf.formats.markup import Element, add
from htr_tf.version import VERSION

NAMESPACE = "http://www.tei-c.org/ns/1.0"

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"


def write(document: Document) -> bytes:
    document = remarks.valid_copy(document)
    root = etree.Element(f"{{{NAMESPACE}}}TEI", nsmap={None: NAMESPACE})
    _write_header(root, document)
    facsimile = add(root, "facsimile")
    body = add(add(root, "text"), "body")
    for place, page in enumerate(document.pages, 1):
        name = f"page{place}"  # ids differ only within a page, so each gets this before it
        surface = add(facsimile, "surface", ulx=0, uly=0, lrx=page.width, lry=page.height, **{_XML_ID: name})
        add(
            surface, "graphic", url=quote(document.source), width=f"{page.width}px", height=f"{page.height}px"
        )
        division = add(body, "div", type="page")
        add(division, "pb", n=page.number or place, facs=f"#{name}")
        for region in page.regions:
            _write_region(surface, division, region, name)
    return markup.serialise(root)


def _write_header(root: Element, document: Document) -> None:
    header = add(root, "teiHeader")
    description = add(header, "fileDesc")
    add(add(description, "titleStmt"), "title", document.source)
    add(add(description, "publicationStmt"), "p", "Unpublished.")
    add(add(description, "sourceDesc"), "p", f"Transcribed from {document.source}")
    applications = add(add(header, "encodingDesc"), "appInfo")
    application = add(applications, "application", ident=provenance.SOFTWARE, version=VERSION)
    add(application, "label", provenance.SOFTWARE)
    add(application, "label", document.model, type="model")


def _write_region(surface: Element, division: Element, region: Region, page_name: str) -> None:
    area = _add_zone(surface, region, page_name)
    links = {"type": area.get("type"), "facs": f"#{area.get(_XML_ID)}"}
    if not region.cells:
        for paragraph in region.paragraphs:
            _write_lines(area, add(division, "ab", "\n", **links), paragraph.lines, page_name)
        return
    height, width = region.shape
    table = add(division, "table", **links, rows=height, cols=width)
    rows = [add(table, "row") for _ in range(height)]
    for cell, lines in region.filled_cells:
        spans = {
            name: span for name, span in (("rows", cell.row_span), ("cols", cell.column_span)) if span > 1
        }
        _write_lines(area, add(rows[cell.row], "cell", **spans), lines, page_name)


def _write_lines(area: Element, block: Element, lines: list[Line], page_name: str) -> None:
    for line in lines:
        line_area = _add_zone(area, line, page_name)
        if len(line.baseline) > 1:
            add(line_area, "path", type="baseline", points=markup.write_points(line.baseline))
        add(block, "lb", facs=f"#{line_area.get(_XML_ID)}").tail = f"{line.text}\n"


def _add_zone(parent: Element, part: Region | Line, page_name: str) -> Element:
    kind = re.sub(r"[^\w:#./-]", "_", part.type) or None  # TEI allows one word here
    return add(parent, "zone", **{_XML_ID: f"{page_name}-{part.id}"}, type=kind, points=_points(part.polygon))


def _points(polygon: Polygon) -> str | None:
    return markup.write_points(polygon) if len(polygon) > 2 else None
