"""An offline reader of handwriting: `Reader().read("page.jpg").text`."""

from typing import TYPE_CHECKING

from htr_tf.document import Cell, Document, Line, Page, PageWarning, Region, Word
from htr_tf.errors import HtrError, InputError, LimitError, ModelError, OutputError, UsageError
from htr_tf.version import VERSION as __version__

if TYPE_CHECKING:
    from htr_tf.reader import Reader

__all__ = [
    "Cell",
    "Document",
    "HtrError",
    "InputError",
    "LimitError",
    "Line",
    "ModelError",
    "OutputError",
    "Page",
    "PageWarning",
    "Reader",
    "Region",
    "UsageError",
    "Word",
    "__version__",
]


def __getattr__(name: str) -> type["Reader"]:
    """Loads OpenCV and the runtime on first use, so that `htr-tf --help` need not wait for them."""
    if name != "Reader":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from htr_tf.reader import Reader

    return Reader
