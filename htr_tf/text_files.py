"""Text files as users save them."""

import re
from collections.abc import Sequence

import charset_normalizer

from htr_tf.errors import InputError

UNICODE = ("utf_8", "utf_16", "utf_32")
ANY_ENCODING = (*UNICODE, "kz1048")  # KZ-1048 reads Russian Windows-1251 too
# Windows-1251 saves a Kazakh letter as ?, and a Western code page reads as Cyrillic amid Latin.
_GARBLED = re.compile(r"\?[а-я]|[А-я]\?[А-я]|[a-z][а-я]|[A-Za-z][а-я][a-z]")


def decode_text(content: bytes, name: str, encodings: Sequence[str] = ANY_ENCODING) -> tuple[str, str]:
    """The text and the name of its encoding."""
    # With the smallest sample valid UTF-8 always wins; judged as prose, a table of letters can lose.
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
