"""The frozen composed test words of Kannada and Tamil, and the words that training may compose instead."""

import argparse
import hashlib
import lzma
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from htr_tf.corpora import open_corpus
from htr_tf.errors import InputError
from htr_tf.geometry.pixels import to_grey
from htr_tf.recognition.hmm.spelling import Speller
from training.synthesis.composed import Composer
from training.train import exit_on_error

SEED = 0
COUNT, LISTED = 500, 1000
LENGTHS = range(2, 9)  # in letters


@dataclass(frozen=True)
class Script:
    language: str
    word: str  # a pattern
    checksum: str  # of the test words


SCRIPTS = {
    # Kannada stacks a consonant that follows a virama under the one before it, and of such stacks the
    # letters hold only ಕ್ಷ. Words with any other cannot be composed.
    "kannada": Script("kn", r"(?:ಕ್ಷ|[\u0c80-\u0ccc\u0cd5-\u0ce3])+\u0ccd?", "589f14fa5f177db2"),
    "tamil": Script("ta", r"[\u0b82-\u0bd7]+", "4116e6b124815bdb"),
}


@dataclass(frozen=True)
class ComposedWords:
    images: list[np.ndarray]
    texts: list[str]
    word_list: list[str]  # the texts and as many other words, sorted

    @property
    def checksum(self) -> str:
        digest = hashlib.sha256(ascii((self.texts, self.word_list)).encode())
        for image in self.images:
            digest.update(ascii(image.shape).encode() + image.tobytes())
        return digest.hexdigest()[:16]


def is_test_word(word: str) -> bool:
    """A quarter of all words are kept for testing. Training must neither compose them nor model them."""
    return hashlib.sha256(word.encode()).digest()[0] < 64


def vocabulary(data: Path, script: str, alphabet: Sequence[str], *, test: bool) -> list[list[str]]:
    """The letters of each word of the script's text that can be composed, for testing or for training."""
    text = lzma.decompress((data / "text" / f"{SCRIPTS[script].language}.txt.xz").read_bytes()).decode()
    words = sorted({word.strip(".,;:!?\"'()‘’“”") for word in text.split()})
    speller, pattern = Speller(alphabet), re.compile(SCRIPTS[script].word)
    spellings = (
        speller.spell(word) for word in words if pattern.fullmatch(word) and is_test_word(word) == test
    )
    return [[alphabet[index] for index in spelling] for spelling in spellings if len(spelling) in LENGTHS]


def compose_words(composer: Composer, words: list[list[str]], count: int, seed: int) -> ComposedWords:
    rng = random.Random(seed)
    listed = rng.sample(words, min(LISTED, len(words)))
    images = [composer.compose(letters, rng) for letters in listed[:count]]
    texts = ["".join(letters) for letters in listed]
    return ComposedWords(images, texts[:count], sorted(texts))


def _split_composer(data: Path, script: str, split: str) -> Composer:
    corpus = open_corpus(data / "letters" / f"{script}.zip")
    return Composer((to_grey(corpus.image(sample)), sample.text) for sample in corpus.select(split))


def validation_words(data: Path, script: str) -> ComposedWords:
    """Words to make choices on, from the validation split's letters. No training text holds them."""
    composer = _split_composer(data, script, "validation")
    frozen = set(frozen_words(data, script).word_list)
    words = vocabulary(data, script, composer.alphabet, test=True)
    return compose_words(composer, [word for word in words if "".join(word) not in frozen], COUNT, SEED)


def frozen_words(data: Path, script: str) -> ComposedWords:
    """The test words, made anew from the test split's letters and checked against the recorded checksum."""
    composer = _split_composer(data, script, "test")
    words = compose_words(composer, vocabulary(data, script, composer.alphabet, test=True), COUNT, SEED)
    if words.checksum != SCRIPTS[script].checksum:
        raise InputError(
            f"{data}: gives {script} test words with checksum {words.checksum}, "
            f"not the frozen ones ({SCRIPTS[script].checksum}); its letters or text differ"
        )
    return words


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the frozen composed test words as a corpus.")
    parser.add_argument("data", type=Path, help="the folder that holds letters/ and text/")
    parser.add_argument("script", choices=list(SCRIPTS))
    parser.add_argument("output", type=Path, help="a new folder for the images, labels.tsv and list.txt")
    parser.add_argument("--validation", action="store_true", help="other words, of the validation letters")
    arguments = parser.parse_args()
    words = (validation_words if arguments.validation else frozen_words)(arguments.data, arguments.script)
    arguments.output.mkdir(parents=True)
    for number, image in enumerate(words.images):
        Image.fromarray(image).save(arguments.output / f"{number}.png")
    labels = "".join(f"{number}.png\t{text}\ttest\n" for number, text in enumerate(words.texts))
    (arguments.output / "labels.tsv").write_text(labels, encoding="utf-8")
    (arguments.output / "list.txt").write_text("\n".join(words.word_list) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with exit_on_error():
        main()
