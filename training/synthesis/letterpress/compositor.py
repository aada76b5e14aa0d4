"""Sets words from sorts, by hand as in a foundry's type or on a Linotype machine."""

import re
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from training.synthesis.ink import X_HEIGHT, Word, paste, trimmed
from training.synthesis.letterpress.faces import (
    BASELINE,
    BODY,
    HASANTA,
    HEADLINE,
    ROWS,
    ZWJ,
    ZWNJ,
    Face,
    Sort,
)

_LETTER = "[অ-হৎ]\u09bc?"
SYLLABLE = re.compile(f"{_LETTER}(?:{ZWJ}?{HASANTA}{_LETTER})*(?:{HASANTA}{ZWNJ}?)?[া-ৌ]?[ঁ]?|.")
_PARTS = re.compile(f"(র{HASANTA}(?=[ক-হ]))?(.*?)([িীুূৃেৈোৌা]?)(ঁ?)")
_OLD_LIGATURE = re.compile("[সদন]ু|[নসদষ]্য")
_HALF_FORM = re.compile("(?!ক্ষ|ক্ত|জ্ঞ|ত্ত|ষ্ণ)([কগঙচজণদনপবমলশষস])্([^রয].*)")
_BEFORE = {"ি": "ি", "ে": "ে", "ৈ": "ৈ", "ো": "ে"}
_AFTER = {"া": "া", "ী": "ী", "ো": "া"}
_STEMMED = "গণনপমলশষস"
_SPACED = "।॥?!;:"  # printers put a space before these, which transcriptions leave out
LINOTYPE_SHARE = 0.25


class Compositor:
    """One case of type, with a text to set."""

    def __init__(
        self,
        faces: Sequence[Face],
        latin: Face,
        old: Face | None,
        texts: Iterator[str],
        rng: np.random.Generator,
    ) -> None:
        """The first face is the main one, the second lends some sorts, and the rest supply what both lack."""
        self.texts, self._faces, self._latin, self._rng = texts, faces, latin, rng
        self._linotype = rng.random() < LINOTYPE_SHARE
        self._old = old if rng.random() < 0.7 and not self._linotype else None
        self._borrowed = rng.choice([0, 0.15, 0.5])
        self._latin_signs = rng.random() < 0.4
        self._looseness = rng.choice([0, 0.5, 1.5]) * rng.random()
        self._unevenness = rng.uniform(0, 0.7)
        self._broken_kerns = rng.choice([0, 0, 0.05, 0.2])  # what overhangs a sort snaps off
        self._before_stop = BODY * rng.triangular(0, 0.3, 0.75)

    def word(self) -> Word:
        """The next word of the text, at the size of every other Word."""
        text = next(self.texts)
        return trimmed(self.set(text), BASELINE, text).scaled(X_HEIGHT / BODY)

    def set(self, text: str) -> np.ndarray:
        """uint8 ink, ROWS high and cut close at the sides."""
        rng, x, placed = self._rng, 0.0, []
        for match in SYLLABLE.finditer(text):
            start, syllable = match.start(), match[0]
            if syllable in _SPACED and start and not text[start + 1 : start + 2].isdigit():
                x += self._before_stop * rng.uniform(0.6, 1.4)
            for sort in self._sorts(syllable, initial=not (start and "ঁ" <= text[start - 1] <= "ৎ")):
                placed.append((sort.ink, x + sort.left))
                x += sort.advance + self._looseness * rng.exponential() - 0.3
        first = min(left for _, left in placed)
        ink = np.zeros((ROWS, int(max(left + sort.shape[1] for sort, left in placed) - first) + 1), np.uint8)
        for (sort_ink, left), (drop, wear) in zip(placed, rng.normal(size=(len(placed), 2)), strict=True):
            inked = cv2.convertScaleAbs(sort_ink, alpha=1 - 0.16 * abs(wear) * self._unevenness)
            if rng.random() < self._broken_kerns:
                inked[: HEADLINE - rng.integers(1, 6)] = 0
            paste(ink, inked, left - first, drop * self._unevenness)
        return ink

    def _sorts(self, syllable: str, initial: bool) -> list[Sort]:
        rng = self._rng
        if not "।" <= syllable[0] <= "৿":
            latin = syllable.isalnum() or self._latin_signs
            sort = (None if latin else self._faces[0].sort(syllable)) or self._latin.sort(syllable)
            return [sort or self._sort(syllable)]
        if syllable in "ংঃ":
            return [self._faces[0].bare_sign(syllable)]
        if self._linotype and len(syllable) > 1:
            return self._side_by_side(syllable, initial)
        if self._old and _OLD_LIGATURE.search(syllable):
            if syllable[1:] == "ু" and rng.random() < 0.6:
                return [self._drawn_up(syllable[0])]
            return [self._old.sort(syllable, initial) or self._sort(syllable, initial)]
        return [self._sort(syllable, initial)]

    def _sort(self, text: str, initial: bool = False) -> Sort:
        faces = self._faces[1:] if self._rng.random() < self._borrowed else []
        for face in (*faces, *self._faces):
            if sort := face.sort(text, initial):
                return sort
        return self._faces[0].cast(text, initial)

    def _side_by_side(self, syllable: str, initial: bool) -> list[Sort]:
        """A Linotype cannot stack or overhang, so signs stand beside letters and conjuncts come apart."""
        parts = _PARTS.fullmatch(syllable)
        assert parts
        reph, cluster, vowel, nasal = parts.groups()
        if nasal or vowel in ("ৌ", "ৈ"):
            return [self._sort(syllable, initial)]
        face, rng, sorts = self._faces[0], self._rng, []
        if vowel in _BEFORE:
            sorts.append(_without_overhang(face.bare_sign(_BEFORE[vowel])))
        while (half := _HALF_FORM.fullmatch(cluster)) and rng.random() < 0.8:
            sorts.append(self._half_form(half[1]))
            cluster = half[2]
        sorts.append(self._sort(cluster))
        if reph:
            sorts.append(_REPH)
        if vowel in _AFTER:
            sorts.append(_without_overhang(face.bare_sign(_AFTER[vowel])))
        elif vowel in ("ু", "ূ", "ৃ"):
            sorts.append(_beside(face.bare_sign(vowel).squeezed(0.75, 1), rng))
        return sorts

    def _drawn_up(self, letter: str) -> Sort:
        """The letter with ু cast into its own body, where it takes the place of the stem's foot."""
        rng, height = self._rng, self._rng.uniform(0.62, 0.8)
        sort, sign = self._sort(letter).squeezed(1, height), self._faces[0].bare_sign("ু").ink
        sign = trimmed(sign, 0, "").scaled(rng.uniform(1, 1.3)).ink
        ink = np.pad(sort.ink, ((0, 0), (0, 6)))
        left = sort.ink.shape[1] - sign.shape[1] + rng.uniform(-2, 3)
        paste(ink, sign, left, HEADLINE + BODY * (height - rng.uniform(0.05, 0.2)))
        return Sort(ink, sort.left, sort.advance + 1)

    def _half_form(self, letter: str) -> Sort:
        sort = self._sort(letter)
        if letter in _STEMMED and self._rng.random() < 0.7:
            width = int(sort.advance - 0.27 * BODY)
            sort = Sort(sort.ink[:, : width - sort.left], sort.left, width)
        return sort.squeezed(self._rng.uniform(0.7, 0.9), self._rng.uniform(0.55, 0.75))


def _without_overhang(sort: Sort) -> Sort:
    reach = int(0.3 * BODY)
    start = max(-reach - sort.left, 0)
    return Sort(sort.ink[:, start : int(sort.advance) + reach - sort.left], sort.left + start, sort.advance)


def _beside(sign: Sort, rng: np.random.Generator) -> Sort:
    width = sign.ink.shape[1]
    ink = np.roll(sign.ink, -int(rng.integers(5)), axis=0)
    if rng.random() < 0.4:
        ink[HEADLINE : HEADLINE + 3, : int(0.8 * width)] = 255
    return Sort(ink, -int(0.3 * width), width * rng.uniform(0.4, 0.7))


def _reph() -> Sort:
    ink = np.zeros((ROWS, BODY // 2), np.uint8)
    cv2.line(ink, (1, HEADLINE + 1), (BODY // 2 - 3, HEADLINE - BODY // 3), 255, 2, cv2.LINE_AA)
    ink[HEADLINE : HEADLINE + 3, : BODY // 3] = 255
    return Sort(ink, -3, BODY / 5)


_REPH = _reph()
