"""Makes a photo look like a scan: dark ink on evenly white paper."""

import cv2
import numpy as np

from htr_tf.geometry.pixels import DARKEST_GRAIN, resize, thumbnail, to_grey
from htr_tf.preparing.patches import without_dark_patches

MAX_PIXELS = 16_000_000  # more detail than this helps no page
MAX_SIDE = 30_000  # OpenCV's warps stop at 32,767


def clean_page(image: np.ndarray) -> np.ndarray:
    """May be smaller than the image; the aspect ratio is kept."""
    if (size := _size_within(image, MAX_PIXELS)) != image.shape[1::-1]:
        image = resize(image, *size)
    image = without_dark_patches(255 - image if _is_light_on_dark(image) else image)
    return _without_grain(_evenly_lit(image))


def _size_within(image: np.ndarray, pixels: int) -> tuple[float, float]:
    height, width = image.shape[:2]
    scale = min((pixels / (height * width)) ** 0.5, MAX_SIDE / max(height, width), 1)
    return width * scale, height * scale


def _mean_side(image: np.ndarray) -> float:
    return float((image.shape[0] * image.shape[1]) ** 0.5)


def _is_light_on_dark(image: np.ndarray) -> bool:
    """Judged by thin strokes against their surroundings, so that a dark desk does not count."""
    grey = thumbnail(to_grey(image), *_size_within(image, 250_000))
    ground = cv2.medianBlur(grey, 31)
    lighter, darker = (
        cv2.calcHist([cv2.subtract(a, b)], [0], None, [256], [0, 256]).ravel() @ np.arange(256) ** 3
        for a, b in ((grey, ground), (ground, grey))
    )
    return bool(lighter > 1.5 * darker)


def _without_grain(page: np.ndarray) -> np.ndarray:
    """Most of a page is paper, so all but its darkest quarter may turn white."""
    white = max(float(np.percentile(page[::8, ::8], 25)), DARKEST_GRAIN)
    return cv2.convertScaleAbs(page, alpha=255 / white)


def _evenly_lit(image: np.ndarray) -> np.ndarray:
    small = thumbnail(image, *_size_within(image, 100_000))
    reach = max(15, round(_mean_side(small) / 32) * 2 + 1)
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    paper = cv2.blur(paper, (3, 3))
    light = np.maximum(paper, max(paper.max() // 2, 1))  # the grain of a dark desk is not amplified
    paper, light = (cv2.resize(level, image.shape[1::-1]) for level in (paper, light))
    return cv2.bitwise_not(cv2.divide(cv2.subtract(paper, image, paper), light, paper, scale=255), paper)
