"""Contact sheets, to judge the synthesis by eye."""

import contextlib
import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from training.synthesis.glyphs import drawn_forms
from training.synthesis.ink import X_HEIGHT, paste
from training.synthesis.pen import Writer
from training.synthesis.repertoire import Repertoire
from training.synthesis.strips import HEIGHT, WIDTH
from training.synthesis.style import Style
from training.words.scripts import SCRIPTS

COLUMNS, BORDER, CAPTION = 2, 4, 20
FORMS_WIDTH, FORMS_ROW = 1400, 4 * X_HEIGHT


def strip_sheet(script: str, materials: Path | None, seed: int, count: int) -> np.ndarray:
    """Training strips, each above its text, as a grey picture."""
    source, (latin, own) = SCRIPTS[script].strips(materials, seed), _caption_fonts(script)
    cell_width, cell_height = WIDTH + BORDER, HEIGHT + CAPTION + BORDER
    sheet = Image.new("L", (COLUMNS * cell_width + BORDER, -(-count // COLUMNS) * cell_height + BORDER), 215)
    for index in range(count):
        ink, text = source.draw()
        x, y = BORDER + index % COLUMNS * cell_width, BORDER + index // COLUMNS * cell_height
        sheet.paste(Image.fromarray(255 - ink), (x, y))
        for word in text.split():
            font = latin if re.search("[A-Za-z]", word) else own
            ImageDraw.Draw(sheet).text((x + 2, y + HEIGHT + 15), word, font=font, fill=0, anchor="ls")
            x += round(font.getlength(f"{word} "))
    return np.asarray(sheet)


def _caption_fonts(script: str) -> tuple[ImageFont.FreeTypeFont, ImageFont.FreeTypeFont]:
    """For Latin words, and for the script's own."""
    from matplotlib import font_manager  # slow to import; it brings a font with the Kazakh letters

    plain = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 13)
    for name in (f"NotoSans{script.title()}-Regular.ttf", f"Lohit-{script.title()}.ttf"):
        with contextlib.suppress(OSError):
            return plain, ImageFont.truetype(name, 14)
    return plain, plain


def form_sheet(seed: int) -> np.ndarray:
    """Every form in paths/, in the order of the files, as a grey picture."""
    writer = Writer(Repertoire(), Style(slant=0.15), np.random.default_rng(seed))
    places, x, baseline = [], X_HEIGHT, 3 * X_HEIGHT
    for character, forms in drawn_forms().items():
        letters = [writer.write(character, [form]) for form in forms]
        if x + sum(letter.ink.shape[1] + 10 for letter in letters) > FORMS_WIDTH:
            x, baseline = X_HEIGHT, baseline + FORMS_ROW
        for letter in letters:
            places.append((letter.ink, x, baseline - letter.baseline))
            x += letter.ink.shape[1] + 10
        x += X_HEIGHT
    sheet = np.zeros((baseline + 2 * X_HEIGHT, FORMS_WIDTH), np.uint8)
    for place in places:
        paste(sheet, *place)
    return 255 - sheet
