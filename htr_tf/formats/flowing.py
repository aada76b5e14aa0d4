"""Plain text with each paragraph on one line."""

from htr_tf.document import Document


def write(document: Document) -> bytes:
    return f"{document.flowing_text}\n".encode()
