"""TEI P5: the text with a line break for each line, linked to zones on the image."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from urllib.parse import quote

from lxml import etree

from htr_tf.document import Document, Line, Polygon, Region
from htr_tf.formats import markup, provenance, remarks
from htr_tf.formats.characters import printable_text
from htr_tf.formats.markup import Element, add
from htr_tf.formats.paragraphs import Paragraph, paragraphs_of
from htr_tf.version import VERSION

NAMESPACE = "http://www.tei-c.org/ns/1.0"

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"


def write(document: Document, images: Mapping[int, str]) -> bytes:
    root, facsimile, body = _skeleton(document.source, [document])
    _write_pages(facsimile, body, document, images)
    return markup.serialise(root)


def write_all(documents: Sequence[Document], title: str, images: Sequence[Mapping[int, str]]) -> bytes:
    root, facsimile, body = _skeleton(title, documents)
    for place, (document, own) in enumerate(zip(documents, images, strict=True), 1):
        division = add(
            body, "div", type="source", n=printable_text(document.source), **{_XML_ID: f"source{place}"}
        )
        _write_pages(facsimile, division, document, own)
    return markup.serialise(root)


def _skeleton(title: str, documents: Sequence[Document]) -> tuple[Element, Element, Element]:
    """The root, with a header, and its facsimile and body."""
    root = etree.Element(f"{{{NAMESPACE}}}TEI", nsmap={None: NAMESPACE})
    header = add(root, "teiHeader")
    description = add(header, "fileDesc")
    add(add(description, "titleStmt"), "title", printable_text(title))
    add(add(description, "publicationStmt"), "p", "Unpublished.")
    sources = add(description, "sourceDesc")
    for document in documents:
        add(sources, "p", f"Transcribed from {printable_text(document.source)}")
    applications = add(add(header, "encodingDesc"), "appInfo")
    application = add(applications, "application", ident=provenance.SOFTWARE, version=VERSION)
    add(application, "label", provenance.SOFTWARE)
    add(application, "label", printable_text(provenance.models(documents)), type="model")
    return root, add(root, "facsimile"), add(add(root, "text"), "body")


def _write_pages(facsimile: Element, parent: Element, document: Document, images: Mapping[int, str]) -> None:
    document = remarks.valid_copy(document)
    for number, page in document.numbered_pages:
        name = f"page{len(facsimile) + 1}"  # ids differ only within a page, so each gets this before it
        surface = add(facsimile, "surface", ulx=0, uly=0, lrx=page.width, lry=page.height, **{_XML_ID: name})
        division = add(parent, "div", type="page")
        add(division, "pb", n=number, facs=f"#{name}")
        if page.failure:
            add(add(division, "gap", reason="damage", quantity=1, unit="page"), "desc", page.failure)
            continue
        address = quote(printable_text(images.get(number, document.source)))
        add(surface, "graphic", url=address, width=f"{page.width}px", height=f"{page.height}px")
        parts = (part for part in paragraphs_of(page, keep_lines=True) if isinstance(part, Paragraph))
        starts = {id(part.lines[0]) for part in parts}
        for region in page.regions:
            _write_region(surface, division, region, name, starts)


def _write_region(
    surface: Element, division: Element, region: Region, page_name: str, starts: set[int]
) -> None:
    area = _add_zone(surface, region, page_name)
    links = {"type": area.get("type"), "facs": f"#{area.get(_XML_ID)}"}
    if not region.cells:
        breaks = [place for place, line in enumerate(region.lines) if place and id(line) in starts]
        for start, end in pairwise([0, *breaks, len(region.lines)]):
            _write_lines(area, add(division, "ab", "\n", **links), region.lines[start:end], page_name)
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
