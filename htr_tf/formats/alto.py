"""ALTO: versions 2 to 4 are read, and 4.2, the newest that eScriptorium knows, is written."""

from collections.abc import Mapping

from htr_tf.document import Document, Line, Page, Polygon, Region, Word
from htr_tf.formats import markup, provenance, remarks
from htr_tf.formats.geometry import bounds, rectangle
from htr_tf.formats.ids import Ids
from htr_tf.formats.markup import Element, add, name_of
from htr_tf.formats.mending import mend
from htr_tf.formats.tables import CELL_ID, cell_regions, with_cells_gathered
from htr_tf.formats.words import spaces_after
from htr_tf.formats.zones import zone
from htr_tf.version import VERSION

NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
SCHEMA = "http://www.loc.gov/standards/alto/v4/alto-4-2.xsd"

_MODEL_SETTING = "model: "
_UNITS_PER_INCH = {"mm10": 254, "inch1200": 1200}
_BOX = ("HPOS", "VPOS", "WIDTH", "HEIGHT")


def write(document: Document, images: Mapping[int, str]) -> bytes:
    exact = remarks.with_matching_words(document)
    valid = remarks.for_other_tools(exact, images)
    page = valid.pages[0]
    ids = Ids(page)
    root = markup.schema_root("alto", NAMESPACE, SCHEMA)
    root.set("SCHEMAVERSION", "4.2")
    _write_description(root, valid, ids)

    tags = add(root, "Tags")
    block_tags = _write_tags(tags, [region.type for region in page.regions], "block", ids)
    line_tags = _write_tags(tags, [line.type for line in page.lines], "line", ids)
    size = {"WIDTH": page.width, "HEIGHT": page.height}
    sheet = add(add(root, "Layout"), "Page", ID=ids.new("page"), PHYSICAL_IMG_NR=page.number or 1, **size)
    if page.failure:
        sheet.attrib.update({"QUALITY": "Damaged", "QUALITY_DETAIL": page.failure})
    space = add(sheet, "PrintSpace", HPOS=0, VPOS=0, **size)
    for region in page.regions:
        shared = {"TAGREFS": block_tags[region.type], "ROTATION": page.rotation or None}  # anticlockwise
        if region.cells:
            _add_shaped(space, "ComposedBlock", region.polygon, ID=region.id, **shared)
        for block in [block for block, _ in cell_regions(region, ids)] or [region]:
            element = _add_shaped(space, "TextBlock", block.polygon, ID=block.id, **shared)
            for line in block.lines:
                _write_line(element, line, line_tags[line.type])

    if lost := remarks.differences(read(root), exact):
        add(tags, "OtherTag", ID=ids.new("remarks"), TYPE=remarks.NAME, LABEL=remarks.NAME, DESCRIPTION=lost)
    if not len(tags):
        root.remove(tags)
    return markup.serialise(root)


def _write_description(root: Element, document: Document, ids: Ids) -> None:
    description = add(root, "Description")
    add(description, "MeasurementUnit", "pixel")
    add(add(description, "sourceImageInformation"), "fileName", document.source)
    step = add(description, "Processing", ID=ids.new("processing"))
    add(step, "processingCategory", "contentGeneration")
    add(step, "processingStepSettings", _MODEL_SETTING + document.model)
    software = add(step, "processingSoftware")
    add(software, "softwareName", provenance.SOFTWARE)
    add(software, "softwareVersion", VERSION)


def _write_tags(tags: Element, labels: list[str], level: str, ids: Ids) -> dict[str, str]:
    references = {label: ids.new(f"{level}_type") for label in dict.fromkeys(labels) if label}
    for label, reference in references.items():
        add(tags, "OtherTag", ID=reference, LABEL=label, DESCRIPTION=f"{level} type {label}")
    return references


def _write_line(block: Element, line: Line, tag: str | None) -> None:
    baseline = markup.write_points(line.baseline, " ") if len(line.baseline) > 1 else None
    element = _add_shaped(block, "TextLine", line.polygon, ID=line.id, TAGREFS=tag, BASELINE=baseline)
    if not line.words:  # a String without an ID stands for its whole line
        add(element, "String", CONTENT=line.text, WC=line.confidence, **_box(line.polygon))
    for word, space in zip(line.words, spaces_after(line), strict=True):
        string = _add_shaped(
            element, "String", word.polygon, ID=word.id, CONTENT=word.text, WC=word.confidence
        )
        for alternative in word.alternatives:
            add(string, "ALTERNATIVE", alternative)
        if space:
            add(element, "SP")


def _add_shaped(parent: Element, tag: str, polygon: Polygon, **attributes: object) -> Element:
    element = add(parent, tag, **attributes, **_box(polygon))
    if len(polygon) > 2:
        add(add(element, "Shape"), "Polygon", POINTS=markup.write_points(polygon, " "))
    return element


def _box(polygon: Polygon) -> dict[str, int]:
    if not polygon:
        return {}
    left, top, right, bottom = bounds(polygon)
    return dict(zip(_BOX, (left, top, right - left, bottom - top), strict=True))


def units_per_inch(root: Element) -> int | None:
    """None where the file measures in pixels."""
    return _UNITS_PER_INCH.get(root.findtext("{*}Description/{*}MeasurementUnit", "").strip())


def read(root: Element) -> Document:
    reader = _Reader(root)
    source = root.findtext("{*}Description/{*}sourceImageInformation/{*}fileName", "").strip()
    pages = [reader.page(page) for page in root.iterfind("{*}Layout/{*}Page")]
    document = Document(source, _model(root), pages)
    stored = root.find(f"{{*}}Tags/{{*}}OtherTag[@TYPE='{remarks.NAME}']")
    return document if stored is None else remarks.restore(document, stored.get("DESCRIPTION", ""))


def _model(root: Element) -> str:
    """Our model's name, or else the program that made the file."""
    for settings in root.iterfind("{*}Description//{*}processingStepSettings"):
        if (settings.text or "").startswith(_MODEL_SETTING):
            return settings.text.removeprefix(_MODEL_SETTING)
    return root.findtext("{*}Description//{*}softwareName", "").strip()


class _Reader:
    """Holds what has to be known of the whole file to read a part of it."""

    def __init__(self, root: Element) -> None:
        self._labels = {
            tag.get("ID"): tag.get("LABEL", "")
            for tag in root.iterfind("{*}Tags/*")
            if name_of(tag) in ("LayoutTag", "StructureTag")
            or tag.get("TYPE", "type") in ("type", "region")  # not a language, say
        }
        references = root.iterfind("{*}ReadingOrder//{*}ElementRef")
        self._order = [name for reference in references for name in reference.get("REF", "").split()]
        self._words_lack_ids = any(
            sum("ID" not in string.attrib for string in line.iterfind("{*}String")) > 1
            for line in root.iter("{*}TextLine")
        )

    def page(self, element: Element) -> Page:
        blocks = list(element.iter("{*}TextBlock", "{*}Illustration", "{*}ComposedBlock"))
        tables = {place[1] for block in blocks if (place := CELL_ID.fullmatch(block.get("ID", "")))}
        regions = [
            self._region(block) if name_of(block) != "ComposedBlock" else self._table_outline(block)
            for block in blocks
            if name_of(block) != "ComposedBlock" or block.get("ID") in tables
        ]
        width, height = (markup.whole_number(element.get(side)) for side in ("WIDTH", "HEIGHT"))
        turns = {block.get("ROTATION") for block in blocks}
        rotation = markup.quarter_turn(element.get("ROTATION") or (turns.pop() if len(turns) == 1 else None))
        ordered = with_cells_gathered(markup.in_reading_order(regions, self._order))
        lines = element.iter("{*}TextLine")
        loose = [self._line(line) for line in lines if name_of(line.getparent()) != "TextBlock"]
        return mend(Page(width, height, ordered, rotation), loose)

    def _table_outline(self, group: Element) -> Region:
        return Region(group.get("ID", ""), zone(self._label(group) or "table"), _polygon(group))

    def _region(self, block: Element) -> Region:
        if name_of(block) == "Illustration":
            label = self._label(block) or "GraphicZone"
        else:
            groups = block.iterancestors("{*}ComposedBlock")
            inherited = (self._label(group) or group.get("TYPE") for group in groups)
            label = self._label(block) or next(filter(None, inherited), "")
        lines = [self._line(line) for line in block.iterfind("{*}TextLine")]
        return Region(block.get("ID", ""), zone(label), _polygon(block), lines)

    def _label(self, element: Element) -> str:
        labels = [label for name in element.get("TAGREFS", "").split() if (label := self._labels.get(name))]
        return min(labels, key=lambda label: zone(label).startswith("CustomZone"), default="")

    def _line(self, element: Element) -> Line:
        line = Line(element.get("ID", ""), "", _polygon(element), type=self._label(element))
        line.baseline = markup.read_points(element.get("BASELINE"))
        if (level := markup.number(element.get("BASELINE"))) and line.polygon:  # as before version 4.2
            left, _, right, _ = bounds(line.polygon)
            line.baseline = [(left, round(level)), (right, round(level))]

        marks_spaces = element.find("{*}SP") is not None
        pieces = []
        for child in element.iterchildren("{*}String", "{*}SP", "{*}HYP"):
            if name_of(child) == "String":
                line.words.append(_word(child))
                pieces += [line.words[-1].text] if marks_spaces else [" ", line.words[-1].text]
            elif name_of(child) == "SP":
                pieces.append(" ")
            elif line.words:
                hyphen = "¬" if child.get("CONTENT") == "¬" else "-"  # often a soft one, which is invisible
                line.words[-1].text += hyphen
                pieces.append(hyphen)
        line.text = "".join(pieces).strip()

        if len(line.words) == 1 and not line.words[0].id and not self._words_lack_ids:
            whole = line.words.pop()
            line.confidence, line.polygon = whole.confidence, line.polygon or whole.polygon
        return line


def _word(string: Element) -> Word:
    alternatives = [each.text or "" for each in string.iterfind("{*}ALTERNATIVE")]
    confidence = markup.confidence(string.get("WC"))
    return Word(string.get("ID", ""), string.get("CONTENT", ""), _polygon(string), confidence, alternatives)


def _polygon(element: Element) -> Polygon:
    shape = element.find("{*}Shape/{*}Polygon")
    if shape is not None and len(points := markup.read_points(shape.get("POINTS"))) > 2:
        return points
    left, top, width, height = (markup.whole_number(element.get(name)) for name in _BOX)
    return rectangle(left, top, left + width, top + height) if width or height else []
