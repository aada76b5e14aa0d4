"""What checking finds on a page, and which pages are one pupil's."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count

from htr_tf.document import PageWarning, Polygon
from htr_tf.errors import Message, message

_OF_SPELLING = {
    "vowel": message("Vowel"),
    "voicing": message("Voiced or voiceless consonant"),
    "kazakh letter": message("Kazakh letter"),
    "double": message("Doubled letter"),
    "letter": message("Spelling"),
    "word": message("Another word"),
}
KINDS: dict[str, Message] = _OF_SPELLING | {
    "joined": message("Written as one word"),
    "split": message("Written apart"),
    "hyphen": message("Hyphen"),
    "capital": message("Capital letter"),
    "punctuation": message("Punctuation"),
    "left out": message("Word left out"),
    "added": message("Word added"),
}
OVERLAP = 2  # words that a pupil may repeat after turning the page


@dataclass
class Difference:
    expected: str  # empty for an added word
    written: str  # empty for one left out
    sure: bool
    polygon: Polygon
    kind: str
    word: int  # its place in the text; an added word has that of the word before it
    context: str = ""
    accepted: bool | None = None  # the teacher's verdict

    @property
    def counts(self) -> bool:
        return self.sure if self.accepted is None else self.accepted

    @property
    def label(self) -> Message:
        return KINDS[self.kind]

    @property
    def is_of_spelling(self) -> bool:
        return self.kind in _OF_SPELLING


@dataclass
class CheckedPage:
    source: str
    number: int
    pupil: str
    differences: list[Difference] = field(default_factory=list)
    warnings: list[PageWarning] = field(default_factory=list)
    covers: tuple[int, int] | None = None  # the first and last dictated words that it holds


def link_pages(pages: Iterable[CheckedPage]) -> list[CheckedPage]:
    """A page that goes on where the last one stopped is the same pupil's. Other pupils get other names."""
    linked: list[CheckedPage] = []
    for page in pages:
        last = linked[-1] if linked else None
        if last and last.covers and page.covers and _goes_on(last.covers, page.covers):
            linked[-1] = _without_left_out(last, range(page.covers[0], 10**9))
            linked.append(replace(_without_left_out(page, range(page.covers[0])), pupil=last.pupil))
        else:
            taken = {other.pupil for other in linked}
            names = (page.pupil if number == 1 else f"{page.pupil} ({number})" for number in count(1))
            linked.append(replace(page, pupil=next(name for name in names if name not in taken)))
    return linked


def _goes_on(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return other[0] > max(one[1] - OVERLAP, one[0]) and other[1] > one[1]


def _without_left_out(page: CheckedPage, words: range) -> CheckedPage:
    kept = [one for one in page.differences if one.kind != "left out" or one.word not in words]
    return replace(page, differences=kept)
