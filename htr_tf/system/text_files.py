"""Text files as users save them."""

import codecs
import io
import re
import zipfile
import zlib
from collections.abc import Sequence

from htr_tf.errors import InputError, LimitError, blamed, message

MAX_TEXT_BYTES = 20_000_000  # of a file that is brought for its text; a Word file may hold pictures too
MAX_TEXT_CHARACTERS = 1_000_000  # some 500 pages
MAX_WORD_XML_BYTES = 10_000_000

UNICODE = ("utf_8", "utf_16", "utf_32")
ANY_ENCODING = (*UNICODE, "kz1048")  # KZ-1048 reads Russian Windows-1251 too
# Windows-1251 saves a Kazakh letter as ?, and a Western code page reads as Cyrillic amid Latin.
_GARBLED = re.compile(r"\?[а-я]|[А-я]\?[А-я]|[a-z][а-я]|[A-Za-z][а-я][a-z]")
_WORD_CHARACTERS = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
_NOT_PLAIN_TEXT = (b"%PDF", b"{\\rtf")


def decode_text(content: bytes, name: str, encodings: Sequence[str] = ANY_ENCODING) -> tuple[str, str]:
    """The text and the name of its encoding."""
    import charset_normalizer  # most runs read no text, and start sooner without it

    # With the smallest sample valid UTF-8 always wins; judged as prose, a table of letters can lose.
    content = content.removeprefix(codecs.BOM_UTF8)  # or the mark would be that sample
    match = charset_normalizer.from_bytes(content, steps=1, chunk_size=1, cp_isolation=list(encodings)).best()
    if match is None:
        raise InputError(f"{name}: not text in a known encoding; save it as UTF-8")
    return str(match), match.encoding


def decode_labels(content: bytes, name: str, encodings: Sequence[str] = ANY_ENCODING) -> str:
    text, encoding = decode_text(content, name, encodings)
    if encoding not in UNICODE and (garbled := _GARBLED.search(text)):
        raise InputError(
            f"{name}: its code page has lost or changed letters ({garbled[0]}); save it as UTF-8"
        )
    return text


def text_in(content: bytes, name: str) -> str:
    """Of a transcription or a dictation: plain text in any usual encoding, or a Word document."""
    if len(content) > MAX_TEXT_BYTES:
        raise _too_long(name)
    if content.startswith(b"PK\3\4"):
        text = _word_text(content, name)
    else:
        is_binary = b"\0\0\0\0" in content[:4096] or content.startswith(_NOT_PLAIN_TEXT)
        text = None if is_binary else decode_labels(content, name)
    if text is None or "\0" in text:
        raise InputError(message("{name}: not plain text or a Word document (.docx)", name=name))
    if len(text) > MAX_TEXT_CHARACTERS:
        raise _too_long(name)
    return text


def _word_text(content: bytes, name: str) -> str | None:
    """Only the main part is unpacked, where python-docx would unpack them all, whatever their size."""
    from lxml import etree

    def parsed(part: str) -> "etree._Element":
        with archive.open(part.lstrip("/")) as file:
            if len(xml := file.read(MAX_WORD_XML_BYTES + 1)) > MAX_WORD_XML_BYTES:
                raise _too_long(name)
        return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = {
                one.get("Type", "").rpartition("/")[2]: one.get("Target") for one in parsed("_rels/.rels")
            }
            body = parsed(parts["officeDocument"] or "").find("{*}body")
    except (KeyError, ValueError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error, etree.LxmlError):
        return None
    if body is None:
        return None
    # Tab stops, the second copy of a text box, and the old place of moved text.
    etree.strip_elements(body, "{*}pPr", "{*}Fallback", "{*}moveFrom")
    nodes = body.iter(*(f"{{*}}{tag}" for tag in ("t", *_WORD_CHARACTERS)))
    pieces = (_WORD_CHARACTERS.get(node.tag.rpartition("}")[2]) or node.text or "" for node in nodes)
    return "".join(pieces).removeprefix("\n")


def _too_long(name: str) -> LimitError:
    return blamed(LimitError(message("too large to be a transcription or a dictation; split it")), name)
