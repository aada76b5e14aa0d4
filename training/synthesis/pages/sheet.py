"""A picture of a page, with its words' boxes and the areas of other kinds of ink."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from htr_tf.detection.ink_maps import Map
from htr_tf.geometry.boxes import WordBox, turn_of
from htr_tf.geometry.pixels import resize, turned

WHITE = (255, 255, 255)


@dataclass(frozen=True, eq=False)
class TrueBox(WordBox):
    """In a slanted hand the boxes of neighbours overlap, but their bodies do not."""

    body: tuple[float, float] = (0.0, 1.0)  # where there is ink at x-height, as fractions of the width
    sure_ends: tuple[bool, bool] = (True, True)  # False where the word may run on into its neighbour
    line: int = -1  # the same for the words of one line; -1 where that is unknown

    def is_within(self, height: int, width: int) -> bool:
        """Whether any of its core lies in a picture of this size."""
        (left, right), (top, bottom) = map(sorted, zip(self.start.tolist(), self.end.tolist(), strict=True))
        return bool(bottom > 0 and top < height and right > 0 and left < width)

    def mapped(self, homography: np.ndarray) -> "TrueBox":
        """The box after a 3x3 map, which must be close to a turn and an even scaling across one word."""
        points = np.array([[*self.start, 1], [*self.end, 1]]) @ homography.T
        start, end = points[:, :2] / points[:, 2:]
        scale = float(np.hypot(*(end - start))) / self.width
        above, below, x_height = self.above * scale, self.below * scale, self.x_height * scale
        return replace(self, start=start, end=end, above=above, below=below, x_height=x_height)


class Area(NamedTuple):
    kind: Map
    polygon: np.ndarray


@dataclass(frozen=True)
class LabelledPage:
    image: np.ndarray  # uint8 RGB
    boxes: list[TrueBox]
    unsure: list[np.ndarray] = field(default_factory=list)  # polygons that may hold words without boxes
    areas: list[Area] = field(default_factory=list)
    is_letterpress: bool = False

    def scaled(self, factor: float) -> "LabelledPage":
        image = resize(self.image, self.image.shape[1] * factor, self.image.shape[0] * factor)
        return self.moved(np.diag([factor, factor, 1]), image)

    def seen_through(self, view: np.ndarray, height: int, width: int) -> "LabelledPage":
        """The picture that a 3x3 map makes of it."""
        return self.moved(view, cv2.warpPerspective(self.image, view, (width, height), borderValue=WHITE))

    def turned(self, rotation: int) -> "LabelledPage":
        """Clockwise, in degrees."""
        view = np.vstack([turn_of(self.image, rotation), (0, 0, 1)])
        return self.moved(view, turned(self.image, rotation)) if rotation else self

    def moved(self, view: np.ndarray, image: np.ndarray) -> "LabelledPage":
        """With the boxes that a 3x3 map brings into this picture."""

        def mapped(polygon: np.ndarray) -> np.ndarray:
            return cv2.perspectiveTransform(polygon[None].astype(float), view)[0]

        boxes = (box.mapped(view) for box in self.boxes)
        return replace(
            self,
            image=image,
            boxes=[box for box in boxes if box.is_within(*image.shape[:2])],
            unsure=list(map(mapped, self.unsure)),
            areas=[Area(kind, mapped(polygon)) for kind, polygon in self.areas],
        )

    def with_areas(self, image: np.ndarray, kind: Map, polygons: Iterable[np.ndarray]) -> "LabelledPage":
        return replace(self, image=image, areas=self.areas + [Area(kind, polygon) for polygon in polygons])

    def drawn(self, found: list[WordBox]) -> np.ndarray:
        """The image with its own boxes in green and the `found` ones in red."""
        picture = self.image.copy()
        thickness = 1 + max(picture.shape) // 1500
        for boxes, colour in ((self.boxes, (0, 160, 0)), (found, (230, 0, 0))):
            corners = [box.corners.round().astype(np.int32) for box in boxes]
            cv2.polylines(picture, corners, True, colour, thickness)
        return picture


def turning(angle: float, x: float = 0.0, y: float = 0.0) -> np.ndarray:
    """The 3x3 map that turns level writing downhill about the origin, then moves the origin to (x, y)."""
    return np.array([[np.cos(angle), -np.sin(angle), x], [np.sin(angle), np.cos(angle), y], [0, 0, 1]])


def rectangle(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)


def dense_band(rows: np.ndarray) -> tuple[int, int]:
    """Given the ink in each row of some writing, the first row of its small letters and the one after."""
    totals = np.concatenate([[0], (rows - 0.45 * np.percentile(rows[rows > 0], 90)).cumsum()])
    end = int(np.argmax(totals - np.minimum.accumulate(totals)))
    return int(np.argmin(totals[:end])), end


def save_side_by_side(pictures: Sequence[np.ndarray], path: Path, columns: int = 3) -> None:
    height, width = (max(picture.shape[axis] for picture in pictures) + 4 for axis in (0, 1))
    canvas = Image.new("RGB", (width * min(columns, len(pictures)), height * -(-len(pictures) // columns)))
    for index, picture in enumerate(pictures):
        canvas.paste(Image.fromarray(picture), (index % columns * width + 2, index // columns * height + 2))
    canvas.save(path)
