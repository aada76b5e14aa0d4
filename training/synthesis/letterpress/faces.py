"""Fonts cast as sorts: the pieces of type, a syllable or a sign each, from which words are set."""

import contextlib
import io
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, features

from htr_tf.errors import InputError, UsageError
from training.synthesis.fonts import Typeface
from training.synthesis.materials import Materials

BODY = 28  # pixels from the baseline to the top of the headline
BASELINE, ROWS = 52, 76  # in every sort
HEADLINE = BASELINE - BODY
STROKE = 0.112 * BODY  # every font is brought near this weight, so that their sorts can share a word
HASANTA, ZWNJ, ZWJ = "\u09cd", "\u200c", "\u200d"

# Weighted by how much each resembles foundry type. Likhan alone has the old ligatures.
OLD_LIGATURES = "LikhanNormal.ttf"
BENGALI_FONTS = {
    "TiroBangla_400Regular.ttf": 20,
    "NotoSerifBengali-Regular.ttf": 13,
    "FreeSerif.ttf": 13,
    OLD_LIGATURES: 12,
    "Mukti.ttf": 8,
    "Muktibold.ttf": 6,
    "NotoSerifBengali-Bold.ttf": 6,
    "Lohit-Bengali.ttf": 6,
    "JamrulNormal.ttf": 5,
    "NotoSansBengali-Regular.ttf": 3,
    "Ani.ttf": 2,
    "HindSiliguri_400Regular.ttf": 2,
    "TiroBangla_400Regular_Italic.ttf": 1,
    "Atma_400Regular.ttf": 1,
}
SYSTEM_FONTS = ["Nirmala.ttc", "Nirmala.ttf", "vrinda.ttf", "Bangla MN.ttc", "KohinoorBangla.ttc"]
LATIN_FONTS = re.compile(
    "OldStandard|cmunrm|cmunti|PTSerif_400Regular.ttf|EBGaramond|Literata_400Regular.ttf"
)
_JOINT = re.compile(f"(?=(.{HASANTA})([ক-হ]))")


class Sort(NamedTuple):
    ink: np.ndarray  # uint8, ROWS high
    left: int  # where the ink begins, from the pen's place
    advance: float

    def squeezed(self, width: float, height: float) -> "Sort":
        """Smaller, and still hanging from the headline."""
        matrix = np.array([[width, 0, 0], [0, height, (HEADLINE + 2) * (1 - height)]])
        bolder = cv2.dilate(self.ink, np.ones((2, 2), np.uint8)) if height < 0.85 else self.ink
        ink = cv2.warpAffine(bolder, matrix, (int(self.ink.shape[1] * width) + 1, ROWS))
        return Sort(ink, round(self.left * width), self.advance * width)


class Face:
    def __init__(self, content: bytes, gauge: str = "ব", height: float = BODY) -> None:
        """The letter `gauge` stands on the baseline and is made `height` pixels tall."""
        self._content, self._gauge, self._height = content, gauge, height
        self._sorts: dict[tuple[str, bool], Sort | None] = {}
        self._signs: dict[str, Sort] = {}

    def sort(self, text: str, initial: bool = False) -> Sort | None:
        """None if the font lacks a character, or would show a hasanta in place of a conjunct."""
        key = text, initial and not set("েৈোৌ").isdisjoint(text)
        if key not in self._sorts:
            self._sorts[key] = self.cast(*key) if self._shapes(text) else None
        return self._sorts[key]

    def cast(self, text: str, initial: bool) -> Sort:
        """As well as the font can. At the start of a word, ে and ৈ have no headline."""
        return self._cast(text, self._font, None if initial else ["-init"])

    def bare_sign(self, sign: str) -> Sort:
        """A sign without its letter, which shaping would put on a dotted circle."""
        if sign not in self._signs:
            self._signs[sign] = self._cast(sign, self._unshaped, None)
        return self._signs[sign]

    def _shapes(self, text: str) -> bool:
        length = self._font.getlength
        return self._characters.issuperset(text) and all(
            length(first + second) != length(first + ZWNJ + second) for first, second in _JOINT.findall(text)
        )

    def _cast(self, text: str, font: ImageFont.FreeTypeFont, options: list[str] | None) -> Sort:
        advance = font.getlength(text, features=options)
        ink = cv2.LUT(cv2.GaussianBlur(self._drawn(text, font, advance, options), (5, 5), 0.9), self._levels)
        left, _, width, _ = cv2.boundingRect(ink)
        return Sort(ink[:, left : left + max(width, 1)].copy(), left - BODY, advance)

    def _drawn(
        self, text: str, font: ImageFont.FreeTypeFont, advance: float, options: list[str] | None = None
    ) -> np.ndarray:
        image = Image.new("L", (int(advance) + 2 * BODY, ROWS))
        ImageDraw.Draw(image).text((BODY, BASELINE), text, 255, font, "ls", features=options)
        return np.asarray(image)

    @cached_property
    def _characters(self) -> frozenset[str]:
        return Typeface(self._content).characters | {ZWNJ, ZWJ}

    @cached_property
    def _font(self) -> ImageFont.FreeTypeFont:
        probe = ImageFont.truetype(io.BytesIO(self._content), 200)
        height = -probe.getbbox(self._gauge, anchor="ls")[1]
        return probe.font_variant(io.BytesIO(self._content), size=200 * self._height / height)

    @cached_property
    def _unshaped(self) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(
            io.BytesIO(self._content), self._font.size, layout_engine=ImageFont.Layout.BASIC
        )

    @cached_property
    def _levels(self) -> np.ndarray:
        """Cuts blurred ink at the level that gives strokes of about STROKE."""
        ink = self._drawn(self._gauge, self._font, 2 * BODY).astype(np.float32) / 255
        stroke = 2 * ink.sum() / np.hypot(*np.gradient(ink)).sum()
        level = np.clip(0.5 - 0.18 * (STROKE - stroke), 0.24, 0.68)
        return (np.clip((np.arange(256) / 255 - level) * 2.6 + 0.5, 0, 1) * 255).astype(np.uint8)


def bengali_faces(materials: Materials) -> dict[str, Face]:
    """Those of the materials, and those installed on this machine."""
    if not features.check("raqm"):
        raise UsageError("Pillow cannot shape Bengali here; install FriBiDi (on Debian, libfribidi0)")
    given = materials.fonts("bengali")
    files = {name: given.get(name) or _installed(name) for name in BENGALI_FONTS}
    files = files if any(files.values()) else {name: _installed(name) for name in SYSTEM_FONTS}
    faces = _faces(files, "ব", BODY)
    if not faces:
        raise UsageError("no Bengali font was found; give --materials, or install Noto Serif Bengali")
    return faces


def latin_faces(materials: Materials) -> list[Face]:
    from matplotlib import get_data_path  # it brings a font like Times

    files = {name: content for name, content in materials.fonts("print").items() if LATIN_FONTS.match(name)}
    files["STIXGeneral.ttf"] = Path(get_data_path(), "fonts/ttf/STIXGeneral.ttf").read_bytes()
    return [face for share in (0.72, 0.88) for face in _faces(files, "x", share * BODY).values()]


def _faces(files: Mapping[str, bytes], gauge: str, height: float) -> dict[str, Face]:
    faces = {name: Face(content, gauge, height) for name, content in files.items() if content}
    for name, face in faces.items():
        try:
            face.sort(gauge)
        except OSError as error:
            raise InputError(f"{name}: not a font that can be read ({error})") from error
    return faces


def _installed(name: str) -> bytes:
    with contextlib.suppress(OSError):
        return Path(str(ImageFont.truetype(name).path)).read_bytes()  # Pillow looks in the system's folders
    return b""
