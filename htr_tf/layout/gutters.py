"""Finds the lanes between columns, and how far up and down each reaches. Lengths are in text heights."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from htr_tf.geometry.boxes import WordBox, cut, text_height
from htr_tf.geometry.chains import Chain

MIN_LINES = 3
MIN_WIDTH = 0.4
SPECK = 0.5  # anything narrower may lie in a gutter
FINENESS = 5  # cells to a text height, in the map of the writing
TRIES = 4  # lanes for each lean
MAX_LEAN = 0.15
LONGEST_RIVER = 20  # lines


@dataclass(frozen=True)
class Gutter:
    above: list[WordBox]
    left: list[WordBox]
    right: list[WordBox]
    below: list[WordBox]
    width: float
    lines: int  # that stand side by side


def find_gutters(lines: list[Chain]) -> list[Gutter]:
    """The clearest first. The lines are level, and chained with no regard to columns."""
    if len(lines) < MIN_LINES:
        return []
    writing = _Writing(lines)
    found = (writing.gutter(lean, x, y) for lean in writing.leans() for x, y in writing.lanes(lean))
    distinct = {frozenset(gutter.left): gutter for gutter in found if gutter}
    return sorted(distinct.values(), key=lambda gutter: -gutter.lines * min(gutter.width, 4) ** 0.5)


@dataclass(frozen=True)
class _Sides:
    """Each line as it lies to either side of a lane, from top to bottom. A missing side is infinitely far."""

    y: np.ndarray
    size: np.ndarray
    first: np.ndarray  # where it begins
    left: np.ndarray  # where its left part ends
    right: np.ndarray  # where its right part begins
    last: np.ndarray

    def __getitem__(self, rows: slice | np.ndarray) -> "_Sides":
        return _Sides(*(values[rows] for values in vars(self).values()))

    @property
    def levels(self) -> tuple[np.ndarray, np.ndarray]:
        return self.y[np.isfinite(self.left)], self.y[np.isfinite(self.right)]

    @property
    def side_by_side(self) -> int:
        left, right = self.levels
        if not len(left) or not len(right):
            return 0
        pairs = ((left, right), (right, left))
        return min(int(np.sum((own > other[0] - 1) & (own < other[-1] + 1))) for own, other in pairs)

    @property
    def edges(self) -> tuple[float, float]:
        """Of the columns: short lines and indents do not count."""
        left, right = np.sort(self.left[np.isfinite(self.left)]), np.sort(self.right[np.isfinite(self.right)])
        return left[int(0.7 * len(left))], right[int(0.3 * len(right))]

    @property
    def waver(self) -> float:
        """How far from flush the right column's lines usually begin."""
        return float(np.median(np.abs(self.right[np.isfinite(self.right)] - self.edges[1])))

    @property
    def pitch(self) -> float:
        return float(np.median(np.concatenate([np.diff(levels) for levels in self.levels])))


class _Writing:
    def __init__(self, lines: list[Chain]) -> None:
        self._boxes = [box for line in lines for box in line]
        height = text_height(self._boxes)
        self._ends = np.array([(box.start, box.end) for box in self._boxes]) / height
        self._line = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
        self._firsts = np.flatnonzero(np.diff(self._line, prepend=-1))
        widths = np.abs(self._ends[:, 1, 0] - self._ends[:, 0, 0]) + 1e-6
        areas = widths * [box.height / height for box in self._boxes]
        self._sizes = np.add.reduceat(areas, self._firsts) / np.add.reduceat(widths, self._firsts)
        self._counts = widths > SPECK
        spaces = [after.start[0] - before.end[0] for line in lines for before, after in pairwise(line)]
        self._space = max(float(np.median(spaces)) / height, 0.2) if spaces else 0.2

    def leans(self) -> list[float]:
        """Perspective makes a gutter lean. A narrow one is found only at the lean of its column's edge."""
        trials = np.linspace(-MAX_LEAN, MAX_LEAN, 101)
        starts = self._ends[:, 0] @ np.stack([np.ones_like(trials), trials]) * FINENESS
        counts = (np.convolve(np.bincount((xs - xs.min()).astype(int)), (1, 2, 1)) for xs in starts.T)
        scores = np.array([np.sum(count**3.0) for count in counts])
        peaks = [at for at in np.argsort(-scores) if scores[at] == scores[max(at - 3, 0) : at + 4].max()]
        return [-0.07, 0.07, *trials[peaks[:2]].tolist(), 0.0]

    def lanes(self, lean: float) -> list[tuple[float, float]]:
        """A point in each of the longest lanes that have writing on both sides."""
        ends = (self._ends @ np.array([[1, 0], [lean, 1]]))[self._counts]
        if not len(ends):
            return []
        origin = ends.min(axis=(0, 1))
        cells = ((ends - origin) * FINENESS).round().astype(np.int32)
        cores = np.zeros(cells.max(axis=(0, 1))[::-1] + 1, np.uint8)
        cv2.polylines(cores, list(cells), False, 1)
        written = cv2.dilate(cores, np.ones((2 * FINENESS - 1, 1), np.uint8)).view(bool)
        is_flanked = (
            np.logical_or.accumulate(written, 1) & np.logical_or.accumulate(written[:, ::-1], 1)[:, ::-1]
        )
        total = (is_flanked & ~written).cumsum(axis=0, dtype=np.int32)
        run = total - np.maximum.accumulate(total * written, axis=0)
        lengths, bottoms = run.max(axis=0), run.argmax(axis=0)
        points: list[tuple[float, float]] = []
        while len(points) < TRIES and (longest := lengths[best := int(lengths.argmax())]) >= 2 * FINENESS:
            others = np.flatnonzero(lengths < 0.9 * longest)
            low, high = (
                others[others < best].max(initial=-1) + 1,
                others[others > best].min(initial=len(lengths)),
            )
            x = (low + high - 1) // 2
            points.append(
                (x / FINENESS + origin[0], (bottoms[x] - run[bottoms[x], x] / 2) / FINENESS + origin[1])
            )
            lengths[max(low - 2, 0) : high + 2] = 0
        return points

    def gutter(self, lean: float, x: float, y: float) -> Gutter | None:
        xs = self._ends @ (1, lean) - x
        order, sides = self._sides(xs)
        crosses = (sides.left > 0.1) | (sides.right < -0.1)
        seed = int(np.abs(sides.y - y).argmin())
        if (run := sides[_run(crosses, seed)]).side_by_side < MIN_LINES:
            return None
        left, right = run.edges
        if right - left < MIN_WIDTH or (run.waver > 0.3 and right - left < 1):
            return None
        # A space of a heading or a footnote may happen to lie in the gutter.
        gaps, size = sides.right - sides.left, np.maximum(sides.size, 1)
        spans = crosses | ((gaps < 0.6 * (right - left) * size) & (gaps < 1.8 * self._space * size))
        rows = _run(spans & ~_are_mishaps(sides, spans, run), seed)
        if sides[rows].side_by_side < MIN_LINES:
            return None
        rows = _without_strays(sides, rows)
        clear = sides[rows][~spans[rows]]
        if not self._is_clear(clear, is_whole=len(clear.y) == len(sides.y)) or spans[rows].mean() > 0.2:
            return None
        ranks = np.argsort(order)[self._line]
        parts: list[list[WordBox]] = [[], [], [], []]
        for box, rank, (start, end) in zip(self._boxes, ranks.tolist(), xs.tolist(), strict=True):
            if not rows.start <= rank < rows.stop:
                parts[0 if rank < rows.start else 3].append(box)
            elif start < left - SPECK and end > right + SPECK:  # the detector ran two words together
                parts[1].append(cut(box, 0, (left - start) / (end - start)))
                parts[2].append(cut(box, (right - start) / (end - start), 1))
            else:
                parts[1 if start + end < left + right else 2].append(box)
        return Gutter(parts[0], parts[1], parts[2], parts[3], right - left, clear.side_by_side)

    def _sides(self, xs: np.ndarray) -> tuple[np.ndarray, _Sides]:
        """The lines' order from the top, and the lines in it."""
        on_left = xs.sum(axis=1) < 0
        nearest = np.lexsort((np.abs(xs).min(axis=1), self._line))[self._firsts]
        y = self._ends[nearest, on_left[nearest].astype(int), 1]
        sides = _Sides(
            y,
            self._sizes,
            np.minimum.reduceat(xs[:, 0], self._firsts),
            np.maximum.reduceat(np.where(on_left & self._counts, xs[:, 1], -np.inf), self._firsts),
            np.minimum.reduceat(np.where(~on_left & self._counts, xs[:, 0], np.inf), self._firsts),
            np.maximum.reduceat(xs[:, 1], self._firsts),
        )
        return (order := np.argsort(y)), sides[order]

    def _is_clear(self, sides: _Sides, is_whole: bool) -> bool:
        """In a few lines of an airy hand, plain spaces can fall under one another by chance."""
        if (count := sides.side_by_side) < MIN_LINES:
            return False
        left, right = sides.edges
        free = sides.right.min() - sides.left.max()
        waver = sides.waver
        if count >= 6 and waver < 0.2:
            # On squared paper words begin at the rules, so a river of plain spaces can run a long way.
            return bool(right - left > max(MIN_WIDTH, 1.4 * self._space * (count < LONGEST_RIVER)))
        if is_whole or count >= 6:
            return bool(free > max(1, (2 if count < 10 else 1.2) * self._space))
        return bool(waver < 0.3 and free > max(1, 2.5 * self._space))


def _run(blocks: np.ndarray, seed: int) -> slice:
    places = np.flatnonzero(blocks)
    return slice(places[places <= seed].max(initial=-1) + 1, places[places >= seed].min(initial=len(blocks)))


def _are_mishaps(sides: _Sides, spans: np.ndarray, run: _Sides) -> np.ndarray:
    """What lies in the gutter while a column goes on beside it: a flourish, a long line, joined words."""
    mishaps, pitch, (left, right) = np.zeros_like(spans), run.pitch, run.edges
    first, last = np.median(run.first[np.isfinite(run.left)]), np.median(run.last[np.isfinite(run.right)])
    in_left = (sides.first < (2 * first + left) / 3) & (sides.size < 1.3)
    in_right = (sides.last > (right + last) / 2) & (sides.size < 1.3)
    is_joined = (
        (sides.right - sides.left < 0.6 * (right - left))
        & (sides.first < left - 2)
        & (sides.last > right + 2)
    )
    clear = sides[~spans].levels
    top, bottom = (
        max(own[:3].max(initial=-np.inf) for own in clear),
        min(own[-3:].min(initial=np.inf) for own in clear),
    )
    for row in np.flatnonzero(spans & (sides.y > top) & (sides.y < bottom)):
        offsets = (sides.y - sides.y[row]) / pitch
        if np.count_nonzero(spans & is_joined & (np.abs(offsets) < 2.5)) >= 3:  # a paragraph across the page
            continue
        distances = [sign * (levels - sides.y[row]) / pitch for levels in clear for sign in (1, -1)]
        is_amid = all(np.count_nonzero((own > 0.5) & (own < 7)) >= 3 for own in distances)
        steps = (
            np.diff(np.sort([-2, *offsets[own & (np.abs(offsets) < 2)], 2])) for own in (in_left, in_right)
        )
        mishaps[row] = is_amid and any(own.max() < 1.45 for own in steps)
    return mishaps


def _without_strays(sides: _Sides, rows: slice) -> slice:
    """Some lines lie in one column but belong above or below both: a page's number, a short footnote."""
    run = sides[rows]
    pitch, (left, right) = run.pitch, run.levels
    steps = np.diff(sides.y, prepend=-np.inf, append=np.inf)  # before each line
    start, stop = rows.start, rows.stop
    head = np.count_nonzero(run.y < max(left[0], right[0]) - 0.6 * pitch)
    if start and head:
        own = steps[start : start + min(head, 2) + 1]
        start += int(own.argmax()) if own.max() > 1.3 * own[0] else 0
    elif not start:
        top = run[run.y < run.y[0] + 0.6]
        shorter = min(np.max(top.left - top.first), np.max(top.last - top.right))
        start += len(top.y) if shorter < 3 and steps[len(top.y)] > 1.5 * pitch else 0
    tail = np.count_nonzero(run.y > min(left[-1], right[-1]) + 0.6 * pitch)
    if tail:
        row = stop - tail + int(steps[stop - tail : stop].argmax())
        is_small = np.median(sides.size[row:stop]) < 0.87 * np.median(run.size)
        is_number = row == stop - 1 and sides.last[row] - sides.first[row] < 3
        if steps[row] > 1.3 * pitch and (steps[row] > 1.3 * steps[stop] or is_small or is_number):
            return slice(start, row)
    return slice(start, stop)
