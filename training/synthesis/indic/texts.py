"""What the synthetic hands write. No word that is kept for testing is ever among it."""

import argparse
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from htr_tf.errors import InputError
from training.synthesis.composed_sets import is_test_word
from training.synthesis.indic.scripts import NON_JOINER, SCRIPTS, SIGNS, Script
from training.synthesis.materials import Materials
from training.synthesis.texts import pick
from training.train import exit_on_error

INVENTED_SHARE = 0.35  # of words: running text alone leaves most syllables rare
_PLAIN = str.maketrans("‘’“”–—", "''\"\"--", "\u200b\u200c\u200d")


def holds_test_word(token: str) -> bool:
    return any(map(is_test_word, re.findall("[\u0b80-\u0cff]+", token.replace(NON_JOINER, ""))))


@cache
def training_sentences(script: Script, materials: Path | None) -> list[list[str]]:
    """The materials' text, without the test words and whatever the script's hands cannot write."""
    text = unicodedata.normalize("NFC", Materials(materials).text(script.language).translate(_PLAIN))
    fit = {word for word in set(text.split()) if not (script.syllable.sub("", word) or holds_test_word(word))}
    return [words for line in text.splitlines() if (words := [word for word in line.split() if word in fit])]


def endless_words(
    script: Script, materials: Path | None, longest: int, rng: np.random.Generator
) -> Iterator[str]:
    """Words of the text and invented ones, cut to at most `longest` syllables."""
    sentences = training_sentences(script, materials)
    while True:
        if sentences and rng.random() > INVENTED_SHARE:
            syllables = script.syllable.findall(pick(pick(sentences, rng), rng))
            start = rng.integers(max(len(syllables) - longest, 0) + 1)
            word = "".join(syllables[start : start + longest])
        else:
            word = _invented(script, rng)
        if not holds_test_word(word):
            yield word


def _invented(script: Script, rng: np.random.Generator) -> str:
    if rng.random() < 0.04:
        return str(rng.integers(10 ** rng.integers(1, 5))) + pick(("", "", *SIGNS), rng)
    word = NON_JOINER.join(pick(script.syllables, rng) for _ in range(rng.integers(1, 7)))
    return word + pick(SIGNS[10:], rng) * (rng.random() < 0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a language's text without the test words.")
    parser.add_argument("data", type=Path, help="the folder that holds text/")
    parser.add_argument("language", choices=list(SCRIPTS))
    parser.add_argument("output", type=Path, help="a new text file, for `training.train language`")
    arguments = parser.parse_args()
    if not (sentences := training_sentences(SCRIPTS[arguments.language], arguments.data)):
        raise InputError(f"{arguments.data}: has no text/{arguments.language}.txt.xz")
    with arguments.output.open("x", encoding="utf-8") as file:
        file.writelines(" ".join(words) + "\n" for words in sentences)


if __name__ == "__main__":
    with exit_on_error():
        main()
