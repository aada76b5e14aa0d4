"""Puts readings and their places together as a Page, in pixels of the image that the user gave."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from htr_tf.document import Cell, Line, Page, Polygon, Region, Word
from htr_tf.geometry.boxes import text_score
from htr_tf.geometry.strips import Strip
from htr_tf.layout.blocks import MAIN, MARGIN, STAMP, Block
from htr_tf.layout.paragraphs import paragraph_starts
from htr_tf.recognition.reading import Reading

SURE_BOX = 0.8  # the detector's score
VERY_SURE_BOXES = 0.88
SURE_TEXT = 0.4  # the recogniser's confidence
# Regions of other types are dropped when nothing in them can be read.
WORDLESS_ZONES = ("GraphicZone", "StampZone", "SealZone", "MusicZone", "DropCapitalZone")


@dataclass(frozen=True)
class ReadBlock:
    block: Block
    lines: list[tuple[Strip, Reading]]  # those that hold writing


@dataclass(frozen=True)
class Frame:
    """How the page that was read, cleaned and turned upright, lies in the original image."""

    size: tuple[int, int]  # of the original, (width, height)
    cleaned_size: tuple[int, int]  # before turning
    rotation: int = 0

    @classmethod
    def between(cls, original: np.ndarray, cleaned: np.ndarray, rotation: int = 0) -> "Frame":
        return cls((original.shape[1], original.shape[0]), (cleaned.shape[1], cleaned.shape[0]), rotation)

    def polygon(self, points: np.ndarray) -> Polygon:
        (x, y), (width, height) = points.T, self.cleaned_size
        x, y = {0: (x, y), 90: (y, height - x), 180: (width - x, height - y), 270: (width - y, x)}[
            self.rotation
        ]
        original = np.stack([x, y], axis=1) * self.size / self.cleaned_size
        return [(x, y) for x, y in np.clip(original.round(), 0, self.size).astype(int).tolist()]


def is_writing(strip: Strip, reading: Reading, block: Block) -> bool:
    """False for a paper edge, a rule or a smudge: no letter or digit, or neither network is sure of it."""
    if block.cells or not strip.boxes:  # a lone dash or plus is an entry
        return bool(reading.text)
    if block.type in ("GraphicZone", "MusicZone"):  # hatching and staves look like words to the detector
        looks_written = text_score(strip.boxes) > VERY_SURE_BOXES
    else:
        looks_written = max(box.score for box in strip.boxes) > SURE_BOX
    return (looks_written or reading.confidence > SURE_TEXT) and any(
        character.isalnum() for character in reading.text
    )


def with_red_notes(blocks: list[ReadBlock], red: list[ReadBlock]) -> list[ReadBlock]:
    """Legible red writing joins its stamp, or else forms notes: before the text if above it, or after."""
    top = min((strip.baseline[:, 1].mean() for block in blocks for strip, _ in block.lines), default=0)
    above, others = ReadBlock(Block(MARGIN, []), []), ReadBlock(Block(MARGIN, []), [])
    for strip, reading in (line for block in red for line in block.lines):
        # Ticks and underlinings look like single letters; a mark such as 5 is a digit.
        is_text = sum(map(str.isalnum, reading.text)) > 2 or any(map(str.isdigit, reading.text))
        if is_text and (reading.confidence > SURE_TEXT or text_score(strip.boxes) > VERY_SURE_BOXES):
            middle = strip.baseline.mean(axis=0)
            note = above if middle[1] < top - strip.height / 2 else others
            (_stamp_at(blocks, middle) or note).lines.append((strip, reading))
    return [above, *blocks, others]


def with_ring(blocks: list[ReadBlock], ring: ReadBlock) -> list[ReadBlock]:
    """A ring takes in what it encloses. It joins the stamp around it, or precedes the text beneath it."""
    if not ring.lines:
        return blocks
    if (rim := ring.block.polygon) is not None:
        within = [other for other in blocks if not other.block.cells and _lies_within(other, rim)]
        ring = ReadBlock(ring.block, ring.lines + [line for other in within for line in other.lines])
        blocks = [other for other in blocks if not any(other is inner for inner in within)]
    points = np.concatenate([strip.baseline for strip, _ in ring.lines])
    (left, top), (right, _) = points.min(axis=0), points.max(axis=0)
    # The layout network takes an arc of letters for an ornament.
    hull = shapely.multipoints(points).convex_hull.buffer(2 * ring.lines[0][0].height)
    around = shapely.get_coordinates(hull)
    stamp = _stamp_at(blocks, points.mean(axis=0))
    blocks = [one for one in blocks if one.lines or one is stamp or not _lies_within(one, around)]
    if stamp:
        return [ReadBlock(stamp.block, ring.lines + stamp.lines) if one is stamp else one for one in blocks]
    for index, other in enumerate(blocks):
        baselines = [strip.baseline for strip, _ in other.lines]
        is_beneath = all(line[:, 1].mean() > top for line in baselines)
        if is_beneath and any(line[0, 0] < right and line[-1, 0] > left for line in baselines):
            return [*blocks[:index], ring, *blocks[index:]]
    return [*blocks, ring]


def _stamp_at(blocks: list[ReadBlock], point: np.ndarray) -> ReadBlock | None:
    for read in blocks:
        outline = read.block.polygon if read.block.type == STAMP else None
        if outline is not None and cv2.pointPolygonTest(outline.astype(np.float32), point, False) > 0:
            return read
    return None


def _lies_within(read: ReadBlock, outline: np.ndarray) -> bool:
    middles = [strip.baseline.mean(axis=0) for strip, _ in read.lines]
    if read.block.polygon is not None:
        middles.append(read.block.polygon.mean(axis=0))
    return all(cv2.pointPolygonTest(outline.astype(np.float32), point, False) > 0 for point in middles)


def assemble_page(blocks: Sequence[ReadBlock], frame: Frame, number: int) -> Page:
    regions: list[Region] = []
    for read in blocks:
        is_picture = read.block.polygon is not None and read.block.type.startswith(WORDLESS_ZONES)
        if read.lines or is_picture:
            regions.append(_region(read, frame, f"p{number}_r{len(regions) + 1}"))
    return Page(*frame.size, regions, frame.rotation)


def _region(read: ReadBlock, frame: Frame, name: str) -> Region:
    block = read.block
    places = {line[0]: (cell.row, cell.column) for cell in block.cells for line in cell.lines}
    lines = []
    for place, (strip, reading) in enumerate(read.lines, 1):
        line = Line(f"{name}_l{place}", "", frame.polygon(strip.polygon), frame.polygon(strip.baseline))
        line.cell = places[strip.boxes[0]] if places else None
        lines.append(fill_line(line, strip, reading, frame))
    if block.type.startswith(MAIN):
        for start in paragraph_starts([list(strip.boxes) for strip, _ in read.lines]):
            lines[start].starts_paragraph = True
    if block.polygon is None:
        corners = np.concatenate([line.polygon for line in lines]).astype(np.int32)
        polygon = [(x, y) for x, y in cv2.convexHull(corners)[:, 0].tolist()]
    elif block.cells or not lines:
        polygon = frame.polygon(block.polygon)
    else:
        polygon = frame.polygon(_enclosing(block.polygon, [strip for strip, _ in read.lines]))
    cells = [
        Cell(cell.row, cell.column, frame.polygon(cell.polygon), cell.row_span, cell.column_span)
        for cell in block.cells
    ]
    return Region(name, block.type, polygon, lines, cells)


def _enclosing(outline: np.ndarray, strips: Sequence[Strip]) -> np.ndarray:
    """A zone's outline, widened where its lines reach past it."""
    zone, *lines = shapely.make_valid(
        [shapely.Polygon(points) for points in (outline, *(s.polygon for s in strips))]
    )
    beyond = [line.convex_hull for line in lines if not zone.covers(line)]
    if not beyond:
        return outline
    slack = float(np.median([strip.height for strip in strips])) / 8
    whole = shapely.union_all([zone, *beyond]).buffer(5 * slack).buffer(-4 * slack)  # closes the gaps too
    whole = whole if isinstance(whole, shapely.Polygon) else whole.convex_hull
    return shapely.get_coordinates(whole.exterior.simplify(slack / 2))[:-1]


def fill_line(line: Line, strip: Strip, reading: Reading, frame: Frame) -> Line:
    """Gives a line its text and words."""
    polygons = strip.word_polygons([word.span for word in reading.words])
    line.text, line.confidence = reading.text, round(reading.confidence, 4)
    line.words = [
        Word(
            f"{line.id}_w{place}",
            word.text,
            frame.polygon(polygon),
            round(word.confidence, 4),
            word.alternatives,
        )
        for place, (word, polygon) in enumerate(zip(reading.words, polygons, strict=True), 1)
    ]
    return line
