"""The way from one image to a Page."""

import hashlib
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from htr_tf.assembly import Frame, fill_line
from htr_tf.detection.east import EastDetector
from htr_tf.detection.morphology import MorphologyDetector
from htr_tf.document import Page
from htr_tf.errors import ModelError, UsageError
from htr_tf.formats.zones import ZoneFilter
from htr_tf.geometry.boxes import WordBox, without_faint_marks
from htr_tf.geometry.strips import Strip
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
from htr_tf.models import GRAPH_FILE, load_model
from htr_tf.options import ReadingOptions
from htr_tf.preparing.cleaning import clean_page, split_red_marks
from htr_tf.recognition.hmm.ink import is_one_line
from htr_tf.recognition.hmm.recogniser import HmmRecogniser
from htr_tf.recognition.inputs import framed
from htr_tf.recognition.opening import open_recogniser
from htr_tf.recognition.reading import Reading
from htr_tf.segmentation import CutBlock, Segmentation
from htr_tf.version import VERSION


class Pipeline:
    """Reads one RGB image at a time. Making one loads the models, so keep it; threads may share it."""

    def __init__(self, options: ReadingOptions, threads: int | None = None) -> None:
        self.model = load_model(options.model)
        kind = self.model.manifest.kind
        if kind == "detector":
            raise ModelError(
                f"{options.model}: a detector finds words but cannot read them; pass it as the EAST graph"
            )
        if kind == "layout":
            raise ModelError(
                f"{options.model}: a layout model finds regions but cannot read; pass it as the segmenter"
            )
        units = ("letter",) if kind == "letters" else ("page", "line", "letter")
        self.unit = _chosen(f"the unit for {self.model.name}", options.unit or units[0], units)
        self._recogniser = open_recogniser(self.model, replace(options, unit=self.unit), threads)
        self._zones = ZoneFilter(options.regions)
        self._segmenter = open_segmenter(options.segmenter, threads)
        self._options = (
            self.unit,
            _chosen("the detector", options.detector, ("east", "morphology")),
            self._recogniser.fingerprint,
            self._segmenter.fingerprint,
            self._zones.wanted,
        )
        graph = Path(options.east_graph) if options.east_graph else load_model("east").folder
        self._graph = graph / GRAPH_FILE if graph.is_dir() else graph
        self._east = EastDetector(self._graph)
        self._detector = self._east if options.detector == "east" else MorphologyDetector(self._east)

    @cached_property
    def fingerprint(self) -> str:
        """Of the models and options: what decides the results, besides the code."""
        settings = repr((VERSION, self.model.fingerprint, self._options)).encode()
        return hashlib.sha256(settings + self._graph.read_bytes()).hexdigest()[:16]

    def read_page(self, image: np.ndarray, number: int = 1) -> Page:
        return self.recognise(self.segment(image), number)

    def segment(self, image: np.ndarray) -> Segmentation:
        if self.unit != "page" or (isinstance(self._recogniser, HmmRecogniser) and is_one_line(image)):
            line = CutBlock(Block(MAIN, []), [Strip.whole(image)], [framed(image)])
            return Segmentation(Frame.between(image, image), [line])
        whole = clean_page(image)
        cleaned, red_marks = split_red_marks(whole)
        boxes = self._find_words(cleaned)
        rings, straight = find_curved_text(whole, boxes, self._east.detect, self._recogniser.legibility)
        if rings:
            cleaned, red_marks = split_red_marks(straight)
            boxes = self._find_words(cleaned)
        rotation, boxes = self._find_upright(cleaned, boxes)
        blocks, upright = lay_out(boxes, turned(cleaned, rotation), self._segmenter, turned(whole, rotation))
        red = []
        if red_marks is not None:
            red_marks = turned(red_marks, rotation)
            notes = arrange(self._find_words(red_marks), red_marks.shape[1])
            if boxes or is_surely_level([box for note in notes for box in note.boxes]):
                red = [CutBlock.of(note, red_marks) for note in notes]
        rings = [from_the_top(ring.transformed(turn_of(whole, rotation))) for ring in rings]
        return Segmentation(
            Frame.between(image, cleaned, rotation),
            [CutBlock.of(block, upright) for block in blocks],
            red,
            [CutBlock.of(ring, turned(whole, rotation)) for ring in rings],
        )

    def recognise(self, segmentation: Segmentation, number: int = 1) -> Page:
        readings = self._recogniser.read_page(segmentation.crops(), segmentation.columns)
        return self._zones.applied(segmentation.page(readings, number))

    def read_lines(self, image: np.ndarray, page: Page) -> Page:
        """Reads an imported or hand-drawn page's lines afresh, keeping its regions, ids and geometry."""
        page, cleaned = self._zones.applied(deepcopy(page)), clean_page(image)
        size = (page.width or image.shape[1], page.height or image.shape[0])
        frame = replace(Frame.between(image, cleaned), size=size)
        lines = [line for line in page.lines if line.polygon or line.baseline]
        strips = [Strip.of_line(line, np.divide(frame.cleaned_size, size)) for line in lines]
        readings = self._recogniser.read_page([strip.cut(cleaned) for strip in strips], [None] * len(strips))
        for line, strip, reading in zip(lines, strips, readings, strict=True):
            fill_line(line, strip, reading, frame)
        return page

    def read_crops(self, images: Sequence[np.ndarray]) -> list[Reading]:
        """Reads uint8 RGB or grey arrays that each hold one word, line or letter."""
        return self._recogniser.read([framed(image) for image in images])

    def detector_steps(self, image: np.ndarray) -> dict[str, np.ndarray]:
        """Grey pictures of what the detectors see on the upright page, by title."""
        cleaned, _ = split_red_marks(clean_page(image))
        upright = turned(cleaned, self._find_upright(cleaned, self._find_words(cleaned))[0])
        return self._east.steps(upright) | MorphologyDetector(self._east).steps(upright)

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
        legibility = self._recogniser.legibility
        return legibility(crops), legibility([turned(crop, 180) for crop in crops])

    def _find_words(self, page: np.ndarray) -> list[WordBox]:
        return without_faint_marks(self._detector.detect(page), page)


def _chosen(what: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise UsageError(f"{what} must be {' or '.join(choices)}, not {value!r}")
    return value
