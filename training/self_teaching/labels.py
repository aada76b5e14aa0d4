"""A model's readings as labels: which words to trust, and which lines a person should type instead."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from htr_tf.recognition.reading import Reading
from training.self_teaching.pages import PageLine

SURE, SURE_IF_RECURRING = 0.55, 0.25  # a word's confidence
RECURRING = 2  # other pages on which it was read surely
WHOLE_LINE = 0.7  # a line this sure is taken with its doubtful words, which teach the most
TAUGHT_LINES, TAUGHT_A_PAGE = 20, 2
LEGIBLE_LINE, FEWEST_LETTERS = 0.2, 12  # anything less may be a formula or a drawing

Read = Sequence[tuple[PageLine, Reading]]


def recurring_words(read: Read) -> set[str]:
    found = {
        (line.source, line.page, _bare(word.text))
        for line, reading in read
        for word in reading.words
        if word.confidence >= SURE
    }
    return {
        word
        for word, pages in Counter(word for *_, word in found).items()
        if pages >= RECURRING and len(word) > 3
    }


def trusted_pieces(read: Read) -> Iterator[tuple[np.ndarray, str]]:
    """Runs of trusted words, cut out of their lines."""
    recurring = recurring_words(read)
    for line, reading in read:
        words, is_whole = reading.words, reading.confidence >= WHOLE_LINE
        trusted = [
            is_whole or word.confidence >= (SURE_IF_RECURRING if _bare(word.text) in recurring else SURE)
            for word in words
        ]
        borders = [0, *((a.span[1] + b.span[0]) / 2 for a, b in pairwise(words)), 1]
        columns = np.multiply(borders, line.crop.shape[1]).round().astype(int)
        for is_trusted, group in groupby(range(len(words)), trusted.__getitem__):
            places = list(group)
            text = " ".join(words[place].text for place in places)
            if is_trusted and len(text) > 2:
                yield line.crop[:, columns[places[0]] : columns[places[-1] + 1] + 1], text


def lines_to_teach(read: Read) -> list[tuple[PageLine, Reading]]:
    """Those with the most letters in doubt, spread over the pages."""

    def doubt(reading: Reading) -> float:
        return sum((1 - word.confidence) * sum(map(str.isalpha, word.text)) for word in reading.words)

    legible = [
        (line, reading)
        for line, reading in read
        if reading.confidence > LEGIBLE_LINE and len(reading.text) >= FEWEST_LETTERS and _is_prose(reading)
    ]
    legible.sort(key=lambda item: -doubt(item[1]))
    taken, turns = Counter[tuple[str, int]](), {}
    for line, _ in legible:
        turns[line] = taken[line.source, line.page] // TAUGHT_A_PAGE
        taken[line.source, line.page] += 1
    return sorted(legible, key=lambda item: turns[item[0]])[:TAUGHT_LINES]


def _is_prose(reading: Reading) -> bool:
    """A formula reads as scraps and signs, and cannot be typed."""
    words = [word.text for word in reading.words if sum(map(str.isalpha, word.text)) > 2]
    return len(" ".join(words)) > 0.6 * len(reading.text)


def _bare(text: str) -> str:
    return re.sub(r"^[(«\"]+|[.,:;!?)»\"।]+$", "", text.lower())
