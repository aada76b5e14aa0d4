"""From a crop to its ink: without noise, binarised and at one height."""

import cv2
import numpy as np

from htr_tf.geometry.pixels import MIN_CONTRAST, percentiles, resize, to_grey
from htr_tf.recognition.inputs import MAX_WIDTH, dark_on_light

HEIGHT = 64
MAX_ROWS = 256  # a taller crop is scaled down first
SPECK = 0.05  # of the tallest mark: the side of the largest mark that is dirt, not a dot
STRAY = 0.2  # of the largest mark's area: a smaller one at the edge of a form's cell is not the letter's
CLOSE_CUT = 0.8  # ink that spans this much of a crop both ways leaves no room for strays

_NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


def find_ink(crop: np.ndarray, *, is_letter: bool) -> tuple[np.ndarray, tuple[float, float]]:
    """The ink as 0 and 1, cut close and HEIGHT rows high, and its ends as shares of the width."""
    grey = remove_noise(to_grey(crop))
    if len(grey) > MAX_ROWS or grey.shape[1] > MAX_WIDTH:
        grey = resize(grey, min(grey.shape[1] * MAX_ROWS / len(grey), MAX_WIDTH), MAX_ROWS)
    depth = _depth(grey)
    threshold, marked = cv2.threshold(depth, 0, 1, cv2.THRESH_OTSU)
    if cv2.mean(depth, marked)[0] < MIN_CONTRAST:
        marked[:] = 0
    depth[(marked > 0) & ~_is_writing(marked, is_letter)] = 0
    left, top, width, height = cv2.boundingRect(marked & (depth > 0))
    if not width:
        return np.zeros((HEIGHT, 0), np.uint8), (0, 1)
    # Scaling the grey levels, not the binary picture, keeps the loops of small writing open.
    scaled = resize(
        depth[top : top + height, left : left + width], min(width * HEIGHT / height, MAX_WIDTH), HEIGHT
    )
    threshold = min(threshold, cv2.threshold(scaled, 0, 1, cv2.THRESH_OTSU)[0])  # shrinking pales a hairline
    return (scaled > threshold).astype(np.uint8), (left / grey.shape[1], (left + width) / grey.shape[1])


def is_one_line(image: np.ndarray) -> bool:
    """True for a small picture of a letter, word or line, which the detector would take apart."""
    if len(image) > MAX_ROWS:
        return False
    ink, _ = find_ink(dark_on_light(image), is_letter=True)
    return bool(
        ink.any() and cv2.connectedComponentsWithStats(ink)[2][1:, cv2.CC_STAT_HEIGHT].max() > HEIGHT / 2
    )


def remove_noise(grey: np.ndarray) -> np.ndarray:
    """Salt and pepper: a pixel may be no lighter or darker than all its neighbours. Hairlines survive."""
    return np.clip(grey, cv2.erode(grey, _NEIGHBOURS), cv2.dilate(grey, _NEIGHBOURS))


def _depth(grey: np.ndarray) -> np.ndarray:
    """How much darker than the paper around it each pixel is."""
    reach = max(len(grey) // 4, 10) | 1
    paper = cv2.morphologyEx(cv2.medianBlur(grey, 3), cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    return cv2.subtract(np.minimum(paper, int(percentiles(grey, [60])[0])), grey)


def _is_writing(marked: np.ndarray, is_letter: bool) -> np.ndarray:
    _, marks, stats, _ = cv2.connectedComponentsWithStats(marked)
    stats[0] = 0
    left, top, width, height, area = stats.T
    kept = np.maximum(width, height) > max(SPECK * height.max(), 2)
    if is_letter and min(np.divide(cv2.boundingRect(marked)[:1:-1], marked.shape)) < CLOSE_CUT:
        at_edge = (
            (np.minimum(left, top) == 0) | (left + width == marked.shape[1]) | (top + height == len(marked))
        )
        kept &= ~at_edge | (area > STRAY * area.max())
    return kept[marks]


def boxed(ink: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(ink)
    return ink[top : top + height, left : left + width]
