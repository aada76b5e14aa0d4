"""Lines of words in one hand or typeface, from our pen paths and whatever materials are at hand."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from training.synthesis.ink import X_HEIGHT, Word, joined, sheared
from training.synthesis.materials import LATIN_WORDS, LETTERS, Materials
from training.synthesis.pen import Writer
from training.synthesis.style import Style, random_style
from training.synthesis.texts import Texts, pick

KINDS = ["pen", "capitals", "script font", "print font", "stitched", "latin"]
MIX = {"pen": 79.5, "capitals": 5.0, "script font": 8.0, "print font": 3.0, "stitched": 2.0, "latin": 2.5}
PEN_LANGUAGES = ["kk"] * 27 + ["ru"] * 22 + ["en"]
FONT_LANGUAGES = ["kk"] * 4 + ["ru"] * 4 + ["en"]


@dataclass(frozen=True)
class Hand:
    """One writer or typeface with something to write."""

    write: Callable[[str], Word]
    texts: Iterator[str]


class WordSource:
    """The same materials and seed give the same words. Not for several threads at once."""

    def __init__(
        self, materials: Path | None, seed: int, mix: Mapping[str, float] = MIX, texts: type[Texts] = Texts
    ) -> None:
        """`mix` weighs the KINDS of hand; a kind whose material is missing is left out."""
        self.rng = np.random.default_rng(seed)
        self.materials = found = Materials(materials)
        self._repertoire = found.repertoire  # loaded now, so that a damaged file is named before training
        missing = {
            "script font": not found.typefaces["hand"],
            "print font": not found.typefaces["print"],
            "stitched": not found.has(LETTERS),
            "latin": not found.has(LATIN_WORDS),
        }
        self.mix = {kind: weight for kind, weight in mix.items() if not missing.get(kind)}
        self.texts = texts(found.texts, self.rng)

    def line(self, count: int) -> list[Word]:
        """So many words in one random hand."""
        hand = self.hand()
        return [hand.write(text) for text in islice(hand.texts, count)]

    def writer(self, style: Style | None = None) -> Writer:
        """A writer, by default a random one, whose `write` takes any word or letter of the alphabet."""
        return Writer(self._repertoire, style or random_style(self.rng), self.rng)

    def hand(self) -> Hand:
        """A random hand. The text of a Word is what counts: a scanned word comes with its own."""
        weights = np.array(list(self.mix.values()))
        kind = list(self.mix)[self.rng.choice(len(weights), p=weights / weights.sum())]
        if kind == "pen":
            return Hand(self.writer().write, self._endless(pick(PEN_LANGUAGES, self.rng)))
        if kind == "capitals":
            return self._capitals()
        if kind == "stitched":
            return self._stitched()
        if kind == "latin":
            slant, stretch = self.rng.uniform(-0.1, 0.4), self.rng.uniform(0.8, 1.2)
            scanned = self.materials.latin_words
            return Hand(lambda _: sheared(scanned.draw(self.rng), slant, stretch), self._endless("en"))
        return self._typeset(script=kind == "script font")

    def _endless(self, language: str, capitals: bool = False) -> Iterator[str]:
        words = self.texts.stream(language)
        return map(in_capitals, words) if capitals else words

    def _capitals(self) -> Hand:
        rng = self.rng
        style = replace(
            random_style(rng),
            slant=rng.normal(0.12, 0.15),
            gap=rng.triangular(0, 0.2, 1.3),
            block_bias=rng.choice([1, 3, 10, 50]),
            ascent=1.0,
            haste=0.4,
            lag=0.0,
            curl=0.0,
            nib=rng.uniform(0.1, 0.28),
        )
        write, size = self.writer(style).write, rng.uniform(0.6, 0.95)
        return Hand(lambda text: write(text).scaled(size), self._endless(pick(PEN_LANGUAGES, rng), True))

    def _stitched(self) -> Hand:
        rng, scanned = self.rng, self.materials.letters
        writer = self.writer(replace(random_style(rng), slant=0.0, block_bias=30))
        gap, slant, capitals = rng.uniform(1, 0.6 * X_HEIGHT), rng.normal(0.1, 0.15), rng.random() < 0.6
        size = rng.uniform(0.6, 0.95) if capitals else 1

        def write(text: str) -> Word:
            letters = [
                scanned.write(c, writer.style.nib / size, rng) if c in scanned else writer.write(c)
                for c in text
            ]
            gaps = (gap + rng.uniform(-1, 2, len(text) - 1)).tolist()
            return sheared(joined(letters, gaps, glue=""), slant, 1).scaled(size)

        return Hand(write, self._endless(pick(("kk", "ru"), rng), capitals))

    def _typeset(self, script: bool) -> Hand:
        rng = self.rng
        language = pick(FONT_LANGUAGES, rng)
        needed = {"kk": "әғқңөұүһі", "ru": "жя", "en": "az"}[language]
        family = self.materials.typefaces["hand" if script else "print"]
        faces = [face for face in family if face.characters.issuperset(needed)]
        if not faces:
            return Hand(self.writer().write, self._endless(language))
        face, slant, stretch = pick(faces, rng), rng.uniform(-0.1, 0.35) * script, rng.uniform(0.85, 1.25)
        texts = filter(face.characters.issuperset, self._endless(language, rng.random() < 0.08))
        return Hand(lambda text: sheared(face.write(text), slant, stretch), texts)


def in_capitals(word: str) -> str:
    return word.replace("ʙ", "b").replace("ѵ", "и").upper()
