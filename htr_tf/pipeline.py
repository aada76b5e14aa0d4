"""The way from one image to a Page."""

import hashlib
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from htr_tf import doubts
from htr_tf.assembly import Frame, fill_line
from htr_tf.detection.east import EastDetector
from htr_tf.detection.morphology import MorphologyDetector
from htr_tf.document import Page, PageWarning
from htr_tf.errors import UsageError
from htr_tf.formats.zones import ZoneFilter
from htr_tf.geometry.boxes import WordBox, without_faint_marks
from htr_tf.geometry.strips import Strip
from htr_tf.layout.blocks import MAIN, Block
from htr_tf.layout.regions import arrange
from htr_tf.layout.segmenting import lay_out, open_segmenter
from htr_tf.models import GRAPH_FILE, Model, load_model
from htr_tf.options import ReadingOptions
from htr_tf.preparing.cleaning import clean_page, split_red_marks
from htr_tf.preparing.curves import find_curved_text, from_the_top
from htr_tf.preparing.orientation import (
    find_upright,
    is_surely_level,
    turn_of,
    turned,
)
from htr_tf.recognisers import Recognisers
from htr_tf.recognition.hmm.ink import is_one_line
from htr_tf.recognition.inputs import framed
from htr_tf.recognition.reading import Reading, Recogniser
from htr_tf.segmentation import CutBlock, Segmentation
from htr_tf.version import VERSION


class Pipeline:
    """Reads one RGB image at a time. Making one loads the models, so keep it; threads may share it."""

    def __init__(self, options: ReadingOptions, threads: int | None = None) -> None:
        self._recognisers = Recognisers(options, threads)
        self.model, self.unit = self._recognisers.usual, self._recognisers.unit
        self._zones = ZoneFilter(options.regions)
        self._segmenter = open_segmenter(options.segmenter, threads)
        self._options = (
            self.unit,
            _chosen("the detector", options.detector, ("east", "morphology")),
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
        settings = repr((VERSION, self._recognisers.fingerprint, self._options)).encode()
        return hashlib.sha256(settings + self._graph.read_bytes()).hexdigest()[:16]

    def read_page(self, image: np.ndarray, number: int = 1) -> Page:
        return self.recognise(self.segment(image), number)

    def segment(self, image: np.ndarray) -> Segmentation:
        if self.unit != "page" or (self.model.manifest.kind == "hmm" and is_one_line(image)):
            line = CutBlock(Block(MAIN, []), [Strip.whole(image)], [framed(image)])
            model, warnings = self._choose(self._suited_to(line.crops))
            return Segmentation(Frame.between(image, image), model, [line], warnings=warnings)
        whole = clean_page(image)
        cleaned, red_marks = split_red_marks(whole)
        boxes = self._find_words(cleaned)
        legibility = self._recognisers.of(self.model).legibility
        rings, straight = find_curved_text(whole, boxes, self._east.detect, legibility)
        if rings:
            cleaned, red_marks = split_red_marks(straight)
            boxes = self._find_words(cleaned)
        found = find_upright(cleaned, boxes, self._find_words, self._recognisers.trial)
        rotation, boxes = found.rotation, found.boxes
        model, warnings = self._choose(found.trial.model)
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
            model,
            [CutBlock.of(block, upright) for block in blocks],
            red,
            [CutBlock.of(ring, turned(whole, rotation)) for ring in rings],
            warnings if found.is_sure else [*warnings, doubts.unsure_direction()],
        )

    def recogniser_for(self, segmentation: Segmentation) -> Recogniser:
        return self._recognisers.of(segmentation.model)

    def recognise(self, segmentation: Segmentation, number: int = 1) -> Page:
        readings = self.recogniser_for(segmentation).read_page(segmentation.crops(), segmentation.columns)
        page = segmentation.page(readings, number)
        page.warnings += doubts.poor_reading(page)
        return self._zones.applied(page)

    def read_lines(self, image: np.ndarray, page: Page) -> Page:
        """Reads an imported or hand-drawn page's lines afresh, keeping its regions, ids and geometry."""
        page, cleaned = self._zones.applied(deepcopy(page)), clean_page(image)
        size = (page.width or image.shape[1], page.height or image.shape[0])
        frame = replace(Frame.between(image, cleaned), size=size)
        lines = [line for line in page.lines if line.polygon or line.baseline]
        strips = [Strip.of_line(line, np.divide(frame.cleaned_size, size)) for line in lines]
        crops = [strip.cut(cleaned) for strip in strips]
        model, warnings = self._choose(self._suited_to(crops))
        page.model, page.warnings = model.name, page.warnings + warnings
        readings = self._recognisers.of(model).read_page(crops, [None] * len(strips))
        for line, strip, reading in zip(lines, strips, readings, strict=True):
            fill_line(line, strip, reading, frame)
        return page

    def read_crops(self, images: Sequence[np.ndarray]) -> list[Reading]:
        """Reads uint8 RGB or grey arrays that each hold one word, line or letter."""
        return self._recognisers.of(self.model).read([framed(image) for image in images])

    def detector_steps(self, image: np.ndarray) -> dict[str, np.ndarray]:
        """Grey pictures of what the detectors see on the upright page, by title."""
        cleaned, _ = split_red_marks(clean_page(image))
        found = find_upright(cleaned, self._find_words(cleaned), self._find_words, self._recognisers.trial)
        upright = turned(cleaned, found.rotation)
        return self._east.steps(upright) | MorphologyDetector(self._east).steps(upright)

    def _suited_to(self, crops: Sequence[np.ndarray]) -> Model:
        if self.unit == "letter":
            return self.model
        return self._recognisers.trial(sorted(crops, key=lambda crop: -crop.shape[1] / len(crop))[:4]).model

    def _choose(self, suited: Model) -> tuple[Model, list[PageWarning]]:
        model = self._recognisers.chosen(suited)
        return model, [] if model is suited else [doubts.unsuitable_model(model, suited)]

    def _find_words(self, page: np.ndarray) -> list[WordBox]:
        return without_faint_marks(self._detector.detect(page), page)


def _chosen(what: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise UsageError(f"{what} must be {' or '.join(choices)}, not {value!r}")
    return value
