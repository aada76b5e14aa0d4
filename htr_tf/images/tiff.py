"""A TIFF's pages. Pillow alone takes a broken list of them for a shorter one, and a garbled page for good."""

import io
import struct
from typing import BinaryIO

from PIL import TiffImagePlugin as tiff

from htr_tf.errors import message
from htr_tf.images.damage import damaged, fax_loss, inflated_size, jpeg_loss, undecodable
from htr_tf.images.limits import check_page_count

_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101
_GROUP_4, _JPEG, _DEFLATE = 4, 7, (8, 32946)
_UNKNOWN = "unknown"
_NOT_DECODED = {
    9: "JBIG",
    10: "JBIG",
    33003: "JPEG 2000",
    33005: "JPEG 2000",
    34661: "JBIG",
    34712: "JPEG 2000",
    34887: "LERC",
    50001: "WebP",
    50002: "JPEG XL",
    52546: "JPEG XL",
}
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def list_pages(stream: BinaryIO) -> list[int | None]:
    """Each page's frame. A last None stands for those that are lost where the list breaks off."""
    stream.seek(0)
    head = stream.read(16)
    is_big = b"+" in head[2:4]
    directory = tiff.ImageFileDirectory_v2(head if is_big else head[:8])
    pages: list[int | None] = []
    seen: set[int] = set()
    while directory.next and directory.next not in seen:
        seen.add(directory.next)
        check_page_count(len(seen))
        if not _load_next(directory, stream):
            if not pages:
                raise damaged(message("its header cannot be read"))
            return [*pages, None]
        # Pillow opens no file, and passes no page, whose compression it has no name for.
        tiff.COMPRESSION_INFO.setdefault(directory.get(tiff.COMPRESSION, 1), _UNKNOWN)
        if not directory.get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
            pages.append(len(seen) - 1)
    return pages or [0]


def _load_next(directory: tiff.ImageFileDirectory_v2, stream: BinaryIO) -> bool:
    place, directory.next = directory.next, -1  # it is set last, and a failure is only warned of
    try:
        stream.seek(place)
        directory.load(stream)
        return directory.next >= 0 and tiff.IMAGEWIDTH in directory
    except (OSError, ValueError, OverflowError, struct.error):
        return False


def check_compression(tags: tiff.ImageFileDirectory_v2) -> None:
    code = tags.get(tiff.COMPRESSION, 1)
    if code in _NOT_DECODED or tiff.COMPRESSION_INFO[code] == _UNKNOWN:
        raise undecodable(f"TIFF, {_NOT_DECODED.get(code, code)}")


def loss(tags: tiff.ImageFileDirectory_v2, stream: BinaryIO) -> float:
    """The share of the page's picture that is damaged."""
    code, width, height = tags.get(tiff.COMPRESSION, 1), tags[tiff.IMAGEWIDTH], tags[tiff.IMAGELENGTH]
    if code not in (_GROUP_4, _JPEG, *_DEFLATE):
        return 0
    is_tiled = tiff.TILEOFFSETS in tags
    places = (
        (tiff.TILEOFFSETS, tiff.TILEBYTECOUNTS) if is_tiled else (tiff.STRIPOFFSETS, tiff.STRIPBYTECOUNTS)
    )
    rows, end = tags.get(tiff.ROWSPERSTRIP) or height, stream.seek(0, io.SEEK_END)
    losses = []
    for index, (start, length) in enumerate(zip(*(tags.get(tag, ()) for tag in places), strict=False)):
        stream.seek(start)
        part = stream.read(min(length, end))
        if code != _JPEG and tags.get(tiff.FILLORDER) == 2:
            part = part.translate(_REVERSED_BITS)
        if code == _JPEG:
            tables = tags.get(tiff.JPEGTABLES)
            losses.append(jpeg_loss(tables[:-2] + part[2:] if tables and part[:1] == b"\xff" else part))
        elif code in _DEFLATE:
            inflated_size(part)
        elif is_tiled:
            losses.append(fax_loss(part, tags[tiff.TILEWIDTH], tags[tiff.TILELENGTH]))
        elif index * rows < height:
            losses.append(fax_loss(part, width, min(rows, height - index * rows)))
    return sum(losses) / max(len(losses), 1)
