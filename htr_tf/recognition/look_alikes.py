"""0 and О, 3 and З, 5 and Б where their own word cannot tell: by a table's column, or by the next word."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import pairwise

from htr_tf.recognition.reading import Reading, WordReading

_AS_DIGITS = str.maketrans("ОоOoЗзБбІIlЧч", "0000335611144")
_AS_LETTERS = str.maketrans("035", "ОЗБ")
_NUMBER = re.compile(r"[-+—–]?\d[\d\s.,:/%-]*")
_LETTER = re.compile(r"[^\W\d_]")
_ZEROS, _NAME = re.compile("[0О]{3}"), re.compile('[«"А-ЯӘҒҚҢӨҰҮҺІ]')
MAJORITY, FEWEST = 0.6, 2  # of a column's cells


def in_columns(readings: Sequence[Reading], columns: Sequence[Hashable]) -> list[Reading]:
    """A cell of look-alikes becomes a number among numbers, and a letter among single letters."""
    mended, places = list(readings), defaultdict(list)
    for place, column in enumerate(columns):
        if column is not None and readings[place].text:
            places[column].append(place)
    for own in places.values():
        for pattern, table in ((_NUMBER, _AS_DIGITS), (_LETTER, _AS_LETTERS)):
            odd = [place for place in own if not pattern.fullmatch(readings[place].text)]
            if len(own) - len(odd) >= max(MAJORITY * len(own), FEWEST):
                for place in odd:
                    mended[place] = _respelt(readings[place], table, pattern.fullmatch)
    return mended


def with_firms(words: Sequence[WordReading]) -> list[WordReading]:
    """Three zeros before a name, and after no number, are the ООО of a company."""
    mended = list(words)
    for place, (word, following) in enumerate(pairwise(words)):
        is_thousands = place and words[place - 1].text[-1].isdigit()
        if _ZEROS.fullmatch(word.text) and _NAME.match(following.text) and not is_thousands:
            mended[place] = _word_respelt(word, _AS_LETTERS)
    return mended


def _respelt(reading: Reading, table: dict[int, int], suits: Callable[[str], object]) -> Reading:
    is_changed = reading.words and suits(reading.text.translate(table))
    return Reading.of_words([_word_respelt(word, table) for word in reading.words]) if is_changed else reading


def _word_respelt(word: WordReading, table: dict[int, int]) -> WordReading:
    if (text := word.text.translate(table)) == word.text:
        return word
    others = {word.text: (1 - word.confidence) / 2} | word.rivals
    others.pop(text, None)
    return replace(word, text=text, alternatives=list(others), chances=list(others.values()))
