"""PAGE: the versions of 2010 to 2019 are read, and 2019 is written with zones as eScriptorium has them."""

import re
from collections.abc import Iterator

from htr_tf.document import Cell, Document, Line, Page, Polygon, Region, Word
from htr_tf.formats import markup, provenance, remarks
from htr_tf.formats.ids import Ids
from htr_tf.formats.markup import Element, add, name_of
from htr_tf.formats.mending import mend
from htr_tf.formats.tables import form_a_grid, table_of
from htr_tf.formats.zones import zone

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"

_STRUCTURE = re.compile(r"structure\s*\{(?:[^{}]*;)?\s*type\s*:([^;{}]*)")
_INDEX = re.compile(r"readingOrder\s*\{\s*index\s*:\s*(\d+)")
# Transkribus writes the characters that would end a value as \uXXXX.
_NEEDS_ESCAPE = re.compile(r"[\s;{}\\]")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_NOT_CONTENT = ("SeparatorRegion", "NoiseRegion")


def write(document: Document) -> bytes:
    exact = remarks.with_matching_words(document)
    valid = remarks.valid_copy(exact)
    page = valid.pages[0]
    root = markup.schema_root("PcGts", NAMESPACE, f"{NAMESPACE}/pagecontent.xsd")
    metadata = add(root, "Metadata")
    add(metadata, "Creator", provenance.CREATOR)
    for event in ("Created", "LastChange"):
        add(metadata, event, provenance.timestamp().isoformat())
    step = add(metadata, "MetadataItem", type="processingStep", name="recognition", value=provenance.SOFTWARE)
    add(add(step, "Labels"), "Label", type="model", value=valid.model)

    sheet = add(root, "Page", imageFilename=valid.source, imageWidth=page.width, imageHeight=page.height)
    if page.rotation:
        sheet.set("orientation", str(-90 if page.rotation == 270 else page.rotation))
    if page.regions:
        ids = Ids(page)
        order = add(add(sheet, "ReadingOrder"), "OrderedGroup", id=ids.new("order"))
        for index, region in enumerate(page.regions):
            if region.cells:
                _write_table(sheet, order, region, index, ids)
            else:
                _write_region(sheet, order, region, index)

    if lost := remarks.differences(read(root), exact):
        add(metadata, "MetadataItem", type="other", name=remarks.NAME, value=lost)
    return markup.serialise(root)


def _write_table(sheet: Element, order: Element, table: Region, index: int, ids: Ids) -> None:
    element = _add_part(sheet, "TableRegion", table, _custom(index, table.type))
    element.attrib.update(zip(("rows", "columns"), map(str, table.shape), strict=True))
    own_order = add(order, "OrderedGroupIndexed", id=ids.new("order"), index=index, regionRef=table.id)
    for place, (cell, lines) in enumerate(table.filled_cells):
        region = Region(ids.new(f"{table.id}_cell"), table.type, cell.polygon, lines)
        _write_region(element, own_order, region, place, cell)


def _write_region(
    parent: Element, order: Element, region: Region, index: int, cell: Cell | None = None
) -> None:
    add(order, "RegionRefIndexed", index=index, regionRef=region.id)
    # No `type` attribute: kraken would take that for the zone.
    element = _add_part(parent, "TextRegion", region, _custom(index, region.type))
    if cell:
        place = {"rowIndex": cell.row, "columnIndex": cell.column}
        add(add(element, "Roles"), "TableCellRole", **place, rowSpan=cell.row_span, colSpan=cell.column_span)
    for line_index, line in enumerate(region.lines):
        line_element = _add_part(element, "TextLine", line, _custom(line_index, line.type))
        if len(line.baseline) > 1:
            add(line_element, "Baseline", points=markup.write_points(line.baseline))
        for word in line.words:
            word_element = _add_part(line_element, "Word", word)
            _add_text(word_element, word.text, index=0 if word.alternatives else None, conf=word.confidence)
            for rank, alternative in enumerate(word.alternatives, 1):
                _add_text(word_element, alternative, index=rank)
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
    return document if stored is None else remarks.restore(document, stored.get("value", ""))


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
    return mend(Page(width, height, ordered, rotation))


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
