"""What the layout network is shown, and how its maps become zones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import shapely

from htr_tf.geometry.blocks import MAIN, STAMP, TABLE
from htr_tf.geometry.pixels import resize

GRAPHIC, INITIAL = "GraphicZone", "DropCapitalZone"
RUNNING_TITLE, TITLE_PAGE = "RunningTitleZone", "TitlePageZone"

SIZE = (448, 384)  # rows and columns; every page is stretched to it
STRIDE = 4  # pixels to a cell of the maps
PALEST_INK = 40
LEAST_PEAK = {STAMP: 0.9}  # a zone's surest cell; speckle resembles a worn stamp
LEAST_CELLS = {MAIN: 40, TITLE_PAGE: 600, TABLE: 120, GRAPHIC: 40, STAMP: 20}


@dataclass(frozen=True, eq=False)
class Zone:
    type: str
    polygon: np.ndarray  # float (x, y)

    @cached_property
    def shape(self) -> shapely.Geometry:
        shape = shapely.make_valid(shapely.Polygon(self.polygon))
        shapely.prepare(shape)
        return shape

    def mapped(self, homography: np.ndarray) -> "Zone":
        return Zone(self.type, cv2.perspectiveTransform(self.polygon[None].astype(float), homography)[0])


def network_input(page: np.ndarray) -> np.ndarray:
    """A cleaned RGB page as ink, with the writing at about 1."""
    ink = 255 - resize(page, SIZE[1], SIZE[0])
    return ink * np.float32(1 / max(float(np.percentile(ink[::3, ::3], 99)), PALEST_INK))


def decode_zones(logits: np.ndarray, types: Sequence[str], width: int, height: int) -> list[Zone]:
    """The patches of each type's map, in pixels of a page of this size. Zones of two types may overlap."""
    chances = 1 / (1 + np.exp(-logits.clip(-30, 30)))
    cell = np.divide((width, height), logits.shape[1::-1])
    zones = []
    for kind, chance in zip(types, chances.transpose(2, 0, 1), strict=True):
        count, patches = cv2.connectedComponents((chance > 0.5).view(np.uint8), connectivity=4)
        for number in range(1, count):
            patch = patches == number
            if patch.sum() >= LEAST_CELLS.get(kind, 3) and chance[patch].max() >= LEAST_PEAK.get(kind, 0.65):
                zones.append(Zone(kind, _outline(patch, kind in (STAMP, INITIAL)) * cell))
    return zones


def _outline(patch: np.ndarray, is_convex: bool) -> np.ndarray:
    """Round the outer edges of its cells, where a contour would run through their middles."""
    fine = cv2.resize(patch.view(np.uint8), None, fx=STRIDE, fy=STRIDE, interpolation=cv2.INTER_NEAREST)
    [contour], _ = cv2.findContours(fine, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    contour = cv2.convexHull(contour) if is_convex else contour
    tolerance = min(1.2 * STRIDE, 0.15 * min(cv2.minAreaRect(contour)[1]))  # smooths the cells' steps away
    return (cv2.approxPolyDP(contour, tolerance, True)[:, 0] + 0.5) / STRIDE
