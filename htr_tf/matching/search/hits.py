"""Where a query stands on one page."""

from dataclasses import dataclass
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import LCSseq

from htr_tf.matching.search.likeness import likeness
from htr_tf.matching.search.passages import IndexedPage, Passage, Place
from htr_tf.matching.search.spelling import keys_of, letters_of, stem_of

RESPELT = 0.1  # what it costs that only the keys are the same

Kind = Literal["exact", "form", "similar"]
_KINDS: tuple[Kind, ...] = ("exact", "form", "similar")


@dataclass(frozen=True)
class Hit:
    source: str
    page: int
    line: int  # counted from 1 among the page's lines that have text
    line_id: str
    text: str  # the line, and the next too if the hit runs on into it
    start: int  # of the hit in the text
    end: int
    kind: Kind  # as asked for; in another form or spelling; or perhaps misread
    cost: float  # the lower, the surer


@dataclass(frozen=True)
class _Stretch:
    first: Place
    last: Place
    kind: Kind
    cost: float


def hits_on(page: IndexedPage, source: str, words: list[str]) -> list[Hit]:
    """The best hit that starts in each line. Several words must follow one another."""
    stretches = _stretches_of(words[0], page)
    for word in words[1:]:
        following = _stretches_of(word, page) if stretches else []
        stretches = [
            _Stretch(
                head.first, tail.last, max(head.kind, tail.kind, key=_KINDS.index), head.cost + tail.cost
            )
            for head in stretches
            for tail in following
            if _follows(head.last, tail.first, page)
        ]
    best = {stretch.first.line: stretch for stretch in sorted(stretches, key=lambda one: -one.cost)}
    return [_hit(page, source, best[line]) for line in sorted(best)]


def _stretches_of(word: str, page: IndexedPage) -> list[_Stretch]:
    stretches = []
    for wanted in keys_of(word):
        least = min(len(stem_of(wanted)), len(wanted) // 2 + 1)
        near = process.extract(wanted, page.keys, scorer=LCSseq.similarity, score_cutoff=least, limit=None)
        for key, _, index in near:
            if likeness(wanted, key, 0.0):
                stretches.append(_judged(word, wanted, key, page.passage(page.owners[index]), page))
    return list(filter(None, stretches))


def _judged(word: str, wanted: str, key: str, passage: Passage, page: IndexedPage) -> _Stretch | None:
    like = likeness(wanted, key, passage.confidence, whole=passage.is_guess)
    if like is None:
        return None
    cost = like.cost + passage.readings[key]
    if like.errors or passage.readings[key]:
        return _Stretch(passage.first, passage.last, "similar", cost)
    if letters_of(passage.text_in(page.lines)) == letters_of(word):
        return _Stretch(passage.first, passage.last, "exact", cost)
    return _Stretch(passage.first, passage.last, "form", cost + RESPELT)


def _follows(one: Place, other: Place, page: IndexedPage) -> bool:
    """With nothing but punctuation between them."""
    if (one.line, one.end) > (other.line, other.start) or other.line > one.line + 1:
        return False
    text = page.lines[one.line][1]
    if other.line == one.line:
        return not letters_of(text[one.end : other.start])
    return not letters_of(text[one.end :] + page.lines[other.line][1][: other.start])


def _hit(page: IndexedPage, source: str, stretch: _Stretch) -> Hit:
    first, last = stretch.first, stretch.last
    texts = [text for _, text in page.lines[first.line : last.line + 1]]
    end = sum(len(text) + 1 for text in texts[:-1]) + last.end
    line_id, text = page.lines[first.line][0], " ".join(texts)
    return Hit(
        source, page.number, first.line + 1, line_id, text, first.start, end, stretch.kind, stretch.cost
    )
