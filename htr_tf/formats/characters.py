"""Making every string of a document fit for a file."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace

from htr_tf.document import Document, Line, Page, Region, Word
from htr_tf.formats.tables import in_cell_order

_SURROGATE = re.compile("[\ud800-\udfff]")  # how Python holds the undecodable bytes of a file's name
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def normalised(document: Document) -> Document:
    """A copy with NFC text and orderly tables. The source's name is not composed: it must match a file's."""
    copy = _mapped(document, lambda text: unicodedata.normalize("NFC", _encodable(text)))
    for page in copy.pages:
        page.regions = [in_cell_order(region) for region in page.regions]
    return replace(copy, source=_encodable(document.source))


def printable(document: Document) -> Document:
    """A copy without the control characters that XML cannot hold."""
    return _mapped(document, printable_text)


def _encodable(text: str) -> str:
    return _SURROGATE.sub("\ufffd", str(text))  # a Message is no plain string


def printable_text(text: str) -> str:
    text = _encodable(text)
    return _NOT_IN_XML.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def _mapped(document: Document, change: Callable[[str], str]) -> Document:
    def word(old: Word) -> Word:
        others = [change(text) for text in old.alternatives]
        return replace(old, id=change(old.id), text=change(old.text), alternatives=others)

    def line(old: Line) -> Line:
        words = [word(each) for each in old.words]
        return replace(old, id=change(old.id), text=change(old.text), type=change(old.type), words=words)

    def region(old: Region) -> Region:
        return replace(
            old, id=change(old.id), type=change(old.type), lines=[line(each) for each in old.lines]
        )

    def page(old: Page) -> Page:
        warnings = [
            replace(each, kind=change(each.kind), message=change(each.message)) for each in old.warnings
        ]
        regions = [region(each) for each in old.regions]
        return replace(old, regions=regions, model=change(old.model), warnings=warnings)

    pages = [page(each) for each in document.pages]
    return replace(document, source=change(document.source), model=change(document.model), pages=pages)
