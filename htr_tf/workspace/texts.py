"""The text in a file that a user brings as a transcription."""

import io
import zipfile

import docx
from lxml import etree

from htr_tf.errors import InputError, message
from htr_tf.text_files import decode_labels

MAX_UNPACKED_BYTES = 200_000_000


def text_in(content: bytes, name: str) -> str:
    """Plain text in any usual encoding, or a Word document."""
    try:
        if not zipfile.is_zipfile(io.BytesIO(content)):
            text = decode_labels(content, name)
            if "\0" not in text and not text.startswith(("%PDF", "{\\rtf")):
                return text
        elif (
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).filelist) < MAX_UNPACKED_BYTES
        ):
            return "\n".join(part.text for part in docx.Document(io.BytesIO(content)).element.xpath("//w:p"))
    except (InputError, KeyError, ValueError, zipfile.BadZipFile, etree.LxmlError):
        pass
    raise InputError(message("{name}: not plain text or a Word document (.docx); paste its text", name=name))
