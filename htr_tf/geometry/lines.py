"""Cuts a line out of a page as a straight line image, and finds that image's words on the page again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from htr_tf.document import Line
from htr_tf.geometry.boxes import CurvePiece, Leader, Spaced, WordBox, darkness, levelling, typical

# The least that a line image takes above and below its baseline, in x-heights, so a dash keeps its place.
MIN_ASCENT, MIN_DESCENT = 1.7, 0.7
PADDING = 0.08  # of the height
SIDE_PADDING = 0.3
OUTLINE_ASCENT, OUTLINE_DESCENT = 1.4, 0.4  # the least that a line's polygon takes, in x-heights
OUTLINE_MARGIN = 0.1  # of the height
MIN_ARC_TURN = np.radians(3)  # in each sixth of a line
MAX_SIDE_TURN = np.radians(15)  # a word that bends further gets more corners
MIN_ROWS, MAX_ROWS = 48, 512
MAX_PIXELS = 3_000_000
MAX_COLUMNS = 30_000  # OpenCV's warps stop at 32,767


@dataclass(frozen=True, eq=False)
class LineGeometry:
    """A band along a baseline. A place in it is (distance along the baseline, depth below it)."""

    baseline: np.ndarray  # (points, 2)
    ascent: float
    descent: float
    boxes: Sequence[WordBox] = ()

    @classmethod
    def along_words(cls, boxes: Sequence[WordBox]) -> "LineGeometry":
        x_height = typical(boxes, [box.x_height for box in boxes])
        above = max(box.above for box in boxes)
        below = max(box.below for box in boxes)
        ascent = max(above + x_height / 2, MIN_ASCENT * x_height)
        descent = max(below - x_height / 2, MIN_DESCENT * x_height)
        height = ascent + descent
        trace = _curved_baseline if isinstance(boxes[0], CurvePiece) else _smooth_baseline
        baseline = trace(boxes, x_height, height)
        return cls(baseline, ascent + PADDING * height, descent + PADDING * height, boxes)

    @classmethod
    def whole(cls, image: np.ndarray) -> "LineGeometry":
        height, width = image.shape[:2]
        return cls(np.array([[0, 0.75 * height], [width, 0.75 * height]]), 0.75 * height, 0.25 * height)

    @classmethod
    def of_line(cls, line: Line, scale: np.ndarray | float = 1.0) -> "LineGeometry":
        """From stored geometry, which may lack a baseline or a polygon but not both."""
        polygon, baseline = (
            np.array(points, float).reshape(-1, 2) * scale for points in (line.polygon, line.baseline)
        )
        baseline = baseline[np.any(np.diff(baseline, axis=0, prepend=np.inf) != 0, axis=1)]
        if len(baseline) < 2:
            baseline = _long_axis(polygon if len(polygon) else np.zeros((1, 2)))
        bare = cls(baseline, 0, 0)
        if len(polygon) < 3:
            return cls(baseline, bare.length / 25 + 8, bare.length / 60 + 4)
        places = bare.places(_densified(np.concatenate([polygon, polygon[:1]]), 400))
        # A polygon that hugs the ink has spikes, which should not shrink the writing.
        top, bottom = np.percentile(places[:, 1], [5, 95])
        return cls(baseline, -top, max(bottom, top + 2))

    @property
    def height(self) -> float:
        return self.ascent + self.descent

    @cached_property
    def length(self) -> float:
        return float(self._distances[-1])

    @cached_property
    def polygon(self) -> np.ndarray:
        """Follows the words' ink, with a margin."""
        along = self._distances
        tops, bottoms = np.full(len(along), -self.ascent), np.full(len(along), self.descent)
        if self.boxes:
            lows, highs = self._extents
            # A corner takes in the words as far as the next corners, so that no side cuts through one.
            before, after = np.append(0, along[:-1]), np.append(along[1:], self.length)
            near = (lows[:, 0] < after[:, None]) & (highs[:, 0] > before[:, None])
            x_height = typical(self.boxes, [box.x_height for box in self.boxes])
            margin = OUTLINE_MARGIN * self.height
            tops = np.where(near, lows[:, 1], 0).min(axis=1, initial=-OUTLINE_ASCENT * x_height) - margin
            bottoms = np.where(near, highs[:, 1], 0).max(axis=1, initial=OUTLINE_DESCENT * x_height) + margin
        return np.concatenate([self.points(along, tops[:, None]), self.points(along, bottoms[:, None])[::-1]])

    def with_closing_mark(self, page: np.ndarray) -> "LineGeometry":
        """Longer, if a stop, a dash or a danda stands alone just beyond the last word of a cleaned page."""
        last, x_height = self.boxes[-1], typical(self.boxes, [box.x_height for box in self.boxes])
        along, end = np.arange(0.2, 3.5, 0.1), self._extents[1][:, 0].max()
        down = self._downwards(np.array(self.length))
        forwards, foot = down[::-1] * (1, -1), self.points(np.array(end), 0.0)
        grid = foot + x_height * (
            along[:, None] * forwards + np.linspace(-1.9, 0.6, 26)[:, None, None] * down
        )
        x, y = np.clip(grid.round().astype(int), 0, np.array(page.shape[1::-1]) - 1).transpose(2, 0, 1)
        ink = 255 - page[y, x, 1] > 0.5 * darkness(last, page)
        marked = along[ink[9:21].any(axis=0)]
        is_rule = ink[0].any() and ink[-1].any()
        if is_rule or not len(marked) or marked[0] > 1.2 or marked[-1] > 2.6:
            return self
        more = end + (marked[-1] + 0.6) * x_height - self.length
        if more < 1:
            return self
        return replace(self, baseline=np.vstack([self.baseline[:-1], self.baseline[-1] + more * forwards]))

    def at_least(self, ascent: float, descent: float) -> "LineGeometry":
        return replace(self, ascent=max(self.ascent, ascent), descent=max(self.descent, descent))

    def with_whole_ends(self, page: np.ndarray) -> "LineGeometry":
        """Longer where an end cuts through a letter of a cleaned page, or comes close to one."""
        baseline, steps = self.baseline.copy(), np.arange(-0.15, 0.9, 0.03) * self.height
        level = 255 - 0.5 * darkness(self.boxes[0], page)
        for end, along, sign in ((0, 0.0, -1), (-1, self.length, 1)):
            down = self._downwards(np.array(along))
            outwards = sign * down[::-1] * (1, -1)
            depths = np.linspace(-0.45, -0.05, 9)[:, None, None] * self.ascent
            grid = baseline[end] + steps[:, None] * outwards + depths * down
            x, y = np.clip(grid.round().astype(int), 0, np.array(page.shape[1::-1]) - 1).transpose(2, 0, 1)
            is_clear = np.convolve((page[y, x, 1] < level).any(axis=0), np.ones(6), "valid") == 0
            if is_clear.any():
                baseline[end] += max(steps[is_clear.argmax() + 5], 0) * outwards
        return replace(self, baseline=baseline)

    def cut(self, image: np.ndarray) -> np.ndarray:
        """Beyond the image's edges is paper. Small writing is enlarged here, so that it is blurred once."""
        affordable = np.sqrt(MAX_PIXELS * self.height / max(self._shown[0][-1], 1))
        rows = max(round(min(self.height, affordable, MAX_ROWS)), MIN_ROWS)
        columns = min(max(round(self._shown[0][-1] * rows / self.height), 1), MAX_COLUMNS)
        along = self.along((np.arange(columns) + 0.5) / columns)
        depths = (np.arange(rows) + 0.5) * self.height / rows - self.ascent
        feet, down = self.points(along, 0.0), self._downwards(along)
        rim = np.concatenate([feet + depths[0] * down, feet + depths[-1] * down])
        low = np.clip(rim.min(axis=0).astype(int) - 1, 0, np.array(image.shape[1::-1]) - 1)
        high = np.clip(rim.max(axis=0).astype(int) + 2, low + 1, low + MAX_COLUMNS)
        window = image[low[1] : high[1], low[0] : high[0]]
        paper = np.atleast_1d(np.median(window[::5, ::9], axis=(0, 1))).tolist()
        starts, steps = np.array([(feet - low).T, down.T], np.float32)
        xs, ys = starts[:, None] + steps[:, None] * depths.astype(np.float32)[:, None]
        # Enlarging by cubics would sharpen a coarse picture's grain as well.
        interpolation = cv2.INTER_LINEAR if self.height < MIN_ROWS else cv2.INTER_CUBIC
        return cv2.remap(window, xs, ys, interpolation, borderValue=paper)

    def among(self, neighbours: Sequence["LineGeometry"], rows: int) -> np.ndarray:
        """Which of its picture's rows lie amid the small letters of the lines above and below, or beyond."""
        x_height = typical(self.boxes, [box.x_height for box in self.boxes])
        depths = (np.arange(rows) + 0.5) * self.height / rows - self.ascent
        theirs = np.zeros(rows, bool)
        for other in neighbours:
            along, across = self.places(other.baseline).T
            if len(across := across[(along > 0) & (along < self.length)]) and across.max() < -x_height:
                theirs |= depths < min(np.median(across), -1.4 * x_height)
            elif len(across) and across.min() > x_height:
                theirs |= depths > max(np.median(across) - x_height, 0.3 * x_height)
        return theirs

    def beyond(self, cell: np.ndarray, columns: int) -> np.ndarray:
        """Which of its picture's columns lie outside both this outline and its own words."""
        reach = np.concatenate([self.places(cell), *self._extents])[:, 0]
        along = self.along((np.arange(columns) + 0.5) / columns)
        return (along < reach.min() + 1) | (along > reach.max() - 1)

    def word_polygons(self, spans: Sequence[tuple[float, float]]) -> list[np.ndarray]:
        """For each word's first and last character, given as fractions of the line image.

        The recogniser knows where words part, and the detector how far their ink reaches.
        """
        firsts, lasts = self.along(np.reshape(spans, (-1, 2)).T)
        borders = [0.0, *((lasts[:-1] + firsts[1:]) / 2), self.length]
        words = [not isinstance(box, Leader) for box in self.boxes]
        lows, highs = (corners[words] for corners in self._extents)
        letter = 0.25 * self.height
        stretches = []
        for index, (first, last) in enumerate(zip(firsts, lasts, strict=True)):
            own = (lows[:, 0] < last + 1) & (highs[:, 0] > first - 1)
            left, top, right, bottom = first - letter, -self.ascent, last + letter, self.descent
            if own.any():
                (left, top), (right, bottom) = lows[own].min(axis=0), highs[own].max(axis=0)
                left, right = min(left, first - letter / 3), max(right, last + letter / 3)
            left, right = max(left, borders[index]), min(right, borders[index + 1])
            ends = np.linspace(left, right, 2 + int(abs((right - left) * self._curvature) / MAX_SIDE_TURN))
            stretches.append([np.append(ends, ends[::-1]), np.repeat([top, bottom], len(ends))])
        along, depths = np.hstack([np.zeros((2, 0)), *stretches])
        sizes = [len(ends) for ends, _ in stretches]
        return np.split(self.points(along, depths[:, None]), np.cumsum(sizes, dtype=int))[:-1]

    def along(self, fractions: np.ndarray) -> np.ndarray:
        """From fractions of its picture to distances along it."""
        shown, distances = self._shown
        return np.interp(fractions * shown[-1], shown, distances)

    def points(self, along: np.ndarray, depth: float | np.ndarray) -> np.ndarray:
        """Places in the line as points on the page."""
        return _as_points(np.interp(along, self._distances, self._course)) + depth * self._downwards(along)

    def places(self, points: np.ndarray) -> np.ndarray:
        """Points on the page as places in the line."""
        along, anchors, downs = self._anchors
        nearest = np.abs((points @ (1, 1j))[:, None] - anchors @ (1, 1j)).argmin(axis=1)
        offsets, down = points - anchors[nearest], downs[nearest]
        forwards = down[:, ::-1] * (1, -1)
        return np.stack([along[nearest] + (offsets * forwards).sum(1), (offsets * down).sum(1)], axis=1)

    @cached_property
    def _course(self) -> np.ndarray:
        """The baseline as complex numbers."""
        return self.baseline @ (1, 1j)

    @cached_property
    def _anchors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        along = np.linspace(0, self.length, 200)
        return along, self.points(along, 0.0), self._downwards(along)

    @cached_property
    def _distances(self) -> np.ndarray:
        return _distances_along(self.baseline)

    @cached_property
    def _shown(self) -> tuple[np.ndarray, np.ndarray]:
        """Distances in its picture and along it. The picture skips leaders, and the gaps of spaced words."""
        distances, steps = [0.0], [0.0]
        for start, end in (gap for box in self.boxes for gap in self._gaps(box)):
            if distances[-1] < start < end < self.length:
                steps += [start - distances[-1], 1e-3]
                distances += [start, end]
        return np.cumsum([*steps, self.length - distances[-1]]), np.array([*distances, self.length])

    def _gaps(self, box: WordBox) -> np.ndarray:
        if not isinstance(box, Leader | Spaced):
            return np.zeros((0, 2))
        start, end = self.places(np.array([box.start, box.end]))[:, 0]
        if isinstance(box, Spaced):
            return start + np.reshape(box.gaps, (-1, 2)) * (end - start)
        return np.array([[start + 0.3 * self.height, end - 0.3 * self.height]])  # leaves a plain space

    @cached_property
    def _extents(self) -> tuple[np.ndarray, np.ndarray]:
        """Each box's least and greatest place."""
        corners = self.places(np.reshape([box.corners for box in self.boxes], (-1, 2))).reshape(-1, 4, 2)
        return corners.min(axis=1), corners.max(axis=1)

    @cached_property
    def _curvature(self) -> float:
        """Of a line that is an arc throughout, in radians a pixel; 0 for any other."""
        steps = np.diff(_densified(self.baseline, 7) @ (1, 1j))
        turns = np.angle(steps[1:] * steps[:-1].conj())
        is_arc = turns.min() > MIN_ARC_TURN or turns.max() < -MIN_ARC_TURN
        return float(np.median(turns) * 6 / self.length) if is_arc else 0.0

    def _downwards(self, along: np.ndarray) -> np.ndarray:
        # Taken over a long stretch, so that a kink in the baseline does not shear the letters.
        reach = min(max(3 * self.height, self.length / 8), 1 / (abs(self._curvature) + 1e-9))
        first, last = np.maximum(along - reach, 0), np.minimum(along + reach, self.length)
        ends = np.interp((first, last), self._distances, self._course)
        chords = ends[1] - ends[0]
        angles = np.angle(chords) + self._curvature * (along - (first + last) / 2)
        return _as_points(1j * np.exp(1j * angles))


def line_crop(image: np.ndarray, line: Line) -> np.ndarray:
    """A line of a page, upright and straightened."""
    return LineGeometry.of_line(line).cut(image)


def _smooth_baseline(boxes: Sequence[WordBox], x_height: float, height: float) -> np.ndarray:
    """A straight fit around each point: it follows a bend, but not a comma."""
    across, down = np.sum([box.end - box.start for box in boxes], axis=0)
    level = levelling(np.arctan2(down, across))[:, :2]
    starts, ends = np.array([(box.start, box.end) for box in boxes]).swapaxes(0, 1)
    cores = np.linspace(starts, ends, 5, axis=1).reshape(-1, 2) @ level.T
    weights = np.repeat([box.width * min(box.x_height / x_height, 1) ** 2 for box in boxes], 5)
    left, right = cores[:, 0].min() - SIDE_PADDING * height, cores[:, 0].max() + SIDE_PADDING * height
    xs = np.linspace(left, right, max(2, round((right - left) / (1.5 * height)) + 1))
    offsets = cores[:, 0] - xs[:, None]
    near = (weights + 1e-9) / (1 + (offsets / (1.5 * height)) ** 2) ** 2
    near /= near.sum(axis=1, keepdims=True)
    mean_x, mean_y = (near * offsets).sum(axis=1), near @ cores[:, 1]
    offsets -= mean_x[:, None]
    spread = (near * offsets**2).sum(axis=1) + (height / 2) ** 2
    ys = mean_y - (near * offsets) @ cores[:, 1] / spread * mean_x + x_height / 2
    return np.stack([xs, ys], axis=1) @ level


def _curved_baseline(pieces: Sequence[WordBox], x_height: float, height: float) -> np.ndarray:
    starts, ends = np.array([(piece.start, piece.end) for piece in pieces]).transpose(1, 0, 2) @ (1, 1j)
    forwards = np.exp(1j * np.angle(ends - starts))
    cores = [starts[0] - SIDE_PADDING * height * forwards[0], *((starts + ends) / 2)]
    cores.append(ends[-1] + SIDE_PADDING * height * forwards[-1])
    points = np.array(cores) + 0.5j * x_height * np.pad(forwards, 1, "edge")
    return np.stack([points.real, points.imag], axis=1)


def _long_axis(polygon: np.ndarray) -> np.ndarray:
    """From left to right through a polygon that came without a baseline."""
    centre, (width, height), degrees = cv2.minAreaRect(polygon.astype(np.float32))
    turns = round(degrees / 90)
    angle, length = np.radians(degrees - 90 * turns), max(height if turns % 2 else width, 1)
    return centre + np.outer([-length / 2, length / 2], [np.cos(angle), np.sin(angle)])


def _distances_along(points: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])


def _as_points(numbers: np.ndarray) -> np.ndarray:
    return np.asarray(numbers)[..., None].view(np.float64)


def _densified(points: np.ndarray, count: int) -> np.ndarray:
    distances = _distances_along(points)
    even = np.linspace(0, distances[-1], count)
    return np.stack([np.interp(even, distances, axis) for axis in points.T], axis=1)
