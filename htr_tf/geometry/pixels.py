"""Grey levels and sizes of pictures."""

import cv2
import numpy as np

INK_PERCENTILE, PAPER_PERCENTILE = 0.5, 70
MIN_CONTRAST = 24  # grey levels; keeps the grain of blank paper from turning into ink


def to_grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


def to_ink(grey: np.ndarray) -> np.ndarray:
    """Paper becomes 0 and the darkest ink 255."""
    darkest, paper = np.percentile(grey, [INK_PERCENTILE, PAPER_PERCENTILE])
    levels = (paper - np.arange(256)) * (255 / max(paper - darkest, MIN_CONTRAST))
    return cv2.LUT(grey, np.clip(levels, 0, 255).astype(np.uint8))


def resize(image: np.ndarray, width: float, height: float) -> np.ndarray:
    interpolation = cv2.INTER_AREA if height < image.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(image, (max(1, round(width)), max(1, round(height))), interpolation=interpolation)
