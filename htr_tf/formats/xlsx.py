"""An Excel workbook with a sheet for each table. No cell is ever a formula or a link."""

import io
import re

from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from htr_tf.document import Document, Region
from htr_tf.formats import provenance
from htr_tf.formats.characters import printable
from htr_tf.formats.tables import sheets

MIN_WIDTH, MAX_WIDTH = 6, 60  # of a column, in characters

_NUMBER_LIKE = re.compile(r"[-+]?\d[\d\s.,:/-]*")
# Excel shows longer ones, such as identity numbers, as 1E+11.
_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,10}")


def write(document: Document) -> bytes:
    document = printable(document)
    with Workbook(content := io.BytesIO(), {"in_memory": True}) as workbook:
        comments = f"{provenance.CREATOR}, model: {document.model}"
        workbook.set_properties(
            {"title": document.source, "comments": comments, "created": provenance.timestamp()}
        )
        # The format @ keeps a cell text when it is edited, too.
        as_text = workbook.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        as_number = workbook.add_format({"valign": "top"})
        for title, table in sheets(document):
            name = None if workbook.get_worksheet_by_name(title) else title
            _write_table(workbook.add_worksheet(name), table, as_text, as_number)
    return content.getvalue()


def _write_table(sheet: Worksheet, table: Region, as_text: Format, as_number: Format) -> None:
    rows = table.rows
    counts = []
    for column, texts in enumerate(zip(*rows, strict=True)):
        longest = max(len(line) for text in texts for line in text.split("\n"))
        sheet.set_column(column, column, min(max(longest + 2, MIN_WIDTH), MAX_WIDTH))
        # All of a column's numbers or none, or its sum would silently leave some out.
        counts.append(all(_WHOLE_NUMBER.fullmatch(text) for text in texts if _NUMBER_LIKE.fullmatch(text)))
    for cell in table.cells:
        row, column, text = cell.row, cell.column, rows[cell.row][cell.column]
        if cell.row_span * cell.column_span > 1:
            sheet.merge_range(
                row, column, row + cell.row_span - 1, column + cell.column_span - 1, "", as_text
            )
        if counts[column] and _WHOLE_NUMBER.fullmatch(text):
            sheet.write_number(row, column, int(text), as_number)
        elif text:
            sheet.write_string(row, column, text, as_text)
