"""The tables as CSV, with an empty row between them."""

import csv
import io
import re

from htr_tf.document import Document
from htr_tf.formats.characters import printable
from htr_tf.formats.tables import sheets

# Where the decimal mark is a comma, Excel starts a new cell at each semicolon.
_FORMULA = re.compile(r"(?:^|(?<=;))(?=[-=+@])")


def write(document: Document) -> bytes:
    writer = csv.writer(content := io.StringIO())
    for place, (_, table) in enumerate(sheets(printable(document))):
        if place:
            writer.writerow([])
        writer.writerows([_FORMULA.sub("'", " ".join(text.split())) for text in row] for row in table.rows)
    return content.getvalue().encode("utf-8-sig")  # without the mark, Excel takes it for a local code page
