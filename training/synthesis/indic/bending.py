"""Draws a shape anew: at another size, bent as another hand would, and with another pen."""

from dataclasses import dataclass

import cv2
import numpy as np

from training.synthesis.indic.shapes import DISTANCE_STEPS, Shape
from training.synthesis.ink import trimmed

_PIXELS = np.dstack(np.meshgrid(np.arange(640), np.arange(256))).astype(np.float32)


@dataclass(frozen=True)
class Manner:
    slant: float
    stretch: float  # of the width
    mess: float  # 1 is a usual hand
    nib: float | None  # in pixels; None keeps the shape's own strokes


def bent(shape: Shape, height: float, manner: Manner, rng: np.random.Generator) -> np.ndarray:
    """Ink about `height` rows high, cut close."""
    turn, slant, stretch, weight = rng.standard_normal(4) * manner.mess
    turn, slant, scale = 0.06 * turn, manner.slant + 0.08 * slant, height / shape.height
    across = scale * manner.stretch * np.exp(0.1 * stretch)
    width = shape.width * across
    rows = min(int(1.3 * height + abs(turn) * width) + 6, _PIXELS.shape[0])
    columns = min(int(width + (0.3 + abs(slant - turn)) * height) + 6, _PIXELS.shape[1])
    knots = rng.standard_normal((4, max(3, round(4 * columns / rows)), 2), np.float32)
    places = cv2.resize(knots, (columns, rows), interpolation=cv2.INTER_CUBIC)
    places = cv2.scaleAdd(places, 0.045 * height * manner.mess, _PIXELS[:rows, :columns])
    matrix = np.array([[1 / across, (slant - turn) / across, 0], [turn / scale, 1 / scale, 0]])
    matrix[:, 2] = np.array(shape.ink.shape[::-1]) / 2 - matrix[:, :2] @ (columns / 2, rows / 2)
    places = cv2.transform(places, matrix)
    if manner.nib is None:
        ink = cv2.remap(shape.ink, places, None, cv2.INTER_LINEAR)
        gain = np.exp(0.25 * abs(weight))  # the strokes' soft edges go to the ink or to the paper
        offset = 0 if weight > 0 else (1 - gain) * 150
    else:
        ink = cv2.remap(shape.nearness, places, None, cv2.INTER_LINEAR)
        gain = 255 * scale / DISTANCE_STEPS
        offset = 255 * (min(manner.nib, 9 * scale) / 2 + 0.55 - gain)
    return trimmed(cv2.addWeighted(ink, gain, ink, 0, offset), 0, "").ink
