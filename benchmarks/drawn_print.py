"""Clean synthetic Kazakh print and numbers in faces that training never saw, beside Tesseract.

Needs Debian's fonts-sil-charis, fonts-lato, fonts-linuxlibertine and fonts-vollkorn. The sentences come
from the language model's own text, so the figures flatter it somewhat; the numbers are random.
"""

import argparse
import lzma
import subprocess
import textwrap
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.real_writing import exact_numbers
from htr_tf import Reader
from htr_tf.evaluation import error_rates
from htr_tf.models import AUTO

FACES = ("CharisSIL-R*.ttf", "Lato-Regular.ttf", "LinLibertine_R.otf", "Vollkorn-Regular.ttf")
SIZES, LINES = (26, 40), 14
FIGURES = (
    "№ {a} от {d:02}.{m:02}.{y} г.|сумма {b},{d:02} тенге|-{a} и +{b}|{y} жылы {a} адам|{m},{d} кг и {d}%"
)


def drawn(lines: list[str], font: ImageFont.FreeTypeFont) -> Image.Image:
    pitch = 1.5 * font.size
    page = Image.new("L", (int(max(map(font.getlength, lines))) + 160, int(pitch * len(lines)) + 160), 255)
    for row, line in enumerate(lines):
        ImageDraw.Draw(page).text((80, 80 + row * pitch), line, font=font, fill=0)
    return page


def figures(rng: np.random.Generator) -> str:
    a, b, d, m, y = rng.integers([1, 1, 1, 1, 1900], [999, 99_999, 29, 13, 2030])
    return "; ".join(rng.choice(FIGURES.split("|"), 2, replace=False)).format(a=a, b=b, d=d, m=m, y=y)


def tesseract(page: Image.Image) -> str:
    page.save(content := BytesIO(), "PNG")
    command = ["tesseract", "-", "-", "-l", "kaz+rus", "--psm", "6"]
    return subprocess.run(command, input=content.getvalue(), capture_output=True, check=True).stdout.decode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=AUTO)
    arguments = parser.parse_args()
    reader, rng = Reader(arguments.model), np.random.default_rng(0)
    sentences = lzma.decompress((arguments.data / "text/kk.txt.xz").read_bytes()).decode().splitlines()
    paths = [next(Path("/usr/share/fonts").rglob(face)) for face in FACES]
    fonts = [ImageFont.truetype(path, size) for path in paths for size in SIZES]
    prose = [textwrap.wrap(" ".join(rng.choice(sentences, 40)), 56)[:LINES] for _ in fonts]
    numbers = [[figures(rng) for _ in range(LINES)] for _ in fonts]
    for title, texts in (("prose", prose), ("numbers", numbers)):
        pages, truths = list(map(drawn, texts, fonts)), list(map("\n".join, texts))
        for name, read in (("htr-tf", lambda page: reader.read(page).text), ("Tesseract", tesseract)):
            readings = list(map(read, pages))
            rates, exact = (
                error_rates(truths, readings),
                exact_numbers(list(zip(truths, readings, strict=True))),
            )
            print(f"{title}, {name}: CER {rates.cer:.2%}, WER {rates.wer:.1%}; {exact}")


if __name__ == "__main__":
    main()
