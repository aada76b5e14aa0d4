"""A searchable PDF: the user's own PDF, or each page's image, with invisible text on its writing."""

import io
from collections.abc import Sequence
from pathlib import Path

import pikepdf
from pikepdf import Name

from htr_tf.document import Document
from htr_tf.errors import InputError, blamed, message
from htr_tf.formats import provenance
from htr_tf.formats.characters import printable, printable_text
from htr_tf.formats.pdf.joining import join
from htr_tf.formats.pdf.overlay import overlaid
from htr_tf.formats.pdf.pictures import of_pictures
from htr_tf.images import is_pdf, open_pages

_KEPT_BY_QPDF = {"/DCTDecode", "/JPXDecode", "/CCITTFaxDecode", "/JBIG2Decode"}


def write(document: Document) -> bytes:
    pdf, is_own = _searchable(printable(document))
    if is_own:
        pdf.docinfo["/TextRecognition"] = provenance.credit([document])
    else:
        _sign(pdf, document.source, [document])
    return _saved(pdf)


def write_all(documents: Sequence[Document], title: str) -> bytes:
    parts = []
    for document in map(printable, documents):
        part, is_own = _searchable(document)
        numbers = (
            [number for number, _ in document.numbered_pages] if is_own else range(1, len(part.pages) + 1)
        )
        parts.append((document.source, part, [number - 1 for number in numbers if number <= len(part.pages)]))
    pdf = join(parts)
    _sign(pdf, title, documents)
    return _saved(pdf)


def _searchable(document: Document) -> tuple[pikepdf.Pdf, bool]:
    """The PDF, and whether it is the user's own."""
    if document.origin is None:
        if all(page.failure for page in document.pages):
            return of_pictures(document, None), False
        cause = message("a PDF shows the image, and this document has none (origin)")
        raise blamed(InputError(cause), document.source)
    with open_pages(document.origin, document.source) as images:
        origin = images.origin
        content = origin.read_bytes() if isinstance(origin, Path) else origin
        if is_pdf(content) and (pdf := overlaid(content, document, images)) is not None:
            return pdf, True
        return of_pictures(document, images), False


def _sign(pdf: pikepdf.Pdf, title: str, documents: Sequence[Document]) -> None:
    pdf.docinfo[Name.Title] = printable_text(title)
    pdf.docinfo[Name.Creator] = printable_text(provenance.credit(documents))


def _saved(pdf: pikepdf.Pdf) -> bytes:
    """qpdf compresses a file's index only if it may also recode pictures that are not Flate or JPEG yet."""
    pictures = (each for each in pdf.objects if isinstance(each, pikepdf.Stream))
    may_compress = all(_is_safe(each) for each in pictures if each.get(Name.Subtype) == Name.Image)
    pdf.save(
        file := io.BytesIO(),
        compress_streams=may_compress,
        stream_decode_level=pikepdf.StreamDecodeLevel.none,
        object_stream_mode=pikepdf.ObjectStreamMode.preserve,
        fix_metadata_version=False,
        encryption=pdf.is_encrypted or None,  # its maker's limits on printing and copying
        deterministic_id=not pdf.is_encrypted,
    )
    return file.getvalue()


def _is_safe(picture: pikepdf.Stream) -> bool:
    filters = picture.get(Name.Filter)
    if isinstance(filters, pikepdf.Array):
        return any(str(each) in _KEPT_BY_QPDF for each in list(filters))
    return str(filters) in {*_KEPT_BY_QPDF, "/FlateDecode"}
