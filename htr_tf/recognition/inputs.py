"""The one way from a crop to network input, shared by reading and training and mirrored by the SavedModel."""

import cv2
import numpy as np
from PIL import Image

from htr_tf.geometry.pixels import (
    INK_PERCENTILE,
    MIN_CONTRAST,
    PAPER_PERCENTILE,
    percentiles,
    resize,
    to_grey,
    to_ink,
)
from htr_tf.models import InputConvention

MARGIN = 8  # columns of paper on each side of the ink
WIDTH_STEP = 32  # widths are padded to a multiple, so that crops can share a batch
MAX_WIDTH = 8192  # a longer crop is squeezed
MIN_LINE_ROWS = 12  # thinner ink is a dash or a dot, which is known by its place in the line
MASK_LEVEL, MASK_RIM = 24, 5  # black after JPEG, and the side of the square that covers its ringing
# The share of columns that a mask narrows. It must be clearer where the ink is as black as the mask.
MASKED_COLUMNS, MASKED_COLUMNS_IF_BILEVEL = 0.2, 0.75
BILEVEL, MOST_INK, LEAST_KEPT = 0.01, 0.2, 0.25  # shares of the pixels
LETTER_FILL = 0.85  # the share of the square's side that a letter's longer side takes
LETTER_THRESHOLD = 0.3  # of the darkest ink; what is paler does not count towards the letter's box
LETTER_SPECKS = 0.004  # the share of the ink that may lie beyond each side of the box


def network_input(crop: np.ndarray, convention: InputConvention) -> np.ndarray:
    """A uint8 RGB or grey crop of dark ink on light paper, as float32 (height, width, channels) in 0..1."""
    if convention.style == "stretched":
        size = (convention.width or convention.height, convention.height)
        # Pillow, as in the PyTorch version: OpenCV's bilinear resize skips thin strokes when it shrinks.
        stretched = Image.fromarray(crop).convert("RGB").resize(size, Image.Resampling.BILINEAR)
        return np.asarray(stretched) / np.float32(255)
    if convention.style == "letter":
        return letter_box(to_grey(crop), convention.height, convention.width)[..., None]
    ink = scaled_ink(crop, convention.height)
    right = MARGIN + -(ink.shape[1] + 2 * MARGIN) % WIDTH_STEP
    return np.pad(ink, ((0, 0), (MARGIN, right)))[..., None] / np.float32(255)


def scaled_ink(crop: np.ndarray, height: int) -> np.ndarray:
    """The crop as uint8 ink of the given height, with its aspect ratio kept."""
    return to_ink(resize(to_grey(crop), _scaled_width(crop, height), height))


def warped(crop: np.ndarray, slant: float, stretch: float, padding: float = 0.0) -> np.ndarray:
    """Grey, leaning further and wider, with `padding` of its height as paper above and below."""
    grey = to_grey(crop)
    if (scale := MAX_WIDTH / max(grey.shape)) < 1:  # OpenCV's warps take only so much
        grey = resize(grey, grey.shape[1] * scale, len(grey) * scale)
    top, lean = round(padding * len(grey)), abs(slant) * len(grey)
    matrix = np.array([[stretch, -slant, lean * (slant > 0)], [0, 1, top]])
    size = (max(round(grey.shape[1] * stretch + lean), 1), len(grey) + 2 * top)
    paper = float(percentiles(grey, [PAPER_PERCENTILE])[0])
    return cv2.warpAffine(grey, matrix, size, flags=cv2.INTER_CUBIC, borderValue=paper)


def edge_frames(crop: np.ndarray, frames: int, convention: InputConvention) -> tuple[float, float]:
    """Where the crop begins and ends among the network's frames, whose middles are whole numbers."""
    if convention.style != "ink":
        return -0.5, frames - 0.5
    width = _scaled_width(crop, convention.height)
    padded = -(-(width + 2 * MARGIN) // WIDTH_STEP) * WIDTH_STEP
    return frames * MARGIN / padded - 0.5, frames * (MARGIN + width) / padded - 0.5


def framed(crop: np.ndarray) -> np.ndarray:
    """A word or a line as someone else cut it out, made like one that we cut from a page."""
    return without_margins(dark_on_light(without_mask(crop)))


def without_mask(crop: np.ndarray) -> np.ndarray:
    """Line cutters paint black all that lies outside a line's outline. This makes it paper."""
    grey = to_grey(crop)
    is_black = grey <= MASK_LEVEL
    edge = np.logical_and.accumulate(is_black) | np.logical_and.accumulate(is_black[::-1])[::-1]
    mask = cv2.dilate(edge.view(np.uint8), np.ones((MASK_RIM, MASK_RIM), np.uint8)).view(bool)
    narrowed = np.mean(edge.any(axis=0) & ~edge.all(axis=0))
    if narrowed < MASKED_COLUMNS or np.mean(~mask) < LEAST_KEPT:
        return crop
    darkest, paper = percentiles(grey[~mask], [INK_PERCENTILE, 50])
    ink = is_black[~mask].mean()
    if (
        paper - darkest < MIN_CONTRAST
        or ink > MOST_INK
        or (ink > BILEVEL and narrowed < MASKED_COLUMNS_IF_BILEVEL)
    ):
        return crop
    filled = crop.copy()
    filled[mask] = int(paper)
    return filled


def dark_on_light(crop: np.ndarray) -> np.ndarray:
    """Inverts a crop of light ink. Ink is whatever lies furthest from the median, which is paper."""
    darkest, paper, lightest = percentiles(to_grey(crop), [INK_PERCENTILE, 50, 100 - INK_PERCENTILE])
    return 255 - crop if lightest - paper > 2 * (paper - darkest) else crop


def without_margins(crop: np.ndarray) -> np.ndarray:
    """Cuts the paper above and below a line that takes less than half of its crop's height."""
    counts = np.count_nonzero(to_ink(to_grey(crop)) > 127, axis=1)
    if not counts.any():
        return crop
    rows = _inked_span(counts)
    height = rows.stop - rows.start
    if not MIN_LINE_ROWS <= height < len(crop) / 2:
        return crop
    return crop[max(rows.start - height // 4, 0) : rows.stop + height // 4]


def _scaled_width(crop: np.ndarray, height: int) -> int:
    return min(max(round(crop.shape[1] * height / crop.shape[0]), 1), MAX_WIDTH)


def letter_box(grey: np.ndarray, height: int, width: int | None = None) -> np.ndarray:
    """The ink's box, centred, as float32: paper 0, darkest ink 1.

    On a square it keeps its aspect ratio. Given a width, it fills the height and is squeezed if too wide.
    """
    box = np.zeros((height, width or height), np.float32)
    ink = np.maximum(np.float32(percentiles(grey, [PAPER_PERCENTILE])[0]) - grey, 0)
    if ink.max() < MIN_CONTRAST:
        return box
    marked = ink > LETTER_THRESHOLD * ink.max()
    ink = ink[_inked_span(marked.sum(axis=1)), _inked_span(marked.sum(axis=0))]
    scale = LETTER_FILL * height / (len(ink) if width else max(ink.shape))
    ink = resize(ink, min(ink.shape[1] * scale, LETTER_FILL * box.shape[1]), len(ink) * scale)
    top, left = np.subtract(box.shape, ink.shape) // 2
    box[top : top + ink.shape[0], left : left + ink.shape[1]] = ink / max(ink.max(), 1)
    return box


def _inked_span(counts: np.ndarray) -> slice:
    share = np.cumsum(counts) / counts.sum()
    return slice(np.sum(share <= LETTER_SPECKS), np.sum(share < 1 - LETTER_SPECKS) + 1)
