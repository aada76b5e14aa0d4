"""Ink of another colour than the page's writing: a teacher's marks, a stamp."""

from collections.abc import Sequence

import cv2
import numpy as np

from htr_tf.geometry.boxes import WordBox, text_height
from htr_tf.geometry.pixels import OTHER_HUE, hues, ink_depth, whitened

INKED = 60  # of 255
PLAIN_STROKE = 1.42  # its outline over that of its hull; letters wind more
LONG_STROKE = 1.4  # text heights
THIN_STROKE = 12  # its length over its thickness; a large letter is stouter


def other_ink(page: np.ndarray, boxes: Sequence[WordBox]) -> np.ndarray | None:
    """A mask of the ink whose colour is not that of most, if some lies among these words."""
    samples = [page[box.window][::2, ::2].reshape(-1, 3) for box in boxes]
    sample = np.concatenate([np.zeros((0, 3), np.uint8), *samples])
    if len(sample) == 0 or len(shades := hues(sample[ink_depth(sample[None])[0] > 1.5 * INKED])) == 0:
        return None
    is_black = np.mean(_differ(shades, np.ones(3))) < 0.75  # a stamp may outweigh a note
    usual = np.ones(3) if is_black else np.median(shades, axis=0)
    if np.mean(_differ(shades, usual)) < 0.005:
        return None
    mask = ink_depth(page) > INKED / 2
    mask[mask] = _differ(hues(page[mask]), usual)
    return mask


def _differ(shades: np.ndarray, usual: np.ndarray) -> np.ndarray:
    red, green, blue = np.abs(shades - usual).T > OTHER_HUE
    return red | green | blue


def without_red_ink(page: np.ndarray) -> np.ndarray:
    """Without any of it, unless the page is written in red."""
    red = _red_ink(page, max(3, round(len(page) / 400) | 1))
    return page if red is None else whitened(page, red[1])


def _red_ink(page: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray] | None:
    """A mask of it, and one with its pale fringe but no darker pen that crosses it."""
    red, green, blue = cv2.split(cv2.bitwise_not(page))  # how much of each colour the ink absorbs
    inked, half = green > INKED, green >> 1
    is_red = inked & (red < half) & (blue > half)
    if not 0 < np.count_nonzero(is_red) < 0.7 * np.count_nonzero(inked):
        return None
    near = cv2.dilate(is_red.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)).view(bool)
    return is_red, near & (red < green - (green >> 2))


def without_red_marks(page: np.ndarray, boxes: Sequence[WordBox]) -> np.ndarray:
    """Without red ticks, ruling, and strokes across other writing. Red writing stays."""
    height = text_height(boxes) if boxes else 0
    near = np.ones((round(height / 12) | 1,) * 2, np.uint8)
    if not boxes or (red := _red_ink(page, len(near))) is None:
        return page
    (is_red, fringed), green = red, 255 - cv2.extractChannel(page, 1)
    other = (green > 1.5 * INKED) & ~fringed
    writing = np.zeros_like(green)
    for box in boxes:
        own, others = (np.count_nonzero(mask[box.window]) for mask in (is_red, other))
        if own > 2 * others and own > 0.06 * box.width * box.height and box.width > 1.3 * box.height:
            cv2.fillConvexPoly(writing, box.corners.round().astype(np.int32), 1)
    pen = is_red & (green > 0.6 * np.percentile(green[is_red], 99))  # ruling is paler
    under = cv2.dilate(pen.view(np.uint8), near, iterations=3).view(bool) & other  # where it crosses
    strokes = cv2.morphologyEx((pen | under).view(np.uint8), cv2.MORPH_CLOSE, near)
    outlines, family = cv2.findContours(strokes, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for outline, (*_, parent) in zip(outlines, family[0] if outlines else [], strict=True):
        if parent < 0 and not _is_mark(outline, pen, other, height):
            cv2.fillPoly(writing, [outline], 1)
    marks = fringed & ~cv2.dilate(writing, near, iterations=2).view(bool)
    return whitened(page, marks) if marks.any() else page


def _is_mark(outline: np.ndarray, red: np.ndarray, other: np.ndarray, height: float) -> bool:
    left, top, width, rows = cv2.boundingRect(outline)
    window = np.s_[top : top + rows, left : left + width]
    own = np.count_nonzero(red[window])
    if np.count_nonzero(other[window]) > 0.5 * own:
        return True
    extent, around = np.hypot(width, rows), cv2.arcLength(outline, True)
    is_long = extent > max(LONG_STROKE * height, THIN_STROKE * 2 * own / max(around, 1))
    is_plain = around < PLAIN_STROKE * cv2.arcLength(cv2.convexHull(outline), True)
    return bool(is_long and (is_plain or own < 0.04 * width * rows))
