"""From the loose outlines that people draw around words to the boxes that the detector should find."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from htr_tf.geometry.pixels import to_grey
from htr_tf.preparing.cleaning import clean_page
from training.synthesis.pages.sheet import TrueBox, dense_band, turning


@dataclass(frozen=True)
class Outline:
    polygon: np.ndarray  # (points, 2)
    angle: float = 0.0  # of its line; positive downhill


def shrunk_to_ink(image: np.ndarray, outlines: Sequence[Outline]) -> list[TrueBox]:
    """The box of all the ink in each outline, by Otsu's threshold. An outline without ink has none."""
    if not outlines:
        return []
    grey = cv2.resize(to_grey(clean_page(image)), image.shape[1::-1])
    inside = np.zeros_like(grey)
    for outline in outlines:
        cv2.fillPoly(inside, [outline.polygon.round().astype(np.int32)], 1)
    if not inside.any():
        return []
    ink = grey <= cv2.threshold(grey[inside > 0], 0, 255, cv2.THRESH_OTSU)[0]
    boxes = [_box(points, outline.angle) for outline in outlines if len(points := _ink_in(outline, ink))]
    # Short words and capitals give poor estimates, so a word may differ only so far from its page.
    usual = float(np.median([box.x_height for box in boxes] or [0]))
    return [replace(box, x_height=min(box.x_height, 1.3 * usual)) for box in boxes]


def _ink_in(outline: Outline, ink: np.ndarray) -> np.ndarray:
    polygon = outline.polygon.round().astype(np.int32)
    corner, far = (np.clip(point, 0, ink.shape[::-1]) for point in (polygon.min(0), polygon.max(0) + 1))
    window = ink[corner[1] : far[1], corner[0] : far[0]]
    if not window.size:
        return np.zeros((0, 2))
    mask = cv2.fillPoly(np.zeros(window.shape, np.uint8), [(polygon - corner).astype(np.int32)], 1)
    return np.argwhere(window & mask)[:, ::-1] + corner


def _box(points: np.ndarray, angle: float) -> TrueBox:
    x, y = turning(-angle)[:2, :2] @ points.T
    rows = (y - y.min()).astype(int)
    first, end = dense_band(np.bincount(rows))
    core, width = y.min() + (first + end) / 2, np.ptp(x) + 1
    body = x[(rows >= first) & (rows < end)] - x.min()
    start, stop = np.array([x.min(), core]), np.array([x.max() + 1, core])
    span = (body.min() / width, (body.max() + 1) / width)
    return TrueBox(start, stop, core - y.min(), y.max() + 1 - core, end - first, body=span).mapped(
        turning(angle)
    )
