"""Keeping what ALTO or PAGE cannot say: a point past the page's edge, an odd id, a line's confidence.

A writer makes a strictly valid file, reads it back, and stores whatever came out different as remarks,
in a place that other tools pass over. A remark counts only while the part that it is about is as it was
written, so it never undoes a correction made elsewhere.
"""

import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from htr_tf.document import Cell, Document, Line, Page, PageWarning, Polygon, Region, Word
from htr_tf.formats.characters import printable
from htr_tf.formats.geometry import clipped
from htr_tf.formats.ids import make_distinct, parts, xml_name
from htr_tf.formats.tables import CELL_ID
from htr_tf.formats.words import matching_words
from htr_tf.formats.zones import segmonto_line, segmonto_zone

NAME = "htr-tf-remarks"

Part = Document | Page | Region | Line | Word


class _Remark(msgspec.Struct):
    checksum: int
    source: str | UnsetType = UNSET
    model: str | UnsetType = UNSET
    number: int | UnsetType | None = UNSET
    id: str | UnsetType = UNSET
    type: str | UnsetType = UNSET
    text: str | UnsetType = UNSET
    alternatives: list[str] | UnsetType = UNSET
    confidence: float | UnsetType | None = UNSET
    polygon: Polygon | UnsetType = UNSET
    baseline: Polygon | UnsetType = UNSET
    starts_paragraph: bool | UnsetType = UNSET
    cells: list[Cell] | UnsetType = UNSET
    rotation: int | UnsetType = UNSET
    warnings: list[PageWarning] | UnsetType = UNSET
    colour: str | UnsetType | None = UNSET
    chances: list[float] | UnsetType = UNSET


_FIELDS = _Remark.__struct_fields__[1:]
_UNCHECKED = ("rotation", "warnings", "colour", "chances")  # format version 1's checksums leave them out


def with_matching_words(document: Document) -> Document:
    def region(old: Region) -> Region:
        return replace(old, lines=[replace(line, words=matching_words(line)) for line in old.lines])

    pages = [replace(page, regions=[region(each) for each in page.regions]) for page in document.pages]
    return replace(document, pages=pages)


def valid_copy(document: Document) -> Document:
    """With only such characters, points and ids as the schemas allow and other tools can use."""
    copy = printable(document)
    copy.pages = [clipped(page) for page in copy.pages]
    for page in copy.pages:
        for part in parts(page):
            part.id = xml_name(part.id)
        make_distinct(page)
    return copy


def for_other_tools(document: Document, images: Mapping[int, str]) -> Document:
    """A valid copy of one page, which names its own image and has SegmOnto's types throughout."""
    [(number, _)] = document.numbered_pages
    copy = valid_copy(replace(document, source=images.get(number, document.source)))
    for region in copy.pages[0].regions:
        region.type = segmonto_zone(region.type)
        region.id += "_" * bool(CELL_ID.fullmatch(region.id))
        for line in region.lines:
            line.type = segmonto_line(line.type)
    return copy


def differences(read_back: Document, exact: Document) -> str:
    """The remarks, as JSON; empty if the file says it all."""
    remarks = {}
    for (key, found), (_, wanted) in zip(_keyed(read_back), _keyed(exact), strict=True):
        held = _values(found)
        if lost := {name: value for name, value in _values(wanted).items() if value != held[name]}:
            remarks[key] = {"checksum": _checksum(found), **lost}
    return json.dumps(remarks, separators=(",", ":"), default=vars) if remarks else ""


def restore(document: Document, text: str) -> Document:
    try:
        remarks = msgspec.json.decode(text, type=dict[str, _Remark])
    except (msgspec.DecodeError, RecursionError):
        return document  # the file is whole without them
    for key, part in list(_keyed(document)):
        if (remark := remarks.get(key)) and remark.checksum == _checksum(part):
            for name in _values(part):
                if (value := getattr(remark, name)) is not UNSET:
                    setattr(part, name, value)
    return document


def _keyed(document: Document) -> Iterator[tuple[str, Part]]:
    yield "#document", document
    for page in document.pages[:1]:
        yield "#page", page
        yield from ((part.id, part) for part in parts(page))


def _values(part: Part) -> dict[str, Any]:
    return {name: value for name, value in vars(part).items() if name in _FIELDS}


def _checksum(part: Part) -> int:
    unchecked = (*_UNCHECKED, "model") if isinstance(part, Page) else _UNCHECKED
    values = {name: value for name, value in _values(part).items() if name not in unchecked}
    return zlib.crc32(json.dumps(values, sort_keys=True, default=vars).encode())
