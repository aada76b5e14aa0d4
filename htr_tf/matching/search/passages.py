"""A page as the index keeps it: its lines, and every stretch of them that may be one written word."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product
from math import log
from typing import NamedTuple

import msgspec

from htr_tf.document import DOUBTFUL, Line, Page, Word
from htr_tf.matching.search.spelling import keys_of, letters_of

ALTERNATIVE = 0.3  # what it costs that a reading is not the best one
CHANCE_WEIGHT = 0.3  # a decoder is too sure of its choice, so the logarithm of a chance counts for less
JOINED = 1.0  # what it costs to suppose that a space, or the end of a line, fell inside a word
MAX_KEY = 60

_TOKEN = re.compile(r"\S+")
_PART = re.compile(r"[^-‐–—/.,;:()]+")
_HYPHENS = tuple("-‐‑¬=\u00ad")


class Place(NamedTuple):
    line: int  # counted from 0 among the lines that have text
    start: int
    end: int


class Passage(msgspec.Struct, array_like=True):
    first: Place
    last: Place  # another only where two words are joined
    confidence: float
    readings: dict[str, float]  # what it costs to read each key here
    is_guess: bool = False  # joined, with no hyphen to say so

    def text_in(self, lines: list[tuple[str, str]]) -> str:
        places = dict.fromkeys([self.first, self.last])
        return "".join(lines[line][1][start:end] for line, start, end in places)


class IndexedPage(msgspec.Struct, array_like=True):
    """Laid out so that a search decodes only the passages that come into question."""

    number: int
    lines: list[tuple[str, str]]  # id and text
    encoded: list[msgspec.Raw]
    keys: list[str]  # of every reading of every passage
    owners: list[int]  # the passage of each key

    def passage(self, index: int) -> Passage:
        return _decode(self.encoded[index])

    @property
    def passages(self) -> list[Passage]:
        return list(map(_decode, self.encoded))


_decode = msgspec.msgpack.Decoder(Passage).decode


class _Token(NamedTuple):
    place: Place
    word: Word
    region: int


def indexed(page: Page, number: int) -> IndexedPage:
    lines = [(place, line) for place, region in enumerate(page.regions) for line in region.lines if line.text]
    tokens = [
        _Token(Place(index, *span), word, region)
        for index, (region, line) in enumerate(lines)
        for span, word in _words(line)
        if keys_of(word.text)
    ]
    passages = [passage for token in tokens for passage in _alone(token)]
    passages += [passage for pair in pairwise(tokens) if (passage := _joined(*pair))]
    return IndexedPage(
        number,
        [(line.id, line.text) for _, line in lines],
        [msgspec.Raw(msgspec.msgpack.encode(passage)) for passage in passages],
        [key for passage in passages for key in passage.readings],
        [index for index, passage in enumerate(passages) for _ in passage.readings],
    )


def _words(line: Line) -> Iterator[tuple[tuple[int, int], Word]]:
    """The text is the truth: an imported or corrected line's words may not spell it."""
    known: dict[str, list[Word]] = {}
    for word in line.words:
        known.setdefault(letters_of(word.text), []).append(word)
    for token in _TOKEN.finditer(line.text):
        same = known.get(letters_of(token[0]))
        word = same.pop(0) if same else Word("", "", [], line.confidence)
        yield token.span(), word if word.text == token[0] else replace(word, text=token[0])


def _alone(token: _Token) -> Iterator[Passage]:
    word, (line, start, _) = token.word, token.place
    yield Passage(token.place, token.place, _confidence(word), _keyed(_readings(word)))
    parts = [part for part in _PART.finditer(word.text) if keys_of(part[0])]
    for part in parts if len(parts) > 1 else []:  # as in Усть-Каменогорск or А.С.Пушкин
        place = Place(line, start + part.start(), start + part.end())
        yield Passage(place, place, _confidence(word), _keyed([(part[0], 0.0)]))


def _joined(one: _Token, other: _Token) -> Passage | None:
    confidence = min(_confidence(one.word), _confidence(other.word))
    is_broken = one.place.line != other.place.line
    has_hyphen = is_broken and one.word.text.endswith(_HYPHENS)
    if not (has_hyphen or (one.region == other.region and (is_broken or confidence < DOUBTFUL))):
        return None
    # Only a break has both halves' alternatives: those of every doubtful pair would swamp the index.
    halves = [_readings(token.word)[: 3 if has_hyphen else 1] for token in (one, other)]
    extra = 0 if has_hyphen else JOINED
    readings = [(head + tail, extra + a + b) for (head, a), (tail, b) in product(*halves)]
    return Passage(one.place, other.place, confidence, _keyed(readings), not has_hyphen)


def _readings(word: Word) -> list[tuple[str, float]]:
    readings = [(word.text, 0.0)]
    for rank, text in enumerate(word.alternatives):
        # Older results, and other tools', have no chances: each takes half of the doubt that is left.
        chance = word.chances[rank] if rank < len(word.chances) else (1 - _confidence(word)) / 2 ** (rank + 1)
        readings.append((text, ALTERNATIVE - CHANCE_WEIGHT * log(min(max(chance, 1e-4), 1))))
    return readings


def _keyed(readings: list[tuple[str, float]]) -> dict[str, float]:
    costs: dict[str, float] = {}
    for text, cost in readings:
        for key in keys_of(text):
            costs.setdefault(key[:MAX_KEY], round(cost, 2))
    return costs


def _confidence(word: Word) -> float:
    return 1.0 if word.confidence is None else min(max(word.confidence, 0.0), 1.0)
