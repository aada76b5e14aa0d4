"""Writing bent along a circle, and pages bent towards a spine."""

import cv2
import numpy as np

from training.synthesis.ink import Word


def paste_on_circle(
    canvas: np.ndarray, line: Word, centre: tuple[float, float], radius: float, middle: float, inward: bool
) -> None:
    """Lays a line's baseline on a circle, with its middle `middle` radians clockwise from the top.

    It runs clockwise, or with `inward` anticlockwise, as along the bottom of a stamp.
    """
    y, x = np.indices(canvas.shape, np.float32)
    offsets = ((x - centre[0]) + 1j * (y - centre[1])) * np.exp(1j * (np.pi / 2 - middle))
    sign = -1 if inward else 1
    columns = line.ink.shape[1] / 2 + sign * np.angle(offsets) * radius
    rows = line.baseline - sign * (np.abs(offsets) - radius)
    bent = cv2.remap(line.ink, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_CUBIC)
    np.maximum(canvas, bent, out=canvas)


def bent_to_spine(ink: np.ndarray, slope: float) -> np.ndarray:
    """The right 40% of the page curls, until the top line ends at this slope and the last at half of it."""
    height, width = ink.shape
    y, x = np.indices(ink.shape, np.float32)
    curl = np.maximum(x / width - 0.6, 0) / 0.4
    drop = slope * 0.4 * width / 3 * curl**3 * (1 - 0.5 * y / height)
    return cv2.remap(ink, x, y - drop.astype(np.float32), cv2.INTER_CUBIC)
