"""What the network alone sees on a pupil's page, in several views. No language model mends anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from htr_tf.document import PageWarning
from htr_tf.errors import UsageError, message
from htr_tf.geometry.colours import red_ink
from htr_tf.geometry.frames import Frame
from htr_tf.geometry.lines import LineGeometry
from htr_tf.geometry.pixels import PAPER_PERCENTILE, percentiles, resize, to_grey, to_ink
from htr_tf.pipeline import Pipeline
from htr_tf.preparing.cleaning import clean_page
from htr_tf.recognition.ctc import CtcRecogniser

USUAL_WARNINGS = ("struck_out", "correction", "signature")  # of any marked exercise book
# Paper added above and below, as a share of the height; slant; and stretch. The network's own errors
# change from one view to the next, and a pupil's do not.
VIEWS = ((0.0, 0.0, 1.0), (0.0, 0.0, 1.3), (0.15, 0.0, 1.25), (0.06, -0.25, 1.2), (0.06, 0.2, 1.0))
STRUCK = 0.95  # of a word's columns
WIDEST = 20_000  # columns; OpenCV's warps have a limit


@dataclass(frozen=True, eq=False)
class InkedLine:
    geometry: LineGeometry
    crop: np.ndarray  # grey
    outputs: list[np.ndarray]  # (frames, classes) for each view; places are in the frames of the first
    edges: list[tuple[float, float]]  # of the crop, in each view's frames

    def between(self, first: float, last: float) -> list[np.ndarray]:
        """Each view's frames of a stretch."""
        stretches = []
        for output, (start, end) in zip(self.outputs, self.edges, strict=True):
            low, high = (round(start + self._share(place) * (end - start)) for place in (first, last))
            low = min(max(low, 0), len(output) - 1)
            stretches.append(output[low : max(high, low) + 1])
        return stretches

    def span(self, first: float, last: float) -> tuple[float, float]:
        """As shares of the line's length."""
        return min(max(self._share(first), 0), 1), min(max(self._share(last), 0), 1)

    def is_struck(self, first: float, last: float) -> bool:
        """Whether one stroke runs through the small letters, from the first to the last."""
        height, width = self.crop.shape
        left, right = (round(share * width) for share in self.span(first, last))
        baseline = round(height * self.geometry.ascent / self.geometry.height)
        band = to_ink(self.crop)[max(baseline - height // 3, 0) : baseline - height // 12, left:right] > 100
        if right - left < height / 2 or not band.size:
            return False
        slack = np.ones((height // 12 + 1, 1), np.uint8)  # nobody's stroke is quite level
        return bool(cv2.dilate(band.view(np.uint8), slack).mean(axis=1).max() > STRUCK)

    def _share(self, place: float) -> float:
        start, end = self.edges[0]
        return (place - start) / (end - start)


@dataclass(frozen=True, eq=False)
class PageInk:
    lines: list[InkedLine]
    alphabet: Sequence[str]
    frame: Frame
    warnings: list[PageWarning]

    @classmethod
    def of(cls, image: np.ndarray, pipeline: Pipeline) -> Self:
        segmentation = pipeline.segment(_without_red(image))
        recogniser = pipeline.recogniser_for(segmentation)
        if not isinstance(recogniser, CtcRecogniser):
            raise UsageError(message("checking a dictation needs a model of words"))
        lines = []
        for geometry, crop in zip(segmentation.geometries, map(to_grey, segmentation.crops()), strict=True):
            views = [_viewed(crop, *view) for view in VIEWS]
            outputs = recogniser.probabilities(views)
            lines.append(InkedLine(geometry, crop, outputs, list(map(recogniser.edges, views, outputs))))
        warnings = [one for one in segmentation.warnings if one.kind not in USUAL_WARNINGS]
        return cls(lines, recogniser.alphabet, segmentation.frame, warnings)


def _without_red(image: np.ndarray) -> np.ndarray:
    """The teacher's ticks and corrections are painted out, and the rest of the photo stays as it is."""
    cleaned = clean_page(image)
    if (red := red_ink(cleaned, max(3, round(len(cleaned) / 400) | 1))) is None:
        return image
    marks = resize(red[1].view(np.uint8), image.shape[1], image.shape[0])
    return cv2.inpaint(image, marks, 2, cv2.INPAINT_TELEA)


def _viewed(grey: np.ndarray, padding: float, slant: float, stretch: float) -> np.ndarray:
    height, width = grey.shape
    stretch, top = min(stretch, WIDEST / width), round(padding * height)
    matrix = np.array([[stretch, -slant, slant * height / 2], [0, 1, top]])
    size = (max(round(width * stretch), 1), height + 2 * top)
    paper = float(percentiles(grey, [PAPER_PERCENTILE])[0])
    return cv2.warpAffine(grey, matrix, size, flags=cv2.INTER_CUBIC, borderValue=paper)
