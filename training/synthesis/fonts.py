"""Words set in the typefaces of a zip file, at the x-height of written ones."""

import io
import logging
import zipfile
from functools import cached_property
from pathlib import Path

import matplotlib
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from training.synthesis.ink import X_HEIGHT, Word, trimmed

logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on harmless flaws in fonts


class Typeface:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._glyphs: dict[str, tuple[np.ndarray, int, int]] = {}
        self._advances: dict[str, float] = {}

    @cached_property
    def characters(self) -> frozenset[str]:
        return frozenset(map(chr, TTFont(io.BytesIO(self._content), lazy=True)["cmap"].getBestCmap()))

    @cached_property
    def _font(self) -> ImageFont.FreeTypeFont:
        probe = ImageFont.truetype(io.BytesIO(self._content), 100, layout_engine=ImageFont.Layout.BASIC)
        x_height = max(-probe.getbbox("x", anchor="ls")[1], 25)
        return probe.font_variant(io.BytesIO(self._content), size=round(100 * X_HEIGHT / x_height))

    @cached_property
    def is_monospaced(self) -> bool:
        return self.advance("i") == self.advance("m")

    def advance(self, character: str, following: str = "") -> float:
        """In pixels, with the pair's kerning."""
        pair = character + following
        if pair not in self._advances:
            self._advances[pair] = self._font.getlength(pair) - self._font.getlength(following)
        return self._advances[pair]

    def glyph(self, character: str) -> tuple[np.ndarray, int, int]:
        """Its ink, and the offset of its top left corner from the pen's place on the baseline."""
        if character not in self._glyphs:
            left, top, right, bottom = map(int, self._font.getbbox(character, anchor="ls"))
            image = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
            ImageDraw.Draw(image).text((-left, -top), character, font=self._font, fill=255, anchor="ls")
            self._glyphs[character] = np.asarray(image), left, top
        return self._glyphs[character]

    def write(self, text: str) -> Word:
        image = Image.new("L", (int(self._font.getlength(text)) + 4 * X_HEIGHT, 6 * X_HEIGHT))
        ImageDraw.Draw(image).text((2 * X_HEIGHT, 4 * X_HEIGHT), text, font=self._font, fill=255, anchor="ls")
        return trimmed(np.asarray(image), 4 * X_HEIGHT, text)


def plain_typefaces() -> list[Typeface]:
    """The DejaVu faces that Matplotlib brings, for a run without fonts of its own."""
    folder = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
    return [Typeface((folder / f"DejaVu{name}.ttf").read_bytes()) for name in ("Sans", "Serif", "SansMono")]


def font_files(archive: Path, folder: str) -> dict[str, bytes]:
    with zipfile.ZipFile(archive) as files:
        names = [n for n in files.namelist() if n.startswith(f"{folder}/") and n.endswith((".ttf", ".otf"))]
        return {Path(name).name: files.read(name) for name in sorted(names)}
