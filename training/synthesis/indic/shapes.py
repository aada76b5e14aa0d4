"""The shapes of syllables: the training split's real ones, and those of the installed fonts."""

import re
from collections import defaultdict
from functools import cache, cached_property
from pathlib import Path

import cv2
import numpy as np
from matplotlib.font_manager import findSystemFonts
from PIL import Image, ImageDraw, ImageFont, features
from skimage.morphology import skeletonize

from htr_tf.corpora import Corpus, Sample, open_corpus
from htr_tf.errors import UsageError
from htr_tf.geometry.pixels import resize, to_grey
from training.synthesis.composed import INKED, cut_out
from training.synthesis.indic.scripts import Script
from training.synthesis.ink import Word, trimmed

FONT_X_HEIGHT = 36  # pixels
REAL_HEIGHT = 52
DISTANCE_STEPS = 16  # to a pixel
REACH = 7  # pixels of paper kept round a shape: more than the widest pen spreads


class Shape:
    """A syllable's ink, which can be bent and redrawn with another pen."""

    def __init__(self, ink: np.ndarray) -> None:
        self.height, self.width = ink.shape
        self.ink = np.pad(ink, REACH)

    @cached_property
    def nearness(self) -> np.ndarray:
        """255 on the middle lines of the strokes, and DISTANCE_STEPS less for each pixel away."""
        middle = skeletonize(self.ink > min(INKED, self.ink.max() // 2))
        distance = cv2.distanceTransform((~middle).view(np.uint8), cv2.DIST_L2, 5)
        return 255 - cv2.convertScaleAbs(np.minimum(distance, 255), alpha=DISTANCE_STEPS)


class Font:
    def __init__(self, path: str, script: Script) -> None:
        probe = ImageFont.truetype(path, 100)
        self._font = probe.font_variant(
            size=100 * FONT_X_HEIGHT / -probe.getbbox(script.plain, anchor="ls")[1]
        )
        self._script = script
        self.shape, self.subscript = cache(self._shape), cache(self._subscript)

    def _shape(self, syllable: str) -> tuple[Shape, float]:
        """With how far it rises above the baseline, in x-heights."""
        printed = self._print(syllable)
        return Shape(printed.ink), printed.baseline / FONT_X_HEIGHT

    def _subscript(self, consonant: str) -> Shape | None:
        """The form that the consonant takes beneath another, unless this font joins the two."""
        printed = self._print(self._script.plain + self._script.virama + consonant)
        _, marks, _, centres = cv2.connectedComponentsWithStats((printed.ink > 40).view(np.uint8))
        is_beneath = centres[:, 1] > printed.baseline - 0.1 * FONT_X_HEIGHT
        is_beneath[0] = False
        return Shape(trimmed(printed.ink * is_beneath[marks], 0, "").ink) if is_beneath.any() else None

    def _print(self, text: str) -> Word:
        unit = FONT_X_HEIGHT
        image = Image.new("L", (int(self._font.getlength(text)) + 3 * unit, 5 * unit))
        ImageDraw.Draw(image).text((unit, 3 * unit), text, font=self._font, fill=255, anchor="ls")
        return trimmed(np.asarray(image), 3 * unit, text)


class RealLetters:
    """Images are read when first asked for. Validation and test splits are left alone."""

    def __init__(self, paths: list[Path]) -> None:
        self._samples: dict[str, list[tuple[Corpus, Sample]]] = defaultdict(list)
        for corpus in map(open_corpus, paths):
            for sample in corpus.select("train"):
                self._samples[sample.text].append((corpus, sample))
        self._shape = cache(self._read)

    def __contains__(self, letter: str) -> bool:
        return letter in self._samples

    def pick(self, letter: str, rng: np.random.Generator) -> Shape | None:
        return self._shape(letter, int(rng.integers(len(self._samples[letter])))) if letter in self else None

    def _read(self, letter: str, number: int) -> Shape | None:
        corpus, sample = self._samples[letter][number]
        ink = cut_out(to_grey(corpus.image(sample)))
        return Shape(resize(ink, ink.shape[1] * REAL_HEIGHT / len(ink), REAL_HEIGHT)) if ink.size else None


@cache
def real_letters(script: Script, materials: Path | None) -> RealLetters:
    paths = [materials / "letters" / name for name in script.corpora] if materials else []
    return RealLetters([path for path in paths if path.is_file()])


@cache
def installed_fonts(script: Script) -> list[Font]:
    if not features.check("raqm"):
        raise UsageError("Pillow misplaces vowel signs without FriBiDi; on Debian, install libfribidi0")
    paths = sorted(path for path in findSystemFonts() if re.search(script.fonts, Path(path).name))
    if not paths:
        raise UsageError(f"no font has {script.plain}; on Debian, install fonts-knda and fonts-taml")
    return [Font(path, script) for path in paths]
