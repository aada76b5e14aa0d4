"""One synthetic writer of Kannada or Tamil, who sets syllables side by side."""

import re
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from training.synthesis.composed import touching_column
from training.synthesis.indic.bending import Manner, bent
from training.synthesis.indic.scripts import NON_JOINER, SIGNS, Script
from training.synthesis.indic.shapes import FONT_X_HEIGHT, Font, RealLetters
from training.synthesis.ink import X_HEIGHT, Word, paste, trimmed
from training.synthesis.pen import Writer
from training.synthesis.repertoire import Repertoire
from training.synthesis.style import random_style
from training.synthesis.texts import pick

UNIT = 24  # pixels: the x-height at which a hand writes
USUAL_HEIGHT = 1.4  # of a syllable, in x-heights
FONT_SHARE = 0.13  # of hands; the others take from a font only what has no real sample
REPHA, REPHA_SHAPE = "ರ್", "೯"  # Kannada writes an r that opens a cluster after it, like the digit nine


_repertoire = cache(Repertoire)


class IndicHand:
    def __init__(
        self, script: Script, real: RealLetters, fonts: list[Font], rng: np.random.Generator
    ) -> None:
        self._script, self._real, self._fonts, self._rng = script, real, fonts, rng
        self._font = pick(fonts, rng)
        self._is_real = rng.random() > FONT_SHARE
        self._manner = Manner(
            slant=rng.normal(0.02, 0.11),
            stretch=np.exp(rng.normal(0, 0.1)),
            mess=rng.uniform(0.4, 1.2),
            nib=UNIT * rng.uniform(0.05, 0.15),
        )
        self._own_strokes = pick((0.0, 0.75, 1.0) if self._is_real else (0.0, 0.0, 0.0, 1.0), rng)
        # Some hands keep to the baseline and to the proportions of print. Others centre and level.
        self._centring = pick((0.0, rng.random(), 1.0), rng) * self._is_real
        self._levelling = self._centring * min(1.0, rng.uniform(0, 1.4))
        self._gap, self._touching = rng.uniform(0.15, 0.45), rng.uniform(0, 0.5)

    def write(self, text: str) -> Word:
        """At an x-height of UNIT."""
        rng = self._rng
        parts = [part for syllable in self._script.syllable.findall(text) for part in self._parts(syllable)]
        canvas = np.zeros((6 * UNIT, sum(part.ink.shape[1] + UNIT for part in parts)), np.uint8)
        left = right = 0
        for part in parts:
            top = max(0, round(3 * UNIT - part.baseline + rng.normal(0, 0.06 * UNIT)))
            ink = part.ink[: len(canvas) - top]
            if right and part.text[0] not in SIGNS and rng.random() < self._touching:
                left += max(
                    touching_column(canvas[top : top + len(ink), left:right], ink), right - left - UNIT, 1
                )
            else:
                left = right + round(UNIT * rng.uniform(0.03, self._gap))
            paste(canvas, ink, left, top)
            right = max(right, left + ink.shape[1])
        return trimmed(canvas, 3 * UNIT, text.replace(NON_JOINER, ""))

    def _parts(self, syllable: str) -> list[Word]:
        """What stands side by side in the syllable."""
        if syllable[0] in SIGNS:
            return [self._pen.write(syllable).scaled(0.85 * UNIT / X_HEIGHT)]
        if syllable in self._real or not self._is_real:
            return [self._whole(syllable)]
        if syllable[-1] in self._script.finals and len(syllable) > 1:
            return [*self._parts(syllable[:-1]), self._final(syllable[-1])]
        if syllable.startswith(REPHA) and syllable[2:3] not in ("", REPHA[0]):
            return [*self._parts(syllable[2:]), self._whole(REPHA_SHAPE)]
        return [self._stacked(syllable) or self._whole(syllable)]

    def _whole(self, syllable: str) -> Word:
        rng = self._rng
        printed, rise = self._font.shape(syllable)
        real = self._real.pick(syllable, rng) if self._is_real else None
        height = printed.height / FONT_X_HEIGHT
        middle = rise - height / 2
        middle += self._centring * (0.55 - middle)
        height *= (USUAL_HEIGHT / height) ** self._levelling * rng.uniform(0.85, 1.15)
        manner = self._manner
        if rng.random() < self._own_strokes and (real or not self._is_real):
            manner = replace(manner, nib=None)
        if not real:  # print is wider than writing
            manner = replace(manner, stretch=0.85 * manner.stretch)
        ink = bent(real or printed, height * UNIT, manner, rng)
        return Word(ink, middle * UNIT + len(ink) / 2, syllable)

    def _final(self, sign: str) -> Word:
        """A ring or two, which a font would not print without a letter."""
        shape, _ = self._font.shape("೦" if sign == "ಂ" else ":")
        ink = bent(shape, UNIT * self._rng.uniform(0.6, 1.0), self._manner, self._rng)
        return Word(ink, (UNIT + len(ink)) / 2, sign)

    def _stacked(self, syllable: str) -> Word | None:
        """A real consonant with its vowel sign, above a font's form of the second consonant."""
        rng, pair = self._rng, re.fullmatch(f"(.){self._script.virama}(.)(.?)", syllable)
        if not (
            pair and pair[1] + pair[3] in self._real and pair[3] not in set("ೃೄೈ")
        ):  # these hang there too
            return None
        if not (shape := pick(self._fonts, rng).subscript(pair[2])):
            return None
        upper = self._whole(pair[1] + pair[3])
        lower = bent(shape, shape.height * UNIT / FONT_X_HEIGHT * rng.uniform(0.85, 1.25), self._manner, rng)
        height, width = upper.ink.shape
        left = max(0, round(min(width, 1.7 * UNIT) * rng.uniform(0.65, 1.05) - lower.shape[1] / 2))
        top = max(0, round(height + UNIT * rng.uniform(-0.15, 0.15) - max(0, len(lower) - 0.9 * UNIT)))
        canvas = np.zeros((max(height, top + len(lower)), max(width, left + lower.shape[1])), np.uint8)
        paste(canvas, upper.ink, 0, 0)
        paste(canvas, lower, left, top)
        return Word(canvas, upper.baseline, syllable)

    @cached_property
    def _pen(self) -> Writer:
        """For digits and punctuation."""
        style = replace(random_style(self._rng), slant=self._manner.slant)
        return Writer(_repertoire(), style, self._rng)
