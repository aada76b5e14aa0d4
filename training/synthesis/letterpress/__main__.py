"""python -m training.synthesis.letterpress: writes the text for a language model of old Bengali print."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from htr_tf.errors import UsageError
from training.synthesis.letterpress.spelling import LITERARY, aged
from training.synthesis.letterpress.texts import BENGALI_DIGITS, printable, tidied
from training.synthesis.materials import TEXTS, Materials
from training.train import exit_on_error

ENGLISH_SENTENCES = 4000


def language_text(materials: Materials) -> Iterator[str]:
    """Each word that has an old spelling comes in both, so that the ink decides between them."""
    rng = np.random.default_rng(0)
    for sentence in tidied(materials.text("bn")).translate(BENGALI_DIGITS).splitlines():
        words = [word for word in sentence.split() if printable(word)]
        old = aged(" ".join(words), rng).split()
        first, second = (words, old) if rng.random() < 0.5 else (old, words)
        yield " ".join(first)
        # Whole sentences twice over would make every rare phrase look common.
        yield " ".join(other for word, other in zip(first, second, strict=True) if other != word)
    yield " ".join(rng.permutation(sorted(set(LITERARY.values()))))
    yield from tidied(materials.text("en")).splitlines()[:ENGLISH_SENTENCES]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.synthesis.letterpress", description=__doc__)
    parser.add_argument("--materials", type=Path, required=True, metavar="DIR")
    parser.add_argument("--output", type=Path, required=True, metavar="FILE", help="a new .txt file")
    arguments = parser.parse_args()
    materials = Materials(arguments.materials)
    if not materials.has(TEXTS["bn"]):
        raise UsageError(f"{arguments.materials}: has no {TEXTS['bn']}")
    text = "".join(f"{line}\n" for line in language_text(materials) if line)
    with arguments.output.open("x", encoding="utf-8") as file:
        file.write(text)


if __name__ == "__main__":
    with exit_on_error():
        main()
