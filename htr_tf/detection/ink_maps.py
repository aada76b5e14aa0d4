"""What the detector tells of a page besides its words: where writing is, how it runs, and kinds of ink."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from htr_tf.geometry.boxes import WordBox

MAP_STRIDE = 8
SURE_WRITING = 0.8
WORD_CELLS = 16  # that a short word covers
NEIGHBOURS = (15, 7)  # columns and rows of cells
BEST_HEIGHT = 30.0  # of a typical word box, in pixels of the graph's input


class Map(IntEnum):
    """The channels of the graph's third output. Those from WRITING on are chances."""

    SIZE = 0  # the log of the words' height over BEST_HEIGHT
    HEADING_X = 1  # the way that the writing runs; shorter than 1 where that is unsure
    HEADING_Y = 2
    AXIS_X = 3  # the same with twice the angle, and so the same for writing that is upside down
    AXIS_Y = 4
    WRITING = 5  # of any size and direction, legible or not
    LINE = 6  # the band of a line's small letters, with the spaces between its words
    STRUCK = 7
    CORRECTION = 8  # a teacher's, in red
    SHOW_THROUGH = 9
    RULING = 10  # so dark that it would be read
    LEADER = 11
    CHARACTER_BOX = 12
    CURVED = 13
    HIDDEN = 14  # writing under glare or a thumb
    SIGNATURE = 15
    INITIAL = 16


KINDS = list(Map)[Map.STRUCK :]


@dataclass(frozen=True, eq=False)
class Patch:
    """Some cells of the maps. Lengths and directions are the page's."""

    points: np.ndarray  # (cells, 2), their middles
    values: np.ndarray  # (cells, maps)
    cell: float  # the side of one

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: np.ndarray) -> "Patch":
        return Patch(self.points[chosen], self.values[chosen], self.cell)

    @cached_property
    def heights(self) -> np.ndarray:
        return BEST_HEIGHT * np.exp(self.values[:, Map.SIZE])

    @cached_property
    def height(self) -> float:
        """That of the writing which makes the most length of line."""
        heights = np.sort(self.heights)
        lengths = (1 / heights).cumsum()
        return float(heights[lengths.searchsorted(lengths[-1] / 2)])

    @property
    def length(self) -> float:
        """Of its writing, in the writing's heights."""
        return float(np.sum((self.cell / self.heights) ** 2))

    @cached_property
    def heading(self) -> complex:
        """Along the lines, the way that they run. It is as long as that is sure, from 0 to 1."""
        means = np.average(self.values[:, Map.HEADING_X : Map.WRITING], axis=0, weights=1 / self.heights)
        axis = np.exp(0.5j * np.arctan2(means[3], means[2]))
        return complex(axis * (complex(*means[:2]) / axis).real)

    @cached_property
    def outline(self) -> np.ndarray:
        corners = self.points[:, None] + self.cell / 2 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        return cv2.convexHull(corners.reshape(-1, 2).astype(np.float32))[:, 0].astype(float)

    def peak(self, channel: Map) -> float:
        return float(self.values[:, channel].max())

    def holds(self, point: np.ndarray) -> bool:
        return bool(np.abs(self.points - point).max(axis=1).min() <= self.cell)

    def as_words(self, most: int = 80) -> list[WordBox]:
        """Some of its cells, and the outermost, as short words, which may run backwards."""
        if not self:
            return []
        outermost = cv2.convexHull(self.points.astype(np.float32), returnPoints=False)
        some = self[np.union1d(np.arange(0, len(self), len(self) // most + 1), outermost)]
        angles = np.arctan2(some.values[:, Map.AXIS_Y], some.values[:, Map.AXIS_X]) / 2
        runs = np.column_stack([np.cos(angles), np.sin(angles)])
        runs *= np.sign(runs @ (self.heading.real, self.heading.imag))[:, None] * some.heights[:, None] / 2
        return [
            WordBox(point - run, point + run, height / 2, height / 2, height / 2)
            for point, run, height in zip(some.points, runs, some.heights.tolist(), strict=True)
        ]


@dataclass(frozen=True, eq=False)
class InkMaps:
    values: np.ndarray  # (rows, columns, maps); sizes and directions are the page's
    to_page: np.ndarray  # 2x3, from a cell's column and row to its middle

    @classmethod
    def of(cls, output: np.ndarray, to_page: np.ndarray) -> Self:
        """From the graph's output and the 2x3 map from its input to the page."""
        values = np.moveaxis(output, 0, -1).copy()
        values[..., Map.WRITING :] = (1 + np.tanh(values[..., Map.WRITING :] / 2)) / 2
        return cls(values, np.array([[1, 0, 0.5], [0, 1, 0.5]]) * MAP_STRIDE).transformed(to_page)

    def __getitem__(self, channel: Map) -> np.ndarray:
        return self.values[..., channel]

    def transformed(self, matrix: np.ndarray) -> Self:
        """After a 2x3 map of the page that turns, scales evenly and shifts."""
        values, turn = self.values.copy(), complex(*matrix[:, 0])
        values[..., Map.SIZE] += np.log(abs(turn))
        for times, first in ((1, Map.HEADING_X), (2, Map.AXIS_X)):
            turned = (values[..., first] + 1j * values[..., first + 1]) * (turn / abs(turn)) ** times
            values[..., first], values[..., first + 1] = turned.real, turned.imag
        return type(self)(values, matrix @ np.vstack([self.to_page, (0, 0, 1)]))

    def doubting(self, kinds: Sequence[Map], outlines: Sequence[np.ndarray]) -> Self:
        """With ink of these kinds less likely than not, in and around some polygons of the page."""
        values, near = self.values.copy(), cv2.dilate(self.covered(outlines).view(np.uint8), None)
        values[..., kinds] = np.minimum(values[..., kinds], np.where(near, 0.4, 1)[..., None])
        return type(self)(values, self.to_page)

    @property
    def cell(self) -> float:
        return float(np.hypot(*self.to_page[:, 0]))

    @cached_property
    def writing(self) -> Patch:
        """All that stands in straight lines."""
        return self.patch(self.is_text)

    @cached_property
    def is_text(self) -> np.ndarray:
        others = self.values[..., [Map.CURVED, Map.SIGNATURE, Map.STRUCK, Map.INITIAL]]
        return (self[Map.WRITING] > 0.5) & (others.max(axis=-1) < 0.5)

    def smoothed(self, channel: Map) -> np.ndarray:
        """Its mean over the text within a few words, since one word may mislead."""
        total, count = (cv2.blur(self.is_text * np.float32(own), NEIGHBOURS) for own in (self[channel], 1))
        return total / (count + 1e-6)

    def patch(self, mask: np.ndarray) -> Patch:
        rows, columns = np.nonzero(mask)
        points = np.column_stack([columns, rows, np.ones_like(rows)]) @ self.to_page.T
        return Patch(points, self.values[rows, columns], self.cell)

    def patches(self, mask: np.ndarray, reach: int = 0) -> list[Patch]:
        """The connected parts of a mask of cells. Gaps of twice `reach` cells are bridged."""
        if not mask.any():
            return []
        joined = cv2.dilate(mask.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8))
        whole, labels = self.patch(mask), cv2.connectedComponents(joined)[1][mask]
        order = np.argsort(labels, kind="stable")
        return [whole[own] for own in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)]

    def areas(self, kind: Map, sure: float, fewest: int, reach: int = 0) -> list[Patch]:
        """Where there is ink of this kind, if its chance passes `sure` in so many cells."""
        found = self.patches(self[kind] > 0.5, reach)
        return [patch for patch in found if np.count_nonzero(patch.values[:, kind] > sure) >= fewest]

    def writing_beyond(self, outlines: Sequence[np.ndarray]) -> list[Patch]:
        """Each stretch of this side's writing, as long as a word, that these polygons leave out."""
        known = cv2.dilate(self.covered(outlines).view(np.uint8), None).view(bool)
        written = self.values[..., [Map.WRITING, Map.STRUCK, Map.SIGNATURE]].max(axis=-1)
        rests = self.patches((written > SURE_WRITING) & ~known, reach=3)
        rests = [rest for rest in rests if min(rest.length, len(rest) / WORD_CELLS) > 1]
        return [rest for rest in rests if rest.peak(Map.SHOW_THROUGH) < 0.3]

    def at(self, points: np.ndarray) -> np.ndarray:
        """The maps' values at an array of points of the page."""
        inverse = cv2.invertAffineTransform(self.to_page)
        cells = (points @ inverse[:, :2].T + inverse[:, 2]).round().astype(int)
        columns, rows = np.moveaxis(cells.clip(0, np.array(self.values.shape[1::-1]) - 1), -1, 0)
        return self.values[rows, columns]

    def along(self, boxes: Sequence[WordBox], count: int = 7) -> np.ndarray:
        """(boxes, count, maps): the values in the middles of so many equal stretches of each word."""
        ends = np.reshape([(box.start, box.end) for box in boxes], (-1, 2, 1, 2))
        return self.at(ends[:, 0] + (np.arange(count)[:, None] + 0.5) / count * (ends[:, 1] - ends[:, 0]))

    def on_page(self, mask: np.ndarray, page: np.ndarray) -> np.ndarray:
        """A mask of cells as one of the page's pixels."""
        return cv2.warpAffine(mask.view(np.uint8) * np.uint8(255), self.to_page, page.shape[1::-1]) > 100

    def covered(self, outlines: Sequence[np.ndarray]) -> np.ndarray:
        """A mask of the cells that these polygons of the page touch."""
        inverse, mask = cv2.invertAffineTransform(self.to_page), np.zeros(self.values.shape[:2], np.uint8)
        for outline in outlines:
            cv2.fillPoly(mask, [(outline @ inverse[:, :2].T + inverse[:, 2]).round().astype(np.int32)], 1)
        return mask.view(bool)
