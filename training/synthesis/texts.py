"""What the writers write: running text if there is any, invented words, numbers and punctuation."""

from collections.abc import Iterator, Mapping, Sequence
from string import ascii_lowercase, digits
from typing import TypeVar

import numpy as np

KAZAKH = "аәбвгғдеёжзийкқлмнңоөпрстуұүфхһцчшщъыіьэюя"
SIGNS = " " + digits + ".,-—:;!?()\"«»/%+=№'"
ALPHABET = SIGNS + KAZAKH + KAZAKH.upper() + ascii_lowercase + ascii_lowercase.upper()
PLAIN = str.maketrans({"–": "—", "“": '"', "”": '"', "„": '"', "‘": "'", "’": "'", "…": "..."})
LONGEST_WORD = 22

# Consonants that open a syllable, vowels and consonants that close it; Kazakh words keep to one set.
SYLLABLES = {
    "kk": [
        ("ббғғдджзққлллмммннпрссттш", "ааааыыыооұу", "йзққлммннңңпррстш"),
        ("ббггдджзкклллмммннпрссттш", "еееііііәөөүи", "йзкклммннңңпррстш"),
    ],
    "ru": [("бввгдджзккллммнннппррссттфхцчшщ", "аааееиииоооуыюяэ", "вйклмнрстхь")],
    "en": [("bcdfghjklmnpqrsttvwz", "aaeeiouy", "dglnrstx")],
}
NUMBER_SHAPES = ["{}", "{}", "{}", "{}.", "{}.", "{})", "({})", "{}-{}", "{}%", "{}/{}", "{}+{}", "{}={}"]
NUMBER_SHAPES += ["№{}", "{},{}", "{}.{}", "{}:{}"]
WORD_SHAPES = ["{},"] * 5 + ["{}."] * 5 + ["{}-"] * 3 + ["{}:", "{};", "{}!", "{}?", "({})", "«{}»", '"{}"']

Item = TypeVar("Item")


def pick(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.random() * len(items))]


class Texts:
    def __init__(self, running: Mapping[str, str], rng: np.random.Generator) -> None:
        """`running` is text by language (kk, ru, en); the words of a missing language are invented."""
        self._running, self._rng, self._known = running, rng, frozenset(ALPHABET)

    def stream(self, language: str) -> Iterator[str]:
        """What one writer writes, without end."""
        while True:
            yield from self.words(language, 3)

    def words(self, language: str, count: int) -> list[str]:
        """Some are invented or misspelt, so that the network cannot live on a lexicon."""
        words: list[str] = []
        while len(words) < count:
            if self._running.get(language) and self._rng.random() < 0.93:
                words += self._passage(self._running[language])
            else:
                words.append(self._invented(language))
        return [self._varied(word, language) for word in words[:count]]

    def _passage(self, text: str) -> list[str]:
        start = int(self._rng.integers(len(text)))
        words = text[start : start + 60].translate(PLAIN).split()[1:-1]
        return [word for word in words if len(word) <= LONGEST_WORD and self._known.issuperset(word)]

    def _invented(self, language: str) -> str:
        rng = self._rng
        openers, vowels, closers = pick(SYLLABLES[language], rng)
        syllables = [
            pick(openers, rng) + pick(vowels, rng) + pick(closers, rng) * (rng.random() < 0.45)
            for _ in range(rng.integers(1, 5))
        ]
        return "".join(syllables)[int(rng.random() < 0.25) :]

    def _varied(self, word: str, language: str) -> str:
        rng = self._rng
        letters = ascii_lowercase if language == "en" else KAZAKH
        chance = rng.random()
        if chance < 0.025:
            numbers = [rng.integers(10 ** rng.integers(1, 5)) for _ in range(2)]
            return pick(NUMBER_SHAPES, rng).format(*numbers)
        if chance < 0.035:
            return pick(["—", "—", "-", "=", "+", pick(letters, rng).upper() + "."], rng)
        if chance < 0.05:
            return pick(letters + letters.upper(), rng)
        if chance < 0.11:  # rare letters get their turn
            word = "".join(pick(letters, rng) if rng.random() < 0.35 else letter for letter in word)
        if rng.random() < 0.09:
            word = word.capitalize()
        elif rng.random() < 0.03:
            word = pick(letters, rng).upper() + word[1:]
        if word.isalpha() and rng.random() < 0.06:
            return pick(WORD_SHAPES, rng).format(word) if rng.random() < 0.97 else f"{word[0]}'{word[1:]}"
        return word
