"""Pages kept small in memory, and the varied views and target maps that are made of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from htr_tf.geometry.pixels import resize
from htr_tf.layout.zone_maps import SIZE, STRIDE, Zone, network_input
from htr_tf.preparing.cleaning import clean_page
from training.synthesis.texts import pick

KEPT = np.array([SIZE[1], SIZE[0]]) * 1.25  # width and height; a view may enlarge a page
GRID = (SIZE[0] // STRIDE, SIZE[1] // STRIDE)
SEAM_WEIGHT = 6.0


@dataclass(frozen=True)
class Example:
    jpeg: np.ndarray  # of the cleaned page
    zones: list[Zone]

    @classmethod
    def of(cls, image: np.ndarray, zones: Sequence[Zone]) -> "Example":
        shrink = np.diag([*(KEPT / image.shape[1::-1]), 1])
        jpeg = cv2.imencode(".jpg", resize(clean_page(image), *KEPT), [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
        return cls(jpeg, [zone.mapped(shrink) for zone in zones])

    @property
    def image(self) -> np.ndarray:
        return cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR)

    def varied(self, types: Sequence[str], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The network's input and targets for a view with other margins, slant and colours."""
        view = self._view(rng)
        image = cv2.warpPerspective(self.image, view, SIZE[::-1], borderValue=(255, 255, 255))
        colourful = pick((0, 0.5, 1, 1, 1.3), rng)
        mixing = colourful * np.eye(3) + (1 - colourful) / 3 + rng.normal(0, 0.04, (3, 3)) * colourful
        tones = 255 * (np.arange(256) / 255) ** np.exp(rng.normal(0, 0.25))
        ink = cv2.LUT(cv2.transform(255 - image, mixing), tones.astype(np.uint8))
        if rng.random() < 0.6:  # undoes the warp's blur
            ink = cv2.addWeighted(ink, 1.5, cv2.blur(ink, (3, 3)), -0.5, 0)
        return network_input(255 - ink), target_maps([zone.mapped(view) for zone in self.zones], types)

    def _view(self, rng: np.random.Generator) -> np.ndarray:
        points = np.concatenate([zone.polygon for zone in self.zones] or [np.outer((0, 1), KEPT)]).clip(
            0, KEPT
        )
        margins = np.array([points.min(0), KEPT - points.max(0)])
        cut = np.minimum(margins * rng.uniform(-0.4, 1, (2, 2)), 0.2 * KEPT)
        cut -= rng.uniform(0, 0.2, (2, 2)) * KEPT * (rng.random() < 0.15)
        (left, top), (right, bottom) = cut[0], KEPT - cut[1]
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        corners += rng.normal(0, pick((1, 3, 7), rng), (4, 2))
        target = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * SIZE[::-1]
        if rng.random() < 0.15:  # at this size mirrored writing passes for writing
            target = target[[1, 0, 3, 2]]
        return cv2.getPerspectiveTransform(corners.astype(np.float32), target.astype(np.float32))


def target_maps(zones: Sequence[Zone], types: Sequence[str]) -> np.ndarray:
    """For each type whether a cell is inside, then for each the cell's weight in the loss.

    Neighbours of one type are parted by a seam, so that they come out as two patches.
    """
    inside, weights = np.zeros((len(types), *GRID), np.float32), np.ones((len(types), *GRID), np.float32)
    for index, kind in enumerate(types):
        masks = [_mask(zone) for zone in zones if zone.type == kind]
        for mask in masks:
            inside[index][mask > 0] = 1
            emphasis = np.clip((600 / max(1, mask.sum())) ** 0.5, 1, 5)
            weights[index][_grown(mask, 3) > 0] = emphasis
        if len(masks) > 1:
            inside[index][sum(_grown(mask, 3) for mask in masks) > 1] = 0
            between = sum(_grown(mask, 7) for mask in masks) > 1
            weights[index][between & (inside[index] == 0)] = SEAM_WEIGHT
    return np.concatenate([inside, weights]).transpose(1, 2, 0)


def _mask(zone: Zone) -> np.ndarray:
    fine = cv2.fillPoly(np.zeros(SIZE, np.uint8), [zone.polygon.round().astype(np.int32)], 1)
    return np.ascontiguousarray(fine[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE])


def _grown(mask: np.ndarray, reach: int) -> Any:
    return cv2.dilate(mask, np.ones((reach, reach), np.uint8))
