"""A page's lines before they are read."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from htr_tf.detection.ink_maps import InkMaps, Map
from htr_tf.detection.labelling import LabelledInk
from htr_tf.document import Page, PageWarning
from htr_tf.geometry.blocks import MAIN, Block
from htr_tf.geometry.boxes import CurvePiece, Initial
from htr_tf.geometry.chains import without_loose_ends
from htr_tf.geometry.frames import Frame
from htr_tf.geometry.lines import LineGeometry
from htr_tf.geometry.pixels import covered, turned, whitened
from htr_tf.layout.tables.ruling import erase
from htr_tf.models import Model
from htr_tf.pipeline import warnings as warn
from htr_tf.pipeline.assembly import (
    ReadLine,
    accounted_for,
    assemble_page,
    fill_line,
    is_lost,
    is_writing,
    with_colours,
)
from htr_tf.recognition.inputs import framed
from htr_tf.recognition.reading import Reading

SIGNED = 0.7  # the chance from which ink that gave no text is called a signature


@dataclass(frozen=True, eq=False)
class CutLine:
    geometry: LineGeometry
    crop: np.ndarray  # as the recogniser gets it
    column: Hashable = None  # what it shares with the others of its table's column


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Needs no recogniser: whoever has a reading for each of its lines can make a Page of it."""

    frame: Frame
    lines: list[CutLine]  # in reading order, also those that may prove not to be writing
    model: Model  # that is to read it
    warnings: list[PageWarning] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)  # that hold the lines, if we found them
    maps: InkMaps | None = None  # of the page's ink, if we found its lines
    excused: list[np.ndarray] = field(default_factory=list)  # outlines of the ink that `warnings` report
    given: Page | None = None  # that holds the lines, if they were imported or drawn

    @classmethod
    def of_blocks(
        cls, blocks: list[Block], page: np.ndarray, ink: LabelledInk, frame: Frame, model: Model
    ) -> Self:
        """`page` is the picture of the labelled ink, without its tables' rules."""
        initials = [box.corners for box in ink.boxes if isinstance(box, Initial)]
        others: dict[type, np.ndarray] = {CurvePiece: ink.rings.picture}
        if initials:
            mask = covered(page, initials)
            others[Initial], page = whitened(page, ~mask), whitened(page, mask)
        lines: list[CutLine] = []
        for place, block in enumerate(blocks):
            lines += _cut_table(block, page, place) if block.cells else _cut_text(block, page, others)
        warnings = [warn.left_out(kind, frame.polygon(outline)) for kind, outline in ink.unread]
        return cls(frame, lines, model, warnings, blocks, ink.maps, [outline for _, outline in ink.unread])

    @classmethod
    def of_crop(cls, image: np.ndarray, model: Model, rotation: int = 0) -> Self:
        """The image is one line, word or letter."""
        upright = turned(image, rotation)
        line = CutLine(LineGeometry.whole(upright), framed(upright))
        return cls(Frame.between(image, image, rotation), [line], model, blocks=[Block(MAIN, [[]])])

    @classmethod
    def of_page(cls, given: Page, image: np.ndarray, page: np.ndarray, model: Model) -> Self:
        """The lines of an imported or hand-drawn page. `page` is the cleaned image, and is changed."""
        size = (given.width or image.shape[1], given.height or image.shape[0])
        frame = replace(Frame.between(image, page), size=size)
        scale = np.divide(frame.cleaned_size, size)
        placed = [
            (LineGeometry.of_line(line, scale), line.cell and (place, line.cell[1]))
            for place, region in enumerate(given.regions)
            for line in region.lines
            if line.polygon or line.baseline
        ]
        cells = [cell.polygon * scale for region in given.regions for cell in region.cells if cell.polygon]
        if cells and placed:
            width = float(np.median([geometry.height for geometry, _ in placed])) / 8
            sides = [np.array(side) for cell in cells for side in zip(cell, np.roll(cell, 1, 0), strict=True)]
            for down in (True, False):
                own = [(side, width) for side in sides if np.ptp(side, axis=0).argmax() == down]
                erase(page, own, down=down)
        lines = [CutLine(geometry, geometry.cut(page), column) for geometry, column in placed]
        return cls(frame, lines, model, given=given)

    @property
    def geometries(self) -> list[LineGeometry]:
        return [line.geometry for line in self.lines]

    @property
    def columns(self) -> list[Hashable]:
        return [line.column for line in self.lines]

    def crops(self) -> list[np.ndarray]:
        return [line.crop for line in self.lines]

    def page(self, readings: Sequence[Reading], number: int) -> Page:
        """From one reading a line. An empty one leaves its line out, unless that was given."""
        lines = iter(with_colours(self.geometries, readings, self.crops()))
        if self.given:
            page = deepcopy(self.given)
            for line in page.lines:
                if line.polygon or line.baseline:
                    fill_line(line, next(lines), self.frame)
        else:
            read = {block: [next(lines) for _ in block.lines] for block in self.blocks}
            kept = {block: [line for line in own if is_writing(line, block)] for block, own in read.items()}
            page = assemble_page(kept, self.frame, number)
            page.warnings += self._unread(read, kept)
        page.model, page.warnings = self.model.name, self.warnings + page.warnings
        return page

    def _unread(
        self, read: dict[Block, list[ReadLine]], kept: dict[Block, list[ReadLine]]
    ) -> list[PageWarning]:
        """Sure lines that gave no text, however short, and all other writing that is in no line."""
        lost = [line.geometry.polygon for block, own in read.items() for line in own if is_lost(line, block)]
        unread = [(Map.WRITING, outline) for outline in lost]
        if self.maps:
            known = [outline for own in kept.values() for line in own for outline in accounted_for(line)]
            known += [block.polygon for block in read if block.is_picture and block.polygon is not None]
            unread += [
                (Map.SIGNATURE if rest.peak(Map.SIGNATURE) > SIGNED else Map.WRITING, rest.outline)
                for rest in self.maps.writing_beyond(known + lost + self.excused)
            ]
        return [warn.left_out(kind, self.frame.polygon(outline)) for kind, outline in unread]


def _cut_text(block: Block, page: np.ndarray, others: Mapping[type, np.ndarray]) -> Iterator[CutLine]:
    """`others` has the pictures that some kinds of line are cut from."""
    geometries = [LineGeometry.along_words(without_loose_ends(line)) for line in block.lines]
    for place, geometry in enumerate(geometries):
        if (kind := type(geometry.boxes[0])) in others:
            yield CutLine(geometry, geometry.cut(others[kind]))
            continue
        whole = geometry.with_closing_mark(page).with_whole_ends(page)
        crop = whole.cut(page)
        near = geometries[max(place - 1, 0) : place + 2]
        crop[geometry.among([other for other in near if other.length > geometry.length / 2], len(crop))] = 255
        yield CutLine(whole, crop)


def _cut_table(table: Block, page: np.ndarray, place: int) -> Iterator[CutLine]:
    """A lone figure does not show the size of its line, so it takes that of its column."""
    entries = [(cell, LineGeometry.along_words(line)) for cell in table.cells for line in cell.lines]
    sizes = {
        column: np.quantile(
            [(s.ascent, s.descent) for cell, s in entries if cell.column == column], 0.6, axis=0
        )
        for column in {cell.column for cell, _ in entries}
    }
    for cell, own in entries:
        geometry = own.at_least(*sizes[cell.column]).with_whole_ends(page)
        crop = geometry.cut(page)
        crop[:, geometry.beyond(cell.polygon, crop.shape[1])] = 255
        yield CutLine(geometry, crop, (place, cell.column))
