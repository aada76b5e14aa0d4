"""Makes a photo look like a scan: dark ink on evenly white paper, with red marks set apart."""

import cv2
import numpy as np

from htr_tf.geometry.pixels import resize, to_grey

MAX_PIXELS = 16_000_000  # more detail than this helps no page
DARKEST_GRAIN = 215
MAX_SIDE = 30_000  # OpenCV's warps stop at 32,767


def clean_page(image: np.ndarray) -> np.ndarray:
    """May be smaller than the image; the aspect ratio is kept."""
    image = _within(image, MAX_PIXELS)
    if _is_light_on_dark(image):
        image = 255 - image
    return _without_grain(_evenly_lit(image))


def split_red_marks(page: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The cleaned page without its red ink, and that ink alone if it may hold writing.

    A page that is mostly written in red stays whole.
    """
    red, green, blue = cv2.split(255 - page)  # how much of each colour the ink absorbs
    inked = green > 60
    is_red = inked & (red < green // 2) & (blue > green // 2)
    if not 0 < np.count_nonzero(is_red) < 0.5 * np.count_nonzero(inked):
        return page, None
    reach = max(3, round(_mean_side(page) / 400) * 2 + 1)
    near = cv2.dilate(is_red.view(np.uint8), np.ones((reach, reach), np.uint8))
    marks = near & (red < green - green // 4)  # takes in the pale fringe, but no darker pen that crosses
    white = np.full_like(page, 255)
    is_written = _has_letter_shapes(marks & (green > 100))  # pink ruling is paler than a pen
    return cv2.copyTo(white, marks, page.copy()), cv2.copyTo(page, marks, white) if is_written else None


def _has_letter_shapes(mask: np.ndarray) -> bool:
    """False for a notebook's margin line alone, which spares most pages a second reading."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    sides = [sorted(cv2.minAreaRect(outline)[1]) for outline in outlines]
    return any(short > max(_mean_side(mask) / 100, long / 20) for short, long in sides)


def _within(image: np.ndarray, pixels: int) -> np.ndarray:
    height, width = image.shape[:2]
    scale = min((pixels / (height * width)) ** 0.5, MAX_SIDE / max(height, width))
    return resize(image, width * scale, height * scale) if scale < 1 else image


def _mean_side(image: np.ndarray) -> float:
    return float((image.shape[0] * image.shape[1]) ** 0.5)


def _is_light_on_dark(image: np.ndarray) -> bool:
    """Judged by thin strokes against their surroundings, so that a dark desk does not count."""
    grey = _within(to_grey(image), 250_000)
    ground = cv2.medianBlur(grey, 31)
    lighter, darker = (
        np.sum(cv2.subtract(a, b).astype(np.float32) ** 3) for a, b in ((grey, ground), (ground, grey))
    )
    return bool(lighter > 1.5 * darker)


def _without_grain(page: np.ndarray) -> np.ndarray:
    """Most of a page is paper, so all but its darkest quarter may turn white."""
    white = max(float(np.percentile(page[::4, ::4], 25)), DARKEST_GRAIN)
    return cv2.convertScaleAbs(page, alpha=255 / white)


def _evenly_lit(image: np.ndarray) -> np.ndarray:
    small = _within(image, 100_000)
    reach = max(15, round(_mean_side(small) / 32) * 2 + 1)
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    paper = cv2.blur(paper, (3, 3))
    light = np.maximum(paper, max(paper.max() // 2, 1))  # the grain of a dark desk is not amplified
    paper, light = (cv2.resize(level, image.shape[1::-1]) for level in (paper, light))
    return 255 - cv2.divide(cv2.subtract(paper, image), light, scale=255)
