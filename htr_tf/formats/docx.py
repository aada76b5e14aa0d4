"""A Word file: the page's paragraphs and tables, with its own line breaks."""

import io
import zipfile

import docx
from docx.document import Document as WordFile
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm
from docx.text.paragraph import Paragraph

from htr_tf.document import Document, Region
from htr_tf.formats import provenance
from htr_tf.formats.characters import printable
from htr_tf.languages import language_of

_MAX_PROPERTY = 255  # characters
_MAX_COLUMNS = 63  # in Word; a wider table becomes text with tabs


def write(document: Document) -> bytes:
    document = printable(document)
    file = docx.Document()
    file.sections[0].page_width, file.sections[0].page_height = Mm(210), Mm(297)
    properties = file.core_properties
    properties.title = document.source[:_MAX_PROPERTY]
    properties.comments = f"{provenance.CREATOR}, model: {document.model}"[:_MAX_PROPERTY]
    properties.author = properties.last_modified_by = ""
    properties.created = properties.modified = provenance.timestamp()

    for place, page in enumerate(document.pages):
        language = language_of(page.text)
        regions = [part for region in page.regions for part in region.paragraphs if part.text] or [
            Region("", "", [])
        ]
        for index, region in enumerate(regions):
            is_table = 0 < region.shape[1] <= _MAX_COLUMNS
            # An empty paragraph carries the page break before a table, and keeps two tables from joining.
            if not is_table or (regions[index - 1].cells if index else place):
                paragraph = file.add_paragraph()
                if place and not index:
                    paragraph.paragraph_format.page_break_before = True
            if is_table:
                _add_table(file, region, language)
            else:
                _add_text(paragraph, region.text, language)

    buffer = io.BytesIO()
    file.save(buffer)
    return _without_clock_times(buffer)


def _add_table(file: WordFile, region: Region, language: str | None) -> None:
    table, texts = file.add_table(*region.shape, style="Table Grid"), region.rows
    places = [row.cells for row in table.rows]
    for cell in region.cells:
        first = places[cell.row][cell.column]
        if cell.row_span * cell.column_span > 1:
            first = first.merge(places[cell.row + cell.row_span - 1][cell.column + cell.column_span - 1])
        _add_text(first.paragraphs[0], texts[cell.row][cell.column], language)


def _add_text(paragraph: Paragraph, text: str, language: str | None) -> None:
    run = paragraph.add_run(text)
    if language:  # without it the spelling checker would mark every word as bad English
        # Word keeps the language of what it calls complex scripts apart.
        kind = "w:bidi" if language.startswith(("bn", "kn", "ta")) else "w:val"
        run.font.complex_script = kind == "w:bidi" or None
        run.element.get_or_add_rPr().append(OxmlElement("w:lang", {qn(kind): language}))


def _without_clock_times(archive: io.BytesIO) -> bytes:
    copy = io.BytesIO()
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)
    return copy.getvalue()
