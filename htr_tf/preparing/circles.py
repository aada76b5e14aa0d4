"""Finds the circles along which ink lies, among what the straight lines of a page leave over."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from htr_tf.geometry.boxes import WordBox, text_angle
from htr_tf.geometry.pixels import resize, to_grey

WORKING_PIXELS = 1_000_000
INK_LEVEL = 185
CELLS = (32, 16, 8, 4)  # the distances over which marks are grouped, in working pixels
GROUPS = 5  # the largest ones are tried, at each distance
MIN_EXTENT, MIN_MARKS = 60, 6  # a large O is round too, but has only two outlines
MAX_RADIUS = 1.2  # of the group's extent: flatter arcs are read as any bent line is
MIN_GAIN = 1.38  # how much closer the ink lies to the circle than to any straight line
MAX_THICKNESS = 0.55  # of the radius
STRAIGHT = np.radians(3.5)
SURE_WORD = 0.82


@dataclass(frozen=True, eq=False)
class Ring:
    centre: np.ndarray
    inner: float
    outer: float

    def holds(self, points: np.ndarray) -> np.ndarray:
        radii = np.linalg.norm(points - self.centre, axis=-1)
        return (self.inner <= radii) & (radii <= self.outer)


def straight_runs(boxes: Sequence[WordBox]) -> list[WordBox]:
    """The words that stand in a straight line with a neighbour, at about the tilt of the page."""
    level = _level_words(boxes)
    starts, ends = (np.array([complex(*getattr(box, end)) for box in level]) for end in ("start", "end"))
    angles, paired = np.angle(ends - starts), np.zeros(len(level), bool)
    for index, box in enumerate(level):
        steps = (starts - ends[index]) * np.exp(-1j * box.angle) / box.height
        follows = (abs(steps.real - 1) < 2) & (abs(steps.imag) < 0.3) & (abs(angles - box.angle) < STRAIGHT)
        follows[index] = False
        paired |= follows
        paired[index] |= follows.any()
    return [box for box, is_paired in zip(level, paired, strict=True) if is_paired]


def find_rings(page: np.ndarray, boxes: Sequence[WordBox], straight: Sequence[WordBox]) -> Iterator[Ring]:
    """Rings and parts of rings on a cleaned page with these words. Their ink need not be writing."""
    scale = min((WORKING_PIXELS / (page.shape[0] * page.shape[1])) ** 0.5, 1)
    ink = _left_over(page, straight, scale)
    level = np.zeros(
        ink.shape, np.uint16
    )  # words that stand alone, as in a table, may fall on a circle by chance
    for number, box in enumerate(_level_words(boxes), 1):
        if box.score > SURE_WORD:
            cv2.fillConvexPoly(level, (box.corners * scale).round().astype(np.int32), number)
    found: list[Ring] = []
    for points in _groups(ink):
        columns, rows = points.astype(int).T
        words = level[rows, columns]
        is_level = (words > 0).mean() > 0.6 and len(np.unique(words)) > 3
        if is_level or any(ring.holds(points).mean() > 0.5 for ring in found):
            continue
        if ring := _fitted(points):
            found.append(ring)
            yield Ring(ring.centre / scale, ring.inner / scale, ring.outer / scale)


def _level_words(boxes: Sequence[WordBox]) -> list[WordBox]:
    tilt = text_angle(boxes) if boxes else 0.0
    return [box for box in boxes if abs(box.angle - tilt) < 3 * STRAIGHT]


def _left_over(page: np.ndarray, straight: Sequence[WordBox], scale: float) -> np.ndarray:
    """A mask of the ink that is neither a straight word nor ruling."""
    ink = (resize(to_grey(page), page.shape[1] * scale, page.shape[0] * scale) < INK_LEVEL).view(np.uint8)
    for box in straight:
        corners = (box.corners * scale).round().astype(np.int32)
        cv2.fillConvexPoly(ink, corners, 0)
        cv2.polylines(ink, [corners], True, 0, 1 + round(0.3 * box.height * scale))
    length = max(ink.shape) // 10 + MIN_EXTENT
    for shape in ((1, length), (length, 1)):
        ink &= ~cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
    return ink


def _groups(ink: np.ndarray) -> Iterator[np.ndarray]:
    """The points of marks that lie near one another, from loose groups to tight ones."""
    outlines, _ = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    marks = [outline[:, 0] for outline in outlines if len(outline) > 8]
    if len(marks) < MIN_MARKS:
        return
    points, firsts = np.concatenate(marks), np.array([mark[0] for mark in marks])
    seen = set()
    for cell in CELLS:
        coarse = np.zeros(np.array(ink.shape) // cell + 2, np.uint8)
        coarse[points[:, 1] // cell, points[:, 0] // cell] = 1
        count, labels = cv2.connectedComponents(cv2.dilate(coarse, np.ones((2, 2), np.uint8)))
        owners = labels[points[:, 1] // cell, points[:, 0] // cell]
        sizes = np.bincount(labels[firsts[:, 1] // cell, firsts[:, 0] // cell], minlength=count)
        for label in np.argsort(-sizes)[: min(GROUPS, np.count_nonzero(sizes >= MIN_MARKS))]:
            group = points[owners == label]
            key = (len(group), *group[0])
            if key not in seen and np.ptp(group, axis=0).max() >= MIN_EXTENT:
                seen.add(key)
                yield group.astype(np.float32)


def _fitted(group: np.ndarray) -> Ring | None:
    """Seeks the centre from which the points' distances bunch most, as rows do when a page is level."""
    rng = np.random.default_rng(0)
    points = group[rng.integers(len(group), size=2000)] @ np.array([1, 1j], np.complex64)
    few, extent = points[:300], float(np.ptp(group, axis=0).max())
    directions = np.exp(1j * np.linspace(0, np.pi, 30, endpoint=False))
    flat = _bunching((few * directions[:, None]).real, extent / 40).max()

    def best(centres: np.ndarray, sample: np.ndarray, step: float) -> tuple[complex, float]:
        radii = np.abs(sample - centres[:, None])
        scores = _bunching(radii, step) * (radii.mean(axis=1) < MAX_RADIUS * extent)
        return centres[scores.argmax()], scores.max()

    a, b, c = points[:600].reshape(3, -1)
    ratio = (c - a) / (b - a + 1e-3)
    through = a + (b - a) * (ratio - np.abs(ratio) ** 2) / (2j * ratio.imag + 1e-6)  # three points' circle
    centre, score = best(np.append(through[np.abs(through - a) < 2 * extent], few.mean()), few, extent / 40)
    if score < 0.8 * MIN_GAIN * flat:
        return None
    for reach in extent * np.geomspace(0.12, 0.002, 9):
        nearby = centre + reach * np.append(rng.normal(size=(30, 2)) @ (1, 1j), 0)
        centre, _ = best(nearby, points, float(np.clip(reach, extent / 150, extent / 50)))
    _, score = best(np.array([centre]), few, extent / 40)
    radii = np.abs(points - centre)
    if score < MIN_GAIN * flat or 1 / score > MAX_THICKNESS * np.percentile(radii, 90):
        return None
    bins = (radii * 80 / extent).astype(int)
    density = np.bincount(bins)[bins]
    dense = radii[density > 0.3 * np.median(density)]
    outer = float(dense.max())
    inner = max(float(dense.min()), 0.55 * outer)
    margin = 0.35 * (outer - inner)
    return Ring(np.array([centre.real, centre.imag]), inner - margin, outer + margin)


def _bunching(distances: np.ndarray, step: float) -> np.ndarray:
    """For each row, about one over the width of the band that its values fill."""
    bins = ((distances - distances.min(axis=1, keepdims=True)) * (2 / step)).astype(int)
    rows, columns = len(bins), bins.max() + 3
    counts = np.bincount((bins + 1 + columns * np.arange(rows)[:, None]).ravel(), minlength=rows * columns)
    shares = np.convolve(counts, [0.25, 0.5, 0.25], "same").reshape(rows, columns) / bins.shape[1]
    return (shares**2).sum(axis=1) * 2 / step
