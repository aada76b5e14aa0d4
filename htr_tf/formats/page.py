"""PAGE: the versions of 2010 to 2019 are read, and those of 2019 and 2013 are written."""

import re
from collections.abc import Iterator, Mapping
from itertools import count

from htr_tf.document import Cell, Document, Line, Page, Polygon, Region, Word
from htr_tf.formats import markup, provenance, remarks
from htr_tf.formats.ids import Ids
from htr_tf.formats.markup import Element, add, name_of
from htr_tf.formats.mending import mend
from htr_tf.formats.tables import cell_regions, form_a_grid, table_of, with_cells_gathered
from htr_tf.formats.zones import zone

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/{}-07-15"

_STRUCTURE = re.compile(r"structure\s*\{(?:[^{}]*;)?\s*type\s*:([^;{}]*)")
_INDEX = re.compile(r"readingOrder\s*\{\s*index\s*:\s*(\d+)")
# Transkribus writes the characters that would end a value as \uXXXX.
_NEEDS_ESCAPE = re.compile(r"[\s;{}\\]")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_REMARKS_COMMENT = f"{remarks.NAME} "
_NOT_CONTENT = ("SeparatorRegion", "NoiseRegion")


def write(document: Document, images: Mapping[int, str], version: str = "2019") -> bytes:
    exact = remarks.with_matching_words(document)
    valid = remarks.for_other_tools(exact, images)
    page, namespace, is_new = valid.pages[0], NAMESPACE.format(version), version == "2019"
    root = markup.schema_root("PcGts", namespace, f"{namespace}/pagecontent.xsd")
    metadata = add(root, "Metadata")
    add(metadata, "Creator", provenance.CREATOR)
    for event in ("Created", "LastChange"):
        add(metadata, event, provenance.timestamp().isoformat())
    sheet = add(root, "Page", imageFilename=valid.source, imageWidth=page.width, imageHeight=page.height)
    if is_new:
        step = add(
            metadata, "MetadataItem", type="processingStep", name="recognition", value=provenance.SOFTWARE
        )
        add(add(step, "Labels"), "Label", type="model", value=valid.model)
        if page.rotation:
            sheet.set("orientation", str(-90 if page.rotation == 270 else page.rotation))
    if page.regions:
        _write_regions(sheet, page, has_roles=is_new)

    if (lost := remarks.differences(read(root), exact)) and is_new:
        add(metadata, "MetadataItem", type="other", name=remarks.NAME, value=lost)
    elif lost:
        add(metadata, "Comments", _REMARKS_COMMENT + lost)
    return markup.serialise(root)


def _write_regions(sheet: Element, page: Page, has_roles: bool) -> None:
    ids, indices = Ids(page), count()
    order = add(add(sheet, "ReadingOrder"), "OrderedGroup", id=ids.new("order"))

    def add_region(tag: str, region: Region) -> Element:
        add(order, "RegionRefIndexed", index=(index := next(indices)), regionRef=region.id)
        return _add_part(
            sheet, tag, region, _custom(index, region.type)
        )  # kraken would take `type` for the zone

    for region in page.regions:
        if not region.cells:
            _write_lines(add_region("TextRegion", region), region)
            continue
        add_region("TableRegion", region).attrib.update(
            zip(("rows", "columns"), map(str, region.shape), strict=True)
        )
        for part, cell in cell_regions(region, ids):
            element = add_region("TextRegion", part)
            if has_roles:
                place = {"rowIndex": cell.row, "columnIndex": cell.column}
                add(
                    add(element, "Roles"),
                    "TableCellRole",
                    **place,
                    rowSpan=cell.row_span,
                    colSpan=cell.column_span,
                )
            _write_lines(element, part)


def _write_lines(element: Element, region: Region) -> None:
    for line_index, line in enumerate(region.lines):
        line_element = _add_part(element, "TextLine", line, _custom(line_index, line.type))
        if len(line.baseline) > 1:
            add(line_element, "Baseline", points=markup.write_points(line.baseline))
        for word in line.words:  # one reading each, since eScriptorium joins them all
            _add_text(_add_part(line_element, "Word", word), word.text, conf=word.confidence)
        _add_text(line_element, line.text, conf=line.confidence)
    _add_text(element, region.text)


def _add_part(parent: Element, tag: str, part: Region | Line | Word, custom: str | None = None) -> Element:
    element = add(parent, tag, id=part.id, custom=custom)
    points = part.polygon if len(part.polygon) > 1 else [(0, 0), (0, 0)]  # the schema demands two
    add(element, "Coords", points=markup.write_points(points))
    return element


def _add_text(parent: Element, text: str, **attributes: object) -> None:
    add(add(parent, "TextEquiv", **attributes), "Unicode", text)


def _custom(index: int, label: str) -> str:
    escaped = _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", label)
    return f"readingOrder {{index:{index};}}" + (f" structure {{type:{escaped};}}" if label else "")


def read(root: Element) -> Document:
    sheets = root.findall("{*}Page")
    source = sheets[0].get("imageFilename", "").strip() if sheets else ""
    label = root.find("{*}Metadata//{*}Label[@type='model']")
    model = root.findtext("{*}Metadata/{*}Creator", "").strip() if label is None else label.get("value", "")
    document = Document(source, model, [_page(sheet) for sheet in sheets])
    stored = root.find(f"{{*}}Metadata/{{*}}MetadataItem[@name='{remarks.NAME}']")
    comment = root.findtext("{*}Metadata/{*}Comments", "").partition(_REMARKS_COMMENT)[2]
    return remarks.restore(document, comment if stored is None else stored.get("value", ""))


def _page(sheet: Element) -> Page:
    tables = {
        cell.get("id"): table.get("id", "")
        for table in sheet.iter("{*}TableRegion")
        if _cells(table)
        for cell in _children(table)
    }
    order = [
        tables.get(name, name) for group in sheet.iterfind("{*}ReadingOrder") for name in _references(group)
    ]
    regions = [_region(element) for element in _region_elements(sheet)]
    width, height = (markup.whole_number(sheet.get(side)) for side in ("imageWidth", "imageHeight"))
    rotation = markup.quarter_turn(sheet.get("orientation"))
    ordered = markup.in_reading_order(regions, _with_nested(sheet, order))
    lines = sheet.iter("{*}TextLine")
    loose = [_line(line) for line in lines if not name_of(line.getparent()).endswith(("Region", "TableCell"))]
    return mend(Page(width, height, with_cells_gathered(ordered), rotation), loose)


def _references(group: Element) -> Iterator[str]:
    for member in _by_index(list(group)):
        if name := member.get("regionRef"):
            yield name
        yield from _references(member)


def _with_nested(sheet: Element, order: list[str]) -> list[str]:
    """Where the order names only a table, its cells follow it."""
    named = set(order)
    elements = {element.get("id"): element for element in _region_elements(sheet)}
    nested = {
        name: [
            inner for cell in _region_elements(elements[name]) if (inner := cell.get("id", "")) not in named
        ]
        for name in named & elements.keys()
    }
    return [each for name in dict.fromkeys(order) for each in (name, *nested.get(name, ()))]


def _region_elements(parent: Element) -> Iterator[Element]:
    """Regions at any depth, except the cells of a table that says where they stand."""
    for child in _children(parent) if not _cells(parent) else ():
        yield child
        yield from _region_elements(child)


def _children(parent: Element) -> list[Element]:
    children = _by_index([child for child in parent if name_of(child).endswith(("Region", "TableCell"))])
    return [child for child in children if name_of(child) not in _NOT_CONTENT]


def _cells(table: Element) -> list[Cell]:
    """One for each child, or none. Transkribus has a TableCell of its own."""
    if name_of(table) != "TableRegion" or table.find("{*}TextLine") is not None:
        return []
    cells = []
    for child in _children(table):
        role = child.find("{*}Roles/{*}TableCellRole")
        place = dict((child if role is None else role).attrib)
        row, column = place.get("rowIndex", place.get("row")), place.get("columnIndex", place.get("col"))
        if row is None or column is None or _children(child):
            return []
        spans = (markup.whole_number(place.get(name)) or 1 for name in ("rowSpan", "colSpan"))
        cells.append(Cell(markup.whole_number(row), markup.whole_number(column), _polygon(child), *spans))
    return cells if form_a_grid(cells) else []


def _by_index(elements: list[Element]) -> list[Element]:
    """Sorted by `index`, or by Transkribus's reading order, if they all have one."""
    indices = []
    for element in elements:
        custom = _INDEX.search(element.get("custom", ""))
        indices.append(markup.number(element.get("index") or (custom[1] if custom else None)))
    if None in indices:
        return elements
    return [
        element for _, element in sorted(zip(indices, elements, strict=True), key=lambda pair: pair[0] or 0)
    ]


def _region(element: Element) -> Region:
    if cells := _cells(element):
        filled = [(cell, _region(child).lines) for cell, child in zip(cells, _children(element), strict=True)]
        return table_of(element.get("id", ""), zone(_region_label(element)), _polygon(element), filled)
    lines = [_line(line) for line in _by_index(element.findall("{*}TextLine"))]
    if not any(line.text for line in lines) and next(_region_elements(element), None) is None:
        # Ground truth often has text for whole regions only.
        texts = [text.strip() for text in _readings(element)[0][0].splitlines() if text.strip()]
        if len(texts) == len(lines):
            for line, text in zip(lines, texts, strict=True):
                line.text = text
        else:
            lines += [Line("", text, []) for text in texts]
    return Region(element.get("id", ""), zone(_region_label(element)), _polygon(element), lines)


def _region_label(element: Element) -> str:
    if label := _structure(element):
        return label
    if next(element.iterancestors("{*}TableRegion"), None) is not None:
        return "TableZone"
    return (
        element.get("type", "")
        if name_of(element) == "TextRegion"
        else name_of(element).removesuffix("Region")
    )


def _structure(element: Element) -> str:
    found = _STRUCTURE.search(element.get("custom", ""))
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), found[1].strip()) if found else ""


def _line(element: Element) -> Line:
    words = [_word(word) for word in element.iterfind("{*}Word")]
    text, confidence = _readings(element)[0]
    text = text or " ".join(word.text for word in words if word.text)
    baseline = _points(element.find("{*}Baseline"))
    return Line(
        element.get("id", ""), text, _polygon(element), baseline, confidence, words, _structure(element)
    )


def _word(element: Element) -> Word:
    (text, confidence), *others = _readings(element)
    return Word(element.get("id", ""), text, _polygon(element), confidence, [other for other, _ in others])


def _readings(element: Element) -> list[tuple[str, float | None]]:
    """Texts with their confidences, the main one first."""
    return [
        (
            (each.findtext("{*}Unicode") or each.findtext("{*}PlainText", "")).strip(),
            markup.confidence(each.get("conf")),
        )
        for each in _by_index(element.findall("{*}TextEquiv"))
    ] or [("", None)]


def _polygon(element: Element) -> Polygon:
    points = _points(element.find("{*}Coords"))
    return points if len(points) > 2 else []


def _points(element: Element | None) -> Polygon:
    if element is None:
        return []
    as_in_2010 = (f"{point.get('x')},{point.get('y')}" for point in element.iterfind("{*}Point"))
    return markup.read_points(element.get("points") or " ".join(as_in_2010))
