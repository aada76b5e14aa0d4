"""The page as tables are looked for in it: without tilt or perspective, and with text of one height."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from htr_tf.geometry.boxes import WordBox, levelling, text_angle, text_height, typical

UNIT = 20  # the text's height, in pixels
SURROUND = 30 * UNIT  # how far the empty rows of a form may reach beyond its words
MAX_SIDE = 5000
MAX_SKEW = 0.06


@dataclass(frozen=True, eq=False)
class Mark:
    """A word on the flat page."""

    left: float
    right: float
    y: float  # of its core
    top: float
    bottom: float
    score: float = 0.5  # the detector's; this much for what it missed
    box: WordBox | None = None  # the detector's, unless we cut or found the word ourselves
    is_cut_off: bool = False  # by the image's edge

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def width(self) -> float:
        return self.right - self.left


class FlatPage:
    def __init__(self, boxes: list[WordBox], page: np.ndarray) -> None:
        self.scale = UNIT / text_height(boxes)
        self._x_height = typical(boxes, [box.x_height for box in boxes])
        ends = np.array([(box.start, box.end) for box in boxes])
        level = np.vstack([levelling(text_angle(boxes)) * self.scale, [0, 0, 1]])
        level = _shift(-_mapped(ends, level).mean(axis=(0, 1))) @ level
        matrix = _straightening(_mapped(ends, level)) @ level
        words = _mapped(ends, matrix).reshape(-1, 2)
        edges = _mapped(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * page.shape[1::-1], level)
        low = np.maximum(words.min(axis=0) - SURROUND, edges.min(axis=0) - UNIT)
        high = np.minimum(words.max(axis=0) + SURROUND, edges.max(axis=0) + UNIT)
        self._matrix = _shift(-low) @ matrix
        spread = np.ones((max(round(1 / self.scale), 1),) * 2, np.uint8)  # or hairlines would be skipped
        size = np.clip(high - low, 1, MAX_SIDE).astype(int).tolist()
        green = cv2.erode(cv2.extractChannel(page, 1), spread)
        self.image: np.ndarray = cv2.warpPerspective(green, self._matrix, size, borderValue=255)
        self.marks = []
        for box, ((left, first), (right, last)) in zip(
            boxes, _mapped(ends, self._matrix).tolist(), strict=True
        ):
            y, clearance = (first + last) / 2, min(box.start[0], page.shape[1] - box.end[0]) * self.scale
            top, bottom = y - box.above * self.scale, y + box.below * self.scale
            self.marks.append(Mark(left, right, y, top, bottom, box.score, box, clearance < 0.4 * UNIT))

    def to_page(self, points: np.ndarray) -> np.ndarray:
        return _mapped(points, np.linalg.inv(self._matrix))

    def word_box(self, mark: Mark) -> WordBox:
        if mark.box:
            return mark.box
        start, end = self.to_page(np.array([[mark.left, mark.y], [mark.right, mark.y]]))
        above, below = (mark.y - mark.top) / self.scale, (mark.bottom - mark.y) / self.scale
        return WordBox(start, end, above, below, self._x_height, mark.score)


def in_rows(marks: Iterable[Mark]) -> list[list[Mark]]:
    """From top to bottom, each from left to right."""
    rows: list[list[Mark]] = []
    for mark in sorted(marks, key=lambda mark: mark.y):
        if rows and mark.y - level_of(rows[-1]) < 0.55 * UNIT:
            rows[-1].append(mark)
        else:
            rows.append([mark])
    return [sorted(row, key=lambda mark: mark.left) for row in rows]


def level_of(row: list[Mark]) -> float:
    return sum(mark.y for mark in row) / len(row)


def extent_of(marks: list[Mark]) -> tuple[float, float]:
    return min(mark.left for mark in marks), max(mark.right for mark in marks)


def window_of(left: float, right: float, top: float, bottom: float) -> tuple[slice, slice]:
    return slice(max(round(top), 0), max(round(bottom), 0)), slice(max(round(left), 0), max(round(right), 0))


def ink_of(image: np.ndarray, marks: list[Mark]) -> float:
    """How dark a word usually gets."""
    windows = (image[window_of(mark.left, mark.right, mark.top, mark.bottom)] for mark in marks)
    return 255 - float(np.median([window.min(initial=255) for window in windows]))


def _straightening(ends: np.ndarray) -> np.ndarray:
    """The 3x3 map under which the words line up best, across and down."""
    lefts, rights, (x, y) = ends[:, 0, 0], ends[:, 1, 0], ends.mean(axis=1).T
    reach = max(np.abs(ends).max(), SURROUND)
    slope, row_fan = _best_pair(lambda slope, fan: _bunching(y - (slope + fan * y / reach) * x))
    lean, column_fan = _best_pair(
        lambda lean, fan: sum(_bunching(xs - (lean + fan * xs / reach) * y) for xs in (lefts, x, rights))
    )
    return np.array([[1, -lean, 0], [-slope, 1, 0], [row_fan / reach, column_fan / reach, 1]])


def _best_pair(score: Callable[[float, float], float]) -> tuple[float, float]:
    best = np.zeros(2)
    for axis, reach, count in ((0, 1, 31), (1, 1, 13), (0, 0.15, 9), (1, 0.3, 7)):
        trials = best + np.outer(np.linspace(-reach, reach, count) * MAX_SKEW, np.eye(2)[axis])
        best = max(trials, key=lambda pair: score(*pair) * (1 - np.abs(pair).sum()))
    return best[0], best[1]


def _bunching(values: np.ndarray) -> float:
    counts = np.bincount((values - values.min()).astype(int))
    return float(np.square(np.convolve(counts, np.bartlett(UNIT // 2 + 1))).sum())


def _mapped(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points.reshape(1, -1, 2).astype(float), matrix).reshape(points.shape)


def _shift(by: np.ndarray) -> np.ndarray:
    return np.array([[1, 0, by[0]], [0, 1, by[1]], [0, 0, 1]])
