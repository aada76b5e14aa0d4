"""Synthetic pages that each hold one table, with the place and text of every cell."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from training.synthesis.ink import X_HEIGHT, Word, joined, paste
from training.synthesis.texts import pick
from training.synthesis.wear import noise_field
from training.synthesis.words import WordSource

RULINGS = ("grid", "grid", "no frame", "rows", "columns", "heading", "none", "none")
HANDS = ("print font", "print font", "pen", "pen", "script font")
CONTENTS = ("word", "word", "phrase", "two lines", "number", "number", "digit", "decimal", "date")
MARGIN = 70


@dataclass(frozen=True)
class TrueCell:
    row: int
    column: int
    lines: list[Word]
    row_span: int = 1
    column_span: int = 1

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


@dataclass(frozen=True)
class TablePage:
    image: np.ndarray
    cells: list[tuple[TrueCell, np.ndarray]]  # with their corners
    ruling: str
    hand: str


class TablePages:
    def __init__(self, materials: Path | None) -> None:
        self._source = WordSource(materials, 0, dict.fromkeys(HANDS, 1.0))
        self._hands = [hand for hand in HANDS if hand in self._source.mix]

    def draw(self, seed: int, ruling: str | None = None) -> TablePage:
        rng = self._source.rng
        rng.bit_generator.state = np.random.default_rng(seed).bit_generator.state
        ruling, hand = ruling or RULINGS[seed % len(RULINGS)], pick(self._hands, rng)
        self._source.mix = {hand: 1.0}
        scribe = _Scribe(self._source, is_print=hand == "print font")
        cells = _fill(scribe, ruling, rng)
        ink, xs, ys = _set(cells, scribe, ruling, rng)
        rules = np.zeros_like(ink)
        _rule(rules, cells, xs, ys, ruling, wobble=0 if scribe.is_print else rng.uniform(0, 2), rng=rng)
        image, view = _photographed(np.maximum(ink, rules), scribe.is_print, rng)
        outlines = [cv2.perspectiveTransform(_corners(cell, xs, ys)[None], view)[0] for cell in cells]
        return TablePage(image, list(zip(cells, outlines, strict=True)), ruling, hand)


class _Scribe:
    def __init__(self, source: WordSource, is_print: bool) -> None:
        self.is_print, self._rng, self._hand = is_print, source.rng, source.hand()
        self.space = X_HEIGHT * (self._rng.uniform(0.5, 0.75) if is_print else self._rng.uniform(0.8, 1.4))
        self.pitch = X_HEIGHT * (self._rng.uniform(2.4, 2.9) if is_print else self._rng.uniform(2.9, 3.5))

    def words(self, count: int) -> Word:
        texts = (text for text in self._hand.texts if text.isalpha() and 2 < len(text) < 10)
        words = [self._hand.write(next(texts)) for _ in range(count)]
        return joined(words, (self.space * self._rng.uniform(0.85, 1.15, count - 1)).tolist())

    def entry(self, content: str, row: int) -> list[Word]:
        rng = self._rng
        if content in ("word", "phrase", "two lines"):
            counts = [1 if content == "word" else rng.integers(1, 4)]
            counts += [rng.integers(1, 3)] * (content == "two lines" and rng.random() < 0.5)
            return [self.words(int(count)) for count in counts]
        texts = {
            "index": str(row),
            "number": str(rng.integers(10 ** rng.integers(2, 6))),
            "digit": str(rng.integers(1, 10)),
            "decimal": f"{rng.integers(100)},{rng.integers(10)}",
            "date": f"{rng.integers(1, 29):02}.{rng.integers(1, 13):02}",
        }
        return [self._hand.write(texts[content])]


def _fill(scribe: _Scribe, ruling: str, rng: np.random.Generator) -> list[TrueCell]:
    is_grid = ruling in ("grid", "no frame")
    rows, columns = int(rng.integers(2 if is_grid else 3, 13)), int(rng.integers(2, 9))
    contents = [pick(CONTENTS, rng) for _ in range(columns)]
    if rng.random() < 0.12:  # a register: wide, and mostly of figures
        rows, columns = int(rng.integers(3, 9)), int(rng.integers(9, 13))
        contents = ["word", *(pick(("digit", "number"), rng) for _ in range(columns - 1))]
    if columns == 2:  # without rules, a number before words is a list, and two runs of words are text
        contents = (
            contents if is_grid else [pick(("word", "phrase"), rng), pick((*CONTENTS[4:], "word"), rng)]
        )
    elif rng.random() < 0.4:
        contents[0] = "index"
    has_heading, emptiness = rng.random() < 0.8, pick((0, 0.08, 0.2), rng)
    cells = {}
    for row in range(rows):
        for column, content in enumerate(contents):
            is_heading = has_heading and not row and content != "index" and columns < 9
            is_empty = row and column and rng.random() < emptiness
            lines = [] if is_empty else scribe.entry("word" if is_heading else content, row)
            cells[row, column] = TrueCell(row, column, lines)
    if ruling == "grid" and min(rows, columns) > 2 and rng.random() < 0.5:
        column, row = int(rng.integers(1, columns - 1)), int(rng.integers(1, rows - 1))
        cells[0, column] = replace(cells[0, column], column_span=2)
        cells[row, 0] = replace(cells[row, 0], row_span=2)
        del cells[0, column + 1], cells[row + 1, 0]
    return list(cells.values())


def _set(
    cells: list[TrueCell], scribe: _Scribe, ruling: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ink of the table and any text around it, and the borders of the columns and rows."""
    is_parted = ruling in ("grid", "no frame", "columns")
    padding = X_HEIGHT * rng.uniform(0.5, 2) if is_parted else scribe.space + X_HEIGHT * rng.uniform(0.6, 2)
    leading, shake = X_HEIGHT * rng.uniform(0.7, 2), 0 if scribe.is_print else X_HEIGHT / 8
    widths = np.full(cells[-1].column + 1, 1.5 * X_HEIGHT)
    heights = np.full(cells[-1].row + 1, scribe.pitch)
    for cell in cells:
        widths[cell.column] = max([widths[cell.column], *(line.ink.shape[1] for line in cell.lines)])
        heights[cell.row] = max(heights[cell.row], scribe.pitch * len(cell.lines))
    before, after = (int(pick((0, 1, 3), rng)) for _ in range(2))
    xs = MARGIN + np.cumsum([0, *(widths + 2 * padding)])
    ys = MARGIN + (before + bool(before) / 2) * scribe.pitch + np.cumsum([0, *(heights + leading)])
    size = (ys[-1] + (after + 0.5) * scribe.pitch + MARGIN, max(xs[-1], 45 * X_HEIGHT) + MARGIN)
    ink = np.zeros(np.round(size).astype(int), np.uint8)

    def write(line: Word, left: float, top: float) -> None:
        across, down = rng.normal(0, shake, 2)
        paste(ink, line.ink, left + across, top + scribe.pitch / 2 + 0.6 * X_HEIGHT - line.baseline + down)

    alignments, drop = rng.choice([0, 0, 0.5, 1], len(widths)), pick((0, 0, 0.5), rng)
    for cell in cells:
        (left, top), _, (right, bottom), _ = _corners(cell, xs, ys)
        top += leading / 2 + drop * (bottom - top - leading - scribe.pitch * len(cell.lines))
        for place, line in enumerate(cell.lines):
            room = right - left - 2 * padding - line.ink.shape[1]
            write(line, left + padding + alignments[cell.column] * room, top + place * scribe.pitch)
    for count, top in ((before, MARGIN), (after, ys[-1] + scribe.pitch / 2)):
        for place in range(count):
            line, full = scribe.words(2), (ink.shape[1] - 2 * MARGIN) * (1 if place < count - 1 else 0.5)
            while (longer := joined([line, scribe.words(1)], [scribe.space])).ink.shape[1] < full:
                line = longer
            write(line, MARGIN, top + place * scribe.pitch)
    return ink, xs, ys


def _corners(cell: TrueCell, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    left, right, top, bottom = (
        *xs[[cell.column, cell.column + cell.column_span]],
        *ys[[cell.row, cell.row + cell.row_span]],
    )
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def _rule(
    ink: np.ndarray,
    cells: list[TrueCell],
    xs: np.ndarray,
    ys: np.ndarray,
    ruling: str,
    wobble: float,
    rng: np.random.Generator,
) -> None:
    across = {"grid": ys, "rows": ys, "no frame": ys[1:-1], "heading": ys[[0, 1, -1]]}.get(ruling, ys[:0])
    across = ys[1:2] if ruling == "columns" and rng.random() < 0.5 else across
    down = {"grid": xs, "no frame": xs[1:-1], "columns": xs[1:-1]}.get(ruling, xs[:0])
    crossings = np.stack(np.meshgrid(xs, ys), axis=-1) + rng.normal(0, wobble, (len(ys), len(xs), 2))
    darkness, thickness = int(rng.uniform(150, 255)), int(rng.integers(1, 4))
    for cell in cells:
        rows = slice(cell.row, cell.row + cell.row_span + 1)
        columns = slice(cell.column, cell.column + cell.column_span + 1)
        sides = [crossings[row, columns] for row in (rows.start, rows.stop - 1) if ys[row] in across]
        sides += [
            crossings[rows, column] for column in (columns.start, columns.stop - 1) if xs[column] in down
        ]
        cv2.polylines(ink, [side.round().astype(np.int32) for side in sides], False, darkness, thickness)


def _photographed(ink: np.ndarray, is_print: bool, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """On paper, tilted, in perspective and uneven light, blurred, noisy and compressed; and the 3x3 map."""
    paper = np.full((*ink.shape, 3), rng.uniform(235, 255), np.float32)
    if not is_print and rng.random() < 0.4:
        is_squared, tint = rng.random() < 0.5, (165, 190, 220)
        pitch = int(X_HEIGHT * (rng.uniform(1.5, 2.2) if is_squared else rng.uniform(3, 4)))
        paper[::pitch] = paper[1::pitch] = tint
        if is_squared:
            paper[:, ::pitch] = paper[:, 1::pitch] = tint
    cover = ink[..., None] / np.float32(255)
    colour = np.array((20, 20, 20) if is_print else (25, 40, 120), np.float32)
    sheet = (paper * (1 - cover) + cover * colour).astype(np.uint8)
    height, width = ink.shape
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    seen = corners + rng.normal(0, 0.012 * min(height, width), (4, 2)) * (rng.random() < 0.4)
    scale = min(rng.uniform(0.55, 1), 2400 / width)
    seen = seen @ cv2.getRotationMatrix2D((0, 0), rng.uniform(-5, 5), scale)[:, :2].T
    view = cv2.getPerspectiveTransform(corners, (seen - seen.min(axis=0)).astype(np.float32))
    size = np.ptp(seen, axis=0).astype(int).tolist()
    sheet = cv2.GaussianBlur(sheet, (0, 0), rng.uniform(0.4, 0.9) / scale)
    image = cv2.warpPerspective(sheet, view, size, borderValue=(240, 240, 240))
    light = 0.9 + 0.04 * noise_field(image.shape[:2], 400, rng)
    grain = rng.uniform(0, 8) * rng.standard_normal(image.shape[:2], np.float32)
    image = (image * light[..., None] + grain[..., None]).clip(0, 255).astype(np.uint8)
    for speck in rng.uniform(0, size, (rng.integers(30), 2)).astype(int).tolist():
        cv2.circle(image, speck, 1, (70, 70, 70), -1)
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))])[1]
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR), view
