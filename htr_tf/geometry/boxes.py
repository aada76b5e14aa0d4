"""A detector's finding: one word's rotated box."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np


@dataclass(frozen=True, eq=False)
class WordBox:
    """The box stands on its core: the line through the middle of the word's small letters."""

    start: np.ndarray  # the core's left end, (x, y)
    end: np.ndarray
    above: float  # from the core to the box's top
    below: float
    x_height: float
    score: float = 1.0

    @property
    def width(self) -> float:
        return float(np.hypot(*(self.end - self.start)))

    @property
    def height(self) -> float:
        return self.above + self.below

    @property
    def centre(self) -> np.ndarray:
        return (self.start + self.end) / 2

    @property
    def angle(self) -> float:
        """In radians, positive when the word runs downhill."""
        across, down = self.end - self.start
        return float(np.arctan2(down, across))

    @property
    def corners(self) -> np.ndarray:
        """Clockwise from the top left."""
        down = np.array([-np.sin(self.angle), np.cos(self.angle)])
        top, bottom = -self.above * down, self.below * down
        return np.array([self.start + top, self.end + top, self.end + bottom, self.start + bottom])

    def transformed(self, matrix: np.ndarray) -> "WordBox":
        """The box after a 2x3 map that turns, scales evenly and shifts."""
        scale = float(np.hypot(*matrix[:, 0]))
        start, end = (matrix[:, :2] @ point + matrix[:, 2] for point in (self.start, self.end))
        above, below, x_height = self.above * scale, self.below * scale, self.x_height * scale
        return replace(self, start=start, end=end, above=above, below=below, x_height=x_height)


class CurvePiece(WordBox):
    """A short stretch of a word on an arc. It may point any way, and its core is already smooth."""


def typical(boxes: Sequence[WordBox], values: Sequence[float]) -> float:
    """The median of one value a box, in which long words outweigh specks."""
    weights = [box.width * box.score for box in boxes]
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def text_height(boxes: Sequence[WordBox]) -> float:
    return typical(boxes, [box.height for box in boxes])


def text_angle(boxes: Sequence[WordBox]) -> float:
    return typical(boxes, [box.angle for box in boxes])


def text_score(boxes: Sequence[WordBox]) -> float:
    return typical(boxes, [box.score for box in boxes])


def darkness(box: WordBox, page: np.ndarray) -> float:
    """Of a word's ink on a cleaned page, from 0 to 255."""
    left, top, width, height = cv2.boundingRect(box.corners.clip(0).astype(np.float32))
    inside = page[top : top + height, left : left + width, 1]
    return 255 - float(np.percentile(inside, 1)) if inside.size else 0.0


def without_faint_marks(boxes: list[WordBox], page: np.ndarray) -> list[WordBox]:
    """Drops short finds far paler than the writing: a stub of ruling, a fold, ink from the other side."""
    if not boxes:
        return []
    inks = [darkness(box, page) for box in boxes]
    faint, short = typical(boxes, inks) / 2, 2 * text_height(boxes)
    return [box for box, ink in zip(boxes, inks, strict=True) if ink >= faint or box.width > short]


def levelling(angle: float) -> np.ndarray:
    """The 2x3 map that makes writing at this angle level."""
    return np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0]])
