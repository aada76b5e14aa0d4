"""Which pages of a file are wanted."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from htr_tf.errors import InputError, UsageError, blamed, message

Pages = str | int | Iterable[int] | None

_SPAN = re.compile(r"(?P<first>[0-9]{1,9})(?:(?P<dash>[-–])(?P<last>[0-9]{1,9})?)?")
_TO_THE_END = 10**9


@dataclass(frozen=True)
class Selection:
    spans: tuple[range, ...] = (range(1, _TO_THE_END),)

    @classmethod
    def of(cls, pages: Pages) -> "Selection":
        """From numbers, or text such as 1-3,7,10-. None means all."""
        if pages is None:
            return cls()
        text = str(pages) if isinstance(pages, str | int) else ",".join(map(str, pages))
        return cls(tuple(_span(re.sub(r"\s*([-–])\s*", r"\1", part.strip())) for part in text.split(",")))

    @property
    def label(self) -> str:
        """Empty for all pages."""
        return "" if self == Selection() else "".join(f" {span.start}-{span.stop - 1}" for span in self.spans)

    def among(self, count: int, name: str) -> list[int]:
        """The numbers in order, each once. Those past the end are left out, since files differ in length."""
        numbers = [number for number in range(1, count + 1) if any(number in span for span in self.spans)]
        if not numbers:
            cause = message("has none of the pages asked for; its last is page {count}", count=count)
            raise blamed(InputError(cause), name)
        return numbers


def _span(text: str) -> range:
    if match := _SPAN.fullmatch(text):
        first = int(match["first"])
        last = int(match["last"] or _TO_THE_END) if match["dash"] else first
        if 1 <= first <= last:
            return range(first, last + 1)
    raise UsageError(message("pages are counted from 1 and given as in 1-3,7, not as '{text}'", text=text))
