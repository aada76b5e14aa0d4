"""Finds the damage that decoders pass over in silence, showing a blank or garbled page."""

import io
import os
import re
import zlib

from PIL import Image
from PIL import TiffImagePlugin as tiff

from htr_tf.document import PageWarning
from htr_tf.errors import InputError, message

MAX_LOSS = 0.03  # of a picture; with less, the page is read and gets a warning
SOME_LOSS = 0.001  # stands for damage of unknown extent

_CHUNK = 1 << 24
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
_JPEG_DAMAGE = re.compile(r"premature end|bad (huffman|arithmetic) code|instead of RST", re.IGNORECASE)
_END_OF_FAX = 4  # bytes


def damaged(detail: str) -> InputError:
    return InputError(message("cut off or damaged ({detail})", detail=detail))


def undecodable(detail: str) -> InputError:
    return InputError(
        message("its compression cannot be decoded here ({detail}); save it as PNG or JPEG", detail=detail)
    )


def judge(loss: float) -> list[PageWarning]:
    """Raises if too much of a page's picture is lost."""
    if loss > MAX_LOSS:
        raise damaged(message("about {percent}% of the picture is lost", percent=round(100 * min(loss, 1))))
    note = message("a small part of the picture is damaged; check the text against the original")
    return [PageWarning("damaged", note)] if loss else []


def jpeg_loss(content: bytes) -> float:
    """The share of the picture that is lost. Pillow and PDFium both hide libjpeg's complaints."""
    import simplejpeg

    if b"\xff\xd8" not in content[:1024]:
        return 1
    try:
        simplejpeg.decode_jpeg(content, "GRAY", min_width=1, min_height=1, strict=True)
    except ValueError as error:
        complaint = str(error)
    else:
        return 0
    if left_over := _LEFT_OVER.search(complaint):  # some scanners pad the data, which does no harm
        end = content.rfind(b"\xff\xd9")
        unused = len(content[max(0, end - int(left_over[1])) : end].strip(b"\0\xff"))
        return unused / len(content) if unused > 64 else 0
    if not _JPEG_DAMAGE.search(complaint):
        return 0
    try:
        small = simplejpeg.decode_jpeg(content, "GRAY", min_width=1, min_height=1, strict=False)
    except ValueError:
        return 1
    grey_rows = float((small == 128).all(axis=(1, 2)).mean())  # what libjpeg puts for missing data
    lacks_only_its_end_marker = "end of JPEG file" in complaint and not grey_rows
    return 0 if lacks_only_its_end_marker else max(grey_rows, SOME_LOSS)


def group_4(image: Image.Image) -> bytes:
    """A black-and-white image in fax coding, in which its white is called black."""
    image.save(file := io.BytesIO(), "TIFF", compression="group4", strip_size=2**31 - 1)
    with tiff.TiffImageFile(io.BytesIO(file.getvalue())) as saved:
        (start,), (length,) = saved.tag_v2[tiff.STRIPOFFSETS], saved.tag_v2[tiff.STRIPBYTECOUNTS]
    return file.getvalue()[start : start + length]


def fax_loss(content: bytes, width: int, height: int) -> float:
    """Group 4 has no checksum, but a picture has one coding: what was decoded must code to the same bytes."""
    header = tiff.ImageFileDirectory_v2()
    header.update(
        {
            tiff.IMAGEWIDTH: width,
            tiff.IMAGELENGTH: height,
            tiff.COMPRESSION: 4,
            tiff.PHOTOMETRIC_INTERPRETATION: 1,
            tiff.STRIPOFFSETS: 0,
            tiff.STRIPBYTECOUNTS: len(content),
        }
    )
    header.save(file := io.BytesIO())
    file.write(content)
    try:
        with Image.open(file, formats=["TIFF"]) as image:
            recoded = group_4(image.copy())
    except OSError:
        return 1
    length, stored = len(recoded), len(content.rstrip(b"\0"))
    agreed = len(os.path.commonprefix([recoded, content]))  # noqa: RUF071 (bytes)
    # Anything may follow the end mark, which some writers leave out.
    if agreed == length or (agreed >= length - _END_OF_FAX and stored <= length + 2 * _END_OF_FAX):
        return 0
    # An encoder with habits of its own differs from the start, or by a few bytes in all.
    is_other_encoder = stored and abs(length / stored - 1) < (0.3 if agreed < 64 else 0.005)
    return 0 if is_other_encoder else max(1 - agreed / max(len(content), length), SOME_LOSS)


def inflated_size(content: bytes, limit: int = 2**32) -> int:
    """Raises if the Deflate data fails its checksum or is cut off. Stops counting past `limit`."""
    stream, size = zlib.decompressobj(), 0
    try:
        while not stream.eof and size <= limit:
            chunk = stream.decompress(content, _CHUNK)
            content, size = stream.unconsumed_tail, size + len(chunk)
            if not chunk and not content:
                break
    except zlib.error as error:
        raise damaged(message("its compressed data is garbled")) from error
    if size <= limit and not stream.eof and not _lacks_only_its_checksum(stream):
        raise damaged(message("its compressed data ends early"))
    return size


def _lacks_only_its_checksum(stream: "zlib._Decompress") -> bool:
    """Some PDF writers leave it out, or its last bytes. Then the next bytes are taken for it, and fail."""
    try:
        stream.decompress(bytes(4))
    except zlib.error as error:
        return "data check" in str(error)
    return False
