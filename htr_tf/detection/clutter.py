"""Takes off a page what would be read as letters: dark ruling, show-through, red marks."""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from htr_tf.detection.ink_maps import InkMaps, Map
from htr_tf.geometry.boxes import WordBox, text_angle, text_height, usual_darkness
from htr_tf.geometry.colours import INKED, red_ink
from htr_tf.geometry.pixels import covered, ink_depth, whitened

RULE_LENGTH = 1.7  # text heights; no stroke of a letter runs straight for so long
RULED = 0.2  # the mean chance of dark ruling; ordinary squared paper gets a tenth of that
SLOPES = np.radians([-4, -2, 0, 2, 4])  # of the ruling against the writing
SURE_WORD = 0.78  # its score times its chance; a letter between the lines has less
SURE_INITIAL = 0.7
PALE = 0.7  # of the darkness of this side's writing


def without_ruling(page: np.ndarray, maps: InkMaps, boxes: Sequence[WordBox]) -> np.ndarray:
    """Divided by the lines of dark squared paper, so that even a stroke along one of them stays."""
    if not (boxes and maps.writing and maps.writing.values[:, Map.RULING].mean() > RULED):
        return page
    length = RULE_LENGTH * text_height(boxes)
    angles = text_angle(boxes) + np.concatenate([SLOPES, SLOPES + np.pi / 2])
    lines = (cv2.morphologyEx(page, cv2.MORPH_CLOSE, _stroke(length, angle)) for angle in angles)
    return cv2.divide(page, reduce(np.minimum, lines), scale=255)


def without_show_through(page: np.ndarray, maps: InkMaps, boxes: Sequence[WordBox]) -> np.ndarray:
    shows = maps[Map.SHOW_THROUGH] > 0.5
    if not (boxes and shows.any()):
        return page
    dark = cv2.dilate((ink_depth(page) > PALE * usual_darkness(boxes, page)).view(np.uint8), None).view(bool)
    # The hairlines of this side's words are as pale as what shows through.
    kept = dark | covered(page, [box.corners for box in boxes])
    return whitened(page, maps.on_page(shows, page) & ~kept)


def dots_within(page: np.ndarray, outlines: Sequence[np.ndarray], height: float) -> np.ndarray:
    """A mask of these polygons, but for a table's rule, which may be worn enough to pass for dots."""
    ink = (ink_depth(page) > INKED).view(np.uint8)
    rules = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, round(height) | 1), np.uint8))
    return covered(page, outlines) & (cv2.dilate(rules, None, iterations=2) == 0)


def red_marks(page: np.ndarray, maps: InkMaps, boxes: Sequence[WordBox]) -> np.ndarray | None:
    """A mask of red ticks, ruling and corrections. Red words and initials are none of these."""
    reach = round(text_height(boxes) / 12) | 1 if boxes else 0
    if not boxes or (red := red_ink(page, reach)) is None:
        return None
    is_red, fringed = red
    other = (page[..., 1] < 255 - 1.5 * INKED) & ~fringed

    def is_red_word(box: WordBox, chances: np.ndarray) -> bool:
        own, rest = (np.count_nonzero(ink[box.window]) for ink in (is_red, other))
        if box.score * box.chance > SURE_WORD and own > 2 * rest:
            return True
        chance = chances.mean() if box.width > 1.5 * box.height else chances.max()
        return bool(chance < 0.5 and own > rest / 2)

    chances = maps.along(boxes)[..., Map.CORRECTION]
    words = [box.corners for box, own in zip(boxes, chances, strict=True) if is_red_word(box, own)]
    words += [initial.outline for initial in maps.areas(Map.INITIAL, SURE_INITIAL, 1)]
    # A box may cut off its word's loops.
    near = cv2.dilate(covered(page, words).view(np.uint8), np.ones((10 * reach + 1,) * 2, np.uint8))
    return fringed & ~near.view(bool)


def _stroke(length: float, angle: float) -> np.ndarray:
    """A straight structuring element."""
    half = int(length / 2)
    end = (half * np.array([np.cos(angle), np.sin(angle)])).round().astype(int)
    return cv2.line(np.zeros((2 * half + 1,) * 2, np.uint8), (half - end).tolist(), (half + end).tolist(), 1)
