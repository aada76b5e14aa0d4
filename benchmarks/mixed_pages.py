"""Whether any drawn page of random sizes, colours and layouts loses a tenth of its words with no warning."""

import argparse
import io
import resource
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz import fuzz

from htr_tf import Page, Reader
from training.synthesis.materials import Materials
from training.synthesis.texts import pick

INKS = ["black"] * 6 + ["#1e2f9a", "#1e2f9a", "#cc2028", "#15803a", "#8a2be2", "#e07800", "#999999"]
PATCHES = [
    ("#1f3864", "white"),
    ("#222222", "#ffe680"),
    ("#b3202a", "white"),
    ("#fff35c", ""),
    ("#cfcfcf", ""),
]
MOST_LOST = 0.1


@dataclass(frozen=True)
class DrawnPage:
    image: np.ndarray
    words: list[str]
    middles: np.ndarray


class MixedPages:
    def __init__(self, folder: Path) -> None:
        materials = Materials(folder)
        self._words = [word for word in materials.text("ru")[:200_000].split() if word.isalpha()]
        fonts = [*materials.fonts("print").values(), *list(materials.fonts("hand").values())[::4]]
        self._fonts = [
            font for font in fonts if ord("я") in TTFont(io.BytesIO(font), lazy=True).getBestCmap()
        ]

    def draw(self, seed: int) -> DrawnPage:
        """Blocks of one to three columns, each with its own size, font, ink and ground."""
        rng = np.random.default_rng(seed)
        body = np.exp(rng.uniform(np.log(15), np.log(60)))
        image = Image.new(
            "RGB", (int(body * rng.uniform(22, 45)), int(body * 70)), pick(["white", "#f1e9d6"], rng)
        )
        placed: list[tuple[str, float, float]] = []
        y = body * rng.uniform(1, 4)
        for block in range(rng.integers(2, 5)):
            size = max(body * (1 if block == 1 else pick([0.5, 0.7, 1, 1, 1.5, 2.5, 4, 8], rng)), 13)
            y = self._block(image, y, size, body, placed, rng) + body * rng.uniform(0.8, 3)
        page = np.array(image)[: int(y + body * pick([1, 1, 20], rng))]
        middles = np.array([middle for _, *middle in placed])
        return DrawnPage(*_turned(page, [word for word, *_ in placed], middles, rng))

    def plain(self, lines: int) -> np.ndarray:
        """Of one size, with five words a line."""
        columns, rng = -(-lines // 120), np.random.default_rng(0)
        rows = lines // columns
        image = Image.new("RGB", (60 + 720 * columns, 100 + 36 * rows), "white")
        font = ImageFont.truetype(io.BytesIO(self._fonts[0]), 24)
        for column, row in np.ndindex(columns, rows):
            text = " ".join(pick(self._words, rng)[:8] for _ in range(5))
            ImageDraw.Draw(image).text((50 + 720 * column, 50 + 36 * row), text, "black", font)
        return np.array(image)

    def _block(
        self, image: Image.Image, top: float, size: float, body: float, placed: list, rng: np.random.Generator
    ) -> float:
        pen, font = ImageDraw.Draw(image), ImageFont.truetype(io.BytesIO(pick(self._fonts, rng)), size)
        is_heading, pitch, ink = size > 2 * body, size * rng.uniform(1.25, 2), pick(INKS, rng)
        rows, columns = (1, 1) if is_heading else (int(rng.integers(1, 6)), pick([1, 1, 2, 3], rng))
        width = min((image.width - 2 * body) / columns, 30 * size)
        if rng.random() < 0.25:
            ground, light = pick(PATCHES, rng)
            pen.rectangle((body / 2, top, image.width - body / 2, top + rows * pitch + size / 2), ground)
            ink = light or "black"
        for column, row in np.ndindex(columns, rows):
            x, y = body + column * width, top + size / 4 + (row + 0.5) * pitch
            end = x + width - 2 * body * (columns > 1)
            for word in (pick(self._words, rng) for _ in range(16)):
                if x + (length := font.getlength(word)) < end:
                    own = pick(INKS, rng) if ink == "black" and rng.random() < 0.05 else ink
                    pen.text((x, y), word, own, font, "lm")
                    placed.append((word, x + length / 2, y + size / 10))
                    x += length + max(font.getlength(" "), size / 3)
        return top + rows * pitch + size / 2


def _turned(
    page: np.ndarray, words: list[str], middles: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, list[str], np.ndarray]:
    degrees = rng.normal(0, 1.5) + pick([0] * 9 + [90, 180, 270], rng)
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, 1)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * page.shape[1::-1] @ matrix[:, :2].T
    matrix[:, 2] = -corners.min(axis=0)
    size = np.ptp(corners, axis=0).astype(int).tolist()
    image = cv2.warpAffine(page, matrix, size, flags=cv2.INTER_CUBIC, borderValue=page[0, 0].tolist())
    return image, words, middles @ matrix[:, :2].T + matrix[:, 2]


def lost_words(truth: DrawnPage, page: Page) -> list[str]:
    """Those that lie in no line, or whose line has nothing like them. A misread letter loses no word."""
    lines = [(np.array(line.polygon, np.float32), line.text.lower()) for line in page.lines]

    def is_kept(word: str, middle: list[float]) -> bool:
        texts = (text for outline, text in lines if cv2.pointPolygonTest(outline, middle, False) >= 0)
        return any(len(word) < 4 or fuzz.partial_ratio(word.lower(), text) >= 55 for text in texts)

    return [
        word
        for word, middle in zip(truth.words, truth.middles.tolist(), strict=True)
        if not is_kept(word, middle)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, for its fonts and text")
    parser.add_argument("--pages", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=2000, help="faults were mended on seeds below 2000")
    parser.add_argument("--decoder", default="beam")
    parser.add_argument("--growth", action="store_true", help="time a page and one of ten times its words")
    arguments = parser.parse_args()
    pages, reader = MixedPages(arguments.data), Reader(decoder=arguments.decoder, threads=1)
    if arguments.growth:
        for lines in (4, 48, 480):
            image, began = pages.plain(lines), time.process_time()
            words = len(reader.read(image).pages[0].words)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
            print(f"{words} of {5 * lines} words: {time.process_time() - began:.1f} s of CPU, {peak:.0f} MB")
        return
    outcomes = []
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.pages):
        truth = pages.draw(seed)
        [page] = reader.read(truth.image).pages
        lost, kinds = lost_words(truth, page), sorted({warning.kind for warning in page.warnings})
        outcomes.append((len(lost) >= MOST_LOST * len(truth.words), bool(kinds), len(lost), len(truth.words)))
        if any(outcomes[-1][:2]):
            print(f"seed {seed}: lost {len(lost)} of {len(truth.words)} words; warnings: {kinds}")
    loses, warns, lost_counts, counts = np.array(outcomes).T
    print(f"{len(outcomes)} pages, {lost_counts.sum()} of {counts.sum()} words lost")
    print(f"lose a tenth: {loses.sum()}, with no warning: {np.sum(loses > warns)}")
    print(f"warn, and lose less: {np.sum(warns > loses)}")


if __name__ == "__main__":
    main()
