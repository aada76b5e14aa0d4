"""One side of a leaf while it is being filled."""

from dataclasses import dataclass

import numpy as np

from htr_tf.layout.zone_maps import Zone
from training.synthesis.books.ribbons import Ribbon
from training.synthesis.ink import paste

Box = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(frozen=True)
class ZonedPage:
    image: np.ndarray  # uint8 RGB
    zones: list[Zone]


class Leaf:
    def __init__(self, height: int, width: int, rng: np.random.Generator) -> None:
        self.height, self.width, self.rng = height, width, rng
        self.ink = np.zeros((height, width), np.uint8)
        self.colours = np.zeros((height, width, 3), np.uint8)  # how much of each is absorbed
        self.zones: list[Zone] = []

    def mark(self, kind: str, boxes: list[Box], pad: float = 3) -> None:
        """Adds the zone that holds the boxes."""
        if boxes:
            left, top, right, bottom = np.add(around(boxes), (-pad, -pad, pad, pad))
            self.zones.append(
                Zone(kind, np.array([[left, top], [right, top], [right, bottom], [left, bottom]]))
            )

    def write(
        self, ribbon: Ribbon, x: float, baseline: float, width: float, anchor: float = 0, full: bool = False
    ) -> Box:
        """One line. `anchor` is the share of it that lies left of x; `full` justifies it."""
        ink = ribbon.piece(max(width, 2), self.rng, full)
        x -= anchor * ink.shape[1]
        paste(self.ink, ink, x, baseline - ribbon.baseline)
        return x, baseline - 1.7 * ribbon.x_height, x + ink.shape[1], baseline + 0.7 * ribbon.x_height

    def rule(self, left: float, top: float, right: float, bottom: float) -> None:
        size = (max(1, round(bottom - top)), max(1, round(right - left)))
        paste(self.ink, np.full(size, 220, np.uint8), left, top)

    def paint(self, picture: np.ndarray, x: float, y: float) -> Box:
        paste(self.colours, picture, x, y)
        return x, y, x + picture.shape[1], y + picture.shape[0]


def around(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
