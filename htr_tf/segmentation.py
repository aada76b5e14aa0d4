"""A page's lines before they are read."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from htr_tf.assembly import Frame, ReadBlock, assemble_page, is_writing, with_red_notes, with_ring
from htr_tf.document import Page, PageWarning
from htr_tf.geometry.strips import Strip
from htr_tf.layout.blocks import Block
from htr_tf.models import Model
from htr_tf.recognition.reading import Reading


@dataclass(frozen=True, eq=False)
class CutBlock:
    block: Block
    strips: list[Strip]
    crops: list[np.ndarray]

    @classmethod
    def of(cls, block: Block, page: np.ndarray) -> "CutBlock":
        strips = [Strip.along_words(line) for line in block.lines]
        if not block.cells:
            strips = [strip.with_closing_mark(page) for strip in strips]
        return cls(block, strips, [strip.cut(page) for strip in strips])


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Needs no recogniser: whoever has a reading for each of its strips can make a Page of it."""

    frame: Frame
    model: Model  # that is to read it
    blocks: list[CutBlock]
    red_notes: list[CutBlock] = field(default_factory=list)
    rings: list[CutBlock] = field(default_factory=list)
    warnings: list[PageWarning] = field(default_factory=list)

    @property
    def strips(self) -> list[Strip]:
        """All lines in reading order, also those that may prove not to be writing."""
        return [strip for cut in self._all for strip in cut.strips]

    @property
    def columns(self) -> list[Hashable]:
        """For each strip, what it shares with the others of its table's column, or None."""
        columns: list[Hashable] = []
        for place, cut in enumerate(self._all):
            cells = [(place, cell.column) for cell in cut.block.cells for _ in cell.lines]
            columns += cells or [None] * len(cut.strips)
        return columns

    def crops(self) -> list[np.ndarray]:
        """The strips' pictures, as the recogniser gets them."""
        return [crop for cut in self._all for crop in cut.crops]

    def page(self, readings: Sequence[Reading], number: int) -> Page:
        """From one reading a strip. An empty one leaves its line out."""
        of_strip = dict(zip(self.strips, readings, strict=True))

        def read(cut: CutBlock) -> ReadBlock:
            lines = [(strip, of_strip[strip]) for strip in cut.strips if of_strip[strip].text]
            return ReadBlock(cut.block, [line for line in lines if is_writing(*line, cut.block)])

        blocks = list(map(read, self.blocks))
        if self.red_notes:
            blocks = with_red_notes(blocks, list(map(read, self.red_notes)))
        for ring in self.rings:
            blocks = with_ring(blocks, read(ring))
        page = assemble_page(blocks, self.frame, number)
        page.model, page.warnings = self.model.name, list(self.warnings)
        return page

    @property
    def _all(self) -> list[CutBlock]:
        return [*self.blocks, *self.red_notes, *self.rings]
