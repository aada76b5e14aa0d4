"""Printed pages, drawn on the spot."""

from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

FONT = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSerif.ttf"), 26)
ROWS = [
    ["Аты", "Қала", "Жылы", "Баға"],
    ["Әлия Нұрлан", "Алматы", "2004", "5"],
    ["Марат", "Шымкент\nқаласы", "", "4"],
    ["Гүлнар", "", "2006", "3"],
    ["Ерлан Асан", "Тараз", "2005", "5"],
]
XS, YS = [50, 290, 480, 620, 740], [100, 155, 210, 300, 355, 410]
PROSE = [
    "Бүгін ауылда ауа райы өте",
    "жақсы болды, біз таңертең",
    "өзенге бардық, ал әжем",
    "бауырсақ пісіріп, шай құйды",
]


class Paper:
    def __init__(self, width=800, height=520):
        self.image = Image.new("RGB", (width, height), "white")
        self.pen = ImageDraw.Draw(self.image)

    def write(self, x, y, lines, pitch=36, size=26, colour="black"):
        for row, text in enumerate(lines):
            self.pen.text((x, y + pitch * row), text, colour, FONT.font_variant(size=size))
        return self

    def rule(self, xs=(), ys=(), across=None, down=None, colour="black"):
        (left, right), (top, bottom) = across or (0, self.image.width), down or (0, self.image.height)
        for ends in [(x, top, x, bottom) for x in xs] + [(left, y, right, y) for y in ys]:
            self.pen.line(ends, colour, 2)
        return self

    def table(self, xs=(), ys=()):
        for y, texts in zip(YS, ROWS, strict=False):
            for x, text in zip(XS, texts, strict=False):
                self.write(x + 12, y + 12, text.splitlines(), 34)
        self.write(50, 30, ["Оқушылардың тізімі және бағалары"]).write(
            50, 450, ["Тізімді сынып жетекшісі жазды"]
        )
        return self.rule(xs, ys, (XS[0], XS[-1]), (YS[0], YS[-1]))

    def squared(self, colour):
        return self.rule(range(7, self.image.width, 30), range(7, self.image.height, 30), colour=colour)

    def tilted(self, degrees):
        return self.image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
