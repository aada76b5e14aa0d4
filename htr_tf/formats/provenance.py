"""What an export says of its own making."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime

from htr_tf.document import Document
from htr_tf.errors import UsageError
from htr_tf.version import VERSION

SOFTWARE = "htr-tf"
CREATOR = f"{SOFTWARE} {VERSION}"


def models(documents: Sequence[Document]) -> str:
    return ", ".join(dict.fromkeys(document.model for document in documents))


def credit(documents: Sequence[Document]) -> str:
    return f"{CREATOR}, model: {models(documents)}"


def timestamp() -> datetime:
    """For formats that demand a date. It is never the clock's, so that equal documents give equal files."""
    seconds = os.environ.get("SOURCE_DATE_EPOCH") or "0"
    try:
        return datetime.fromtimestamp(int(seconds), UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise UsageError(f"SOURCE_DATE_EPOCH is {seconds!r}: expected seconds since 1970") from error
