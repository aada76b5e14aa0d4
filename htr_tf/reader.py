"""The whole way from a file to a Document."""

import copy
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from htr_tf.assembly import Frame, ReadBlock, assemble_page, fill_line, is_writing, with_red_notes, with_ring
from htr_tf.detection.east import EastDetector
from htr_tf.detection.morphology import MorphologyDetector
from htr_tf.document import Document, Page
from htr_tf.errors import InputError, ModelError, UsageError
from htr_tf.formats.zones import ZoneFilter
from htr_tf.geometry.boxes import WordBox, without_faint_marks
from htr_tf.geometry.strips import Strip
from htr_tf.images import Source, open_pages
from htr_tf.layout.blocks import MAIN, Block
from htr_tf.layout.curves import find_curved_text, from_the_top
from htr_tf.layout.orientation import (
    is_noise,
    is_sideways,
    is_surely_level,
    is_upside_down,
    sample_lines,
    turn_of,
    turned,
)
from htr_tf.layout.regions import arrange
from htr_tf.layout.segmenting import lay_out, open_segmenter
from htr_tf.models import DEFAULT_MODEL, GRAPH_FILE, load_model
from htr_tf.options import ReadingOptions
from htr_tf.preparing.cleaning import clean_page, split_red_marks
from htr_tf.recognition.hmm.ink import is_one_line
from htr_tf.recognition.hmm.recogniser import HmmRecogniser
from htr_tf.recognition.inputs import framed
from htr_tf.recognition.opening import open_recogniser
from htr_tf.recognition.reading import Reading
from htr_tf.version import VERSION


class Reader:
    """Reads images, TIFFs and PDFs. Making one loads the models, so keep it; threads may share it.

    `options` are the fields of `ReadingOptions`. `threads` is for the recogniser; by default one a core.
    """

    def __init__(
        self, model: str | Path = DEFAULT_MODEL, *, threads: int | None = None, **options: Any
    ) -> None:
        self.options = chosen = ReadingOptions(model, **options)
        unit, detector, east_graph, segmenter = (
            chosen.unit,
            chosen.detector,
            chosen.east_graph,
            chosen.segmenter,
        )
        regions = chosen.regions
        self.model = load_model(model)
        kind = self.model.manifest.kind
        if kind == "detector":
            raise ModelError(
                f"{model}: a detector finds words but cannot read them; pass it as the EAST graph"
            )
        if kind == "layout":
            raise ModelError(
                f"{model}: a layout model finds regions but cannot read; pass it as the segmenter"
            )
        units = ("letter",) if kind == "letters" else ("page", "line", "letter")
        self.unit = _chosen(f"the unit for {self.model.name}", unit or units[0], units)
        self._recogniser = open_recogniser(self.model, replace(chosen, unit=self.unit), threads)
        self._zones = ZoneFilter(regions)
        self._segmenter = open_segmenter(segmenter, threads)
        self._options = (
            self.unit,
            _chosen("the detector", detector, ("east", "morphology")),
            self._recogniser.fingerprint,
            self._segmenter.fingerprint,
            self._zones.wanted,
        )
        graph = Path(east_graph) if east_graph else load_model("east").folder
        self._graph = graph / GRAPH_FILE if graph.is_dir() else graph
        self._east = EastDetector(self._graph)
        self._detector = self._east if detector == "east" else MorphologyDetector(self._east)

    @cached_property
    def fingerprint(self) -> str:
        """Two readers with the same fingerprint give the same results."""
        settings = repr((VERSION, self.model.fingerprint, self._options)).encode()
        return hashlib.sha256(settings + self._graph.read_bytes()).hexdigest()[:16]

    def read(self, source: Source, progress: Callable[[int, int], None] | None = None) -> Document:
        """Takes a path, bytes, a file object, a PIL image or an RGB array. Calls `progress(done, pages)`."""
        read_page = self._read_page if self.unit == "page" else self._read_whole
        with open_pages(source) as images:
            document = Document(images.name, self.model.name, origin=images.origin)
            for number, image in enumerate(images, 1):
                document.pages.append(self._zones.applied(read_page(image, number)))
                if progress:
                    progress(number, len(images))
        return document

    def read_crops(self, images: Sequence[np.ndarray]) -> list[Reading]:
        """Reads uint8 RGB or grey arrays that each hold one word, line or letter."""
        return self._recogniser.read([framed(image) for image in images])

    def recognise(self, source: Source, segmentation: Document) -> Document:
        """Reads the lines of an existing segmentation afresh, keeping its regions, ids and geometry."""
        pages = [self._zones.applied(page) for page in copy.deepcopy(segmentation.pages)]
        with open_pages(source) as images:
            if len(images) != len(pages):
                raise InputError(
                    f"{images.name}: has {len(images)} pages, but its segmentation has {len(pages)}"
                )
            for page, image in zip(pages, images, strict=True):
                cleaned = clean_page(image)
                size = (page.width or image.shape[1], page.height or image.shape[0])
                frame = replace(Frame.between(image, cleaned), size=size)
                lines = [line for line in page.lines if line.polygon or line.baseline]
                strips = [Strip.of_line(line, np.divide(frame.cleaned_size, size)) for line in lines]
                for line, (strip, reading) in zip(lines, self._read_strips(cleaned, strips), strict=True):
                    fill_line(line, strip, reading, frame)
            return Document(images.name, self.model.name, pages, images.origin)

    def detector_steps(self, image: np.ndarray) -> dict[str, np.ndarray]:
        """Grey pictures of what the detectors see on the upright page, by title."""
        cleaned, _ = split_red_marks(clean_page(image))
        upright = turned(cleaned, self._find_upright(cleaned, self._find_words(cleaned))[0])
        return self._east.steps(upright) | MorphologyDetector(self._east).steps(upright)

    def _read_page(self, image: np.ndarray, number: int) -> Page:
        if isinstance(self._recogniser, HmmRecogniser) and is_one_line(image):
            return self._read_whole(image, number)
        whole = clean_page(image)
        cleaned, red_marks = split_red_marks(whole)
        boxes = self._find_words(cleaned)
        rings, straight = find_curved_text(whole, boxes, self._east.detect, self._legibility)
        if rings:
            cleaned, red_marks = split_red_marks(straight)
            boxes = self._find_words(cleaned)
        rotation, boxes = self._find_upright(cleaned, boxes)
        blocks, upright = lay_out(boxes, turned(cleaned, rotation), self._segmenter, turned(whole, rotation))
        read = self._read_blocks(upright, blocks)
        if red_marks is not None:
            red_marks = turned(red_marks, rotation)
            notes = arrange(self._find_words(red_marks), red_marks.shape[1])
            if boxes or is_surely_level([box for note in notes for box in note.boxes]):
                read = with_red_notes(read, self._read_blocks(red_marks, notes))
        for ring in rings:
            block = from_the_top(ring.transformed(turn_of(whole, rotation)))
            read = with_ring(read, *self._read_blocks(turned(whole, rotation), [block]))
        return assemble_page(read, Frame.between(image, cleaned, rotation), number)

    def _read_whole(self, image: np.ndarray, number: int) -> Page:
        [reading] = self.read_crops([image])
        lines = [(Strip.whole(image), reading)] if reading.text else []
        return assemble_page([ReadBlock(Block(MAIN, []), lines)], Frame.between(image, image), number)

    def _find_upright(self, page: np.ndarray, boxes: list[WordBox]) -> tuple[int, list[WordBox]]:
        """The turn that sets a page with these words upright, and the words of the turned page."""
        rotation, legibilities = 0, self._both_ways_up(page, boxes)
        if not is_surely_level(boxes):
            quarter_turned = turned(page, 90)
            found = self._find_words(quarter_turned)
            after_turn = self._both_ways_up(quarter_turned, found)
            if is_sideways(boxes, found, max(legibilities), max(after_turn)):
                rotation, boxes, page, legibilities = 90, found, quarter_turned, after_turn
        if is_noise(boxes, max(legibilities)):
            return 0, []
        if is_upside_down(rotation, *legibilities):
            return rotation + 180, self._find_words(turned(page, 180))
        return rotation, boxes

    def _both_ways_up(self, page: np.ndarray, boxes: list[WordBox]) -> tuple[float, float]:
        crops = [Strip.along_words(line).cut(page) for line in sample_lines(boxes)]
        return self._legibility(crops), self._legibility([turned(crop, 180) for crop in crops])

    def _legibility(self, crops: Sequence[np.ndarray]) -> float:
        return self._recogniser.legibility(crops)

    def _find_words(self, page: np.ndarray) -> list[WordBox]:
        return without_faint_marks(self._detector.detect(page), page)

    def _read_blocks(self, page: np.ndarray, blocks: list[Block]) -> list[ReadBlock]:
        read = []
        for block in blocks:
            strips = [Strip.along_words(line) for line in block.lines]
            if not block.cells:
                strips = [strip.with_closing_mark(page) for strip in strips]
            lines = self._read_strips(page, strips)
            read.append(ReadBlock(block, [line for line in lines if is_writing(*line, block)]))
        return read

    def _read_strips(self, page: np.ndarray, strips: list[Strip]) -> list[tuple[Strip, Reading]]:
        return list(zip(strips, self._recogniser.read([strip.cut(page) for strip in strips]), strict=True))


def _chosen(what: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise UsageError(f"{what} must be {' or '.join(choices)}, not {value!r}")
    return value
