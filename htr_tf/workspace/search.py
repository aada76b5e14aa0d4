"""Finds a word in the stored pages, even where the model got a letter of it wrong."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from rapidfuzz import fuzz

from htr_tf.document import Line, Word
from htr_tf.workspace.store import PageSummary, Store

NEAR_ENOUGH = 80  # one letter in five may differ

# Without a Kazakh keyboard people type these, and the model mistakes the same pairs.
_WITHOUT_MARKS = str.maketrans("әғқңөұүһіiёй", "агкноуухииеи")

# Bengali books doubled a consonant after a reph until 1936, as in সর্ব্বদা and অর্দ্ধ.
_DOUBLED = re.compile("র্(?:([চজতদবময])্(?=\\1)|চ্(?=ছ)|দ্(?=ধ))")
_JOINERS = re.compile("[\u200c\u200d]")


@dataclass(frozen=True)
class Match:
    page: PageSummary
    line_index: int  # among the page's lines that have text
    start: int
    end: int
    score: float  # above 100 only if the letters are exactly those asked for

    @property
    def is_exact(self) -> bool:
        return self.score > 100

    def locate(self, store: Store) -> tuple[Line, list[Word]]:
        """The line, and the words of it that the match touches."""
        lines = [line for line in store.sheet(self.page.file.id, self.page.number).page.lines if line.text]
        line = lines[self.line_index]
        ends = accumulate(len(word.text) + 1 for word in line.words)
        return line, [
            word
            for word, end in zip(line.words, ends, strict=True)
            if end - 1 > self.start and end - 1 - len(word.text) < self.end
        ]


def search(store: Store, query: str) -> list[Match]:
    """The best match in each line that has one: exact ones first. Case is ignored; a stem finds its forms."""
    wanted = _lowered(unicodedata.normalize("NFC", " ".join(query.split())))
    if not wanted:
        return []
    matches = [
        Match(page, index, *found)
        for page in store.pages()
        for index, line in enumerate(_lowered(page.text).split("\n"))
        if (found := _find(wanted, line))
    ]
    return sorted(matches, key=lambda match: -match.score)


def _find(wanted: str, line: str) -> tuple[int, int, float] | None:
    if (start := line.find(wanted)) >= 0:
        return start, start + len(wanted), 101
    if respelt := _any_spelling(wanted).search(line):
        return *respelt.span(), 100
    # Without the margin RapidFuzz would score half of the word at a line's end, or a short line, as a match.
    margin = "\0" * len(wanted)
    padded = margin + line.translate(_WITHOUT_MARKS) + margin
    near = fuzz.partial_ratio_alignment(wanted.translate(_WITHOUT_MARKS), padded, score_cutoff=NEAR_ENOUGH)
    if near is None:
        return None
    start, end = max(near.dest_start - len(margin), 0), min(near.dest_end - len(margin), len(line))
    found = line[start:end]
    return end - len(found.lstrip()), start + len(found.rstrip()), near.score


@lru_cache(1)
def _any_spelling(wanted: str) -> re.Pattern[str]:
    """With or without the old doubling, and the joiners that only choose a conjunct's shape."""
    modern = _DOUBLED.sub("র্", _JOINERS.sub("", wanted)) or wanted
    pattern = re.escape(modern).replace("র্", "র্(?:[চজতদবময]্)?")
    return re.compile(pattern.replace("্", f"{_JOINERS.pattern}?্{_JOINERS.pattern}?"))


def _lowered(text: str) -> str:
    """Of the same length, so that places in it are places in the text. İ alone lowers to two characters."""
    return text.replace("İ", "i").lower()
