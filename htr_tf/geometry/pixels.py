"""Grey levels, colours and sizes of pictures."""

from collections.abc import Sequence

import cv2
import numpy as np

INK_PERCENTILE, PAPER_PERCENTILE = 0.5, 70
MIN_CONTRAST = 24  # grey levels; keeps the grain of blank paper from turning into ink
DARKEST_GRAIN = 215
OTHER_HUE = 0.3  # the difference in `hues` between two inks


def to_grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


def percentiles(grey: np.ndarray, ranks: Sequence[float]) -> np.ndarray:
    """NumPy's, from a histogram, which spares the sorting."""
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).cumsum(dtype=float)
    places = np.multiply(ranks, (grey.size - 1) / 100)
    below, above = counts.searchsorted([np.floor(places), np.ceil(places)], "right")
    return below + (above - below) * (places % 1)


def to_ink(grey: np.ndarray) -> np.ndarray:
    """Paper becomes 0 and the darkest ink 255."""
    darkest, paper = percentiles(grey, [INK_PERCENTILE, PAPER_PERCENTILE])
    levels = (paper - np.arange(256)) * (255 / max(paper - darkest, MIN_CONTRAST))
    return cv2.LUT(grey, np.clip(levels, 0, 255).astype(np.uint8))


def ink_depth(page: np.ndarray) -> np.ndarray:
    """Of a cleaned RGB page: 0 for paper, up to 255 for strong ink of any colour."""
    red, green, blue = cv2.split(page)
    return cv2.bitwise_not(cv2.min(cv2.min(red, green), blue))


def hues(colours: np.ndarray) -> np.ndarray:
    """How much of red, green and blue an ink absorbs, whatever its strength. Black has 1 of each."""
    absorbed = 256 - colours.astype(np.float32)
    return absorbed / np.maximum(np.maximum(absorbed[..., :1], absorbed[..., 1:2]), absorbed[..., 2:])


def ink_colours(crop: np.ndarray, spans: Sequence[tuple[float, float]]) -> np.ndarray:
    """The RGB of the strongest ink in each stretch of a line, given in fractions of its length."""
    colours = np.zeros((len(spans), 3))
    if crop.ndim == 3:
        core = crop[len(crop) // 4 : len(crop) - len(crop) // 4]
        depth = 255 - to_grey(core)
        for place, (first, last) in enumerate(np.reshape(spans, (-1, 2)) * crop.shape[1]):
            own = slice(max(int(first) - len(crop) // 10, 0), int(last) + len(crop) // 10 + 1)
            if depth[:, own].size:
                colours[place] = core[:, own][depth[:, own] >= 0.7 * depth[:, own].max()].mean(axis=0)
    return colours


def covered(page: np.ndarray, outlines: Sequence[np.ndarray]) -> np.ndarray:
    """A mask of these polygons."""
    mask = np.zeros(page.shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [outline.round().astype(np.int32)], 1)
    return mask.view(bool)


def whitened(page: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return cv2.copyTo(np.full_like(page, 255), mask.view(np.uint8), page.copy())


def with_surroundings(image: np.ndarray, corners: np.ndarray, margins: tuple[float, float]) -> np.ndarray:
    """A box, upright and at full size. Its margins, across and down, are in heights of the box."""
    corner, right, _, below = corners.astype(float)
    across, down = right - corner, below - corner
    width, height = (max(float(np.linalg.norm(side)), 1.0) for side in (across, down))
    axes, around = np.column_stack([across / width, down / height]), np.multiply(margins, height)
    matrix = np.column_stack([axes, corner - axes @ around])
    size = (np.array([width, height]) + 2 * around).round().astype(int).tolist()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def turned(page: np.ndarray, rotation: int) -> np.ndarray:
    """Clockwise, in degrees."""
    return np.ascontiguousarray(np.rot90(page, -rotation // 90))


def thumbnail(image: np.ndarray, width: float, height: float) -> np.ndarray:
    """As `resize`, but several times as quick and a little less smooth."""
    while image.shape[1] >= 1.6 * max(width, 2) and len(image) >= 1.6 * max(height, 2):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (max(1, round(width)), max(1, round(height))))


def resize(image: np.ndarray, width: float, height: float) -> np.ndarray:
    interpolation = cv2.INTER_AREA if height < image.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(image, (max(1, round(width)), max(1, round(height))), interpolation=interpolation)
