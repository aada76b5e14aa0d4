"""Notebook pages, notes and close crops: their dates, headings and lists are all main text."""

import numpy as np

from training.synthesis.books.figures import add_stamp, add_table
from training.synthesis.books.leaf import Box, Leaf
from training.synthesis.books.ribbons import Ribbon
from training.synthesis.texts import pick

BLANK_SHARE = 0.06
RULING_INKS = ((1, 1, 1), (1, 0.8, 0.4), (0.7, 0.9, 0.5))


def write_page(leaf: Leaf, hand: Ribbon, lines: float, is_crop: bool, is_printed: bool) -> None:
    """`lines` would fill the leaf. A crop has no margins, and so nothing that stands in them."""
    rng, pitch = leaf.rng, leaf.height / lines
    hand = hand.sized(pitch / rng.uniform(2.4, 4.6))
    margins = rng.uniform(-0.01, 0.07, 4) if is_crop else rng.uniform(0.02, 0.16, 4)
    left, top, right, bottom = np.abs((0, 0, 1, 1) - margins) * np.tile((leaf.width, leaf.height), 2)
    if rng.random() < (0.1 if is_printed else 0.65):
        _rule(leaf, top, pitch)
    if rng.random() < BLANK_SHARE:
        return
    if not is_crop:
        if top > 1.5 * pitch and rng.random() < 0.3:
            x = leaf.width * pick((0.05, 0.93, 0.93), rng)
            leaf.mark("NumberingZone", [leaf.write(hand, x, top * 0.55, 2.5 * hand.x_height, 0.5)])
        if rng.random() < 0.08:
            add_stamp(leaf, hand)
        if rng.random() < 0.3:
            bottom = rng.uniform(top + 2 * pitch, bottom)
    if bottom - top > 7 * pitch and rng.random() < (0.55 if is_printed else 0.14):
        start = top + pitch * pick((0, 1, 1, 2), rng)
        end = rng.uniform(max(start + 4 * pitch, (start + bottom) / 2), bottom)
        leaf.mark("MainZone", _passage(leaf, hand, (left, top, right, start), pitch))
        add_table(leaf, hand, (left, start + 0.6 * pitch, right, end), ruled=not is_printed)
        top = top + pitch * np.ceil((end - top) / pitch + 0.3)
    halves = right - left > 50 * hand.x_height and lines > 8 and rng.random() < 0.1
    middle = (left + right) / 2
    for start, end in [(left, middle - pitch), (middle + pitch, right)] if halves else [(left, right)]:
        leaf.mark("MainZone", _passage(leaf, hand, (start, top, end, bottom), pitch), 0.2 * pitch)


def _passage(leaf: Leaf, hand: Ribbon, box: Box, pitch: float) -> list[Box]:
    rng, (left, y, right, bottom) = leaf.rng, box
    style, size = pick(("prose", "prose", "prose", "list", "verse", "scattered"), rng), hand.x_height
    headings, width, boxes = pick((0, 0, 1, 2, 3), rng), right - left, list[Box]()
    while (y := y + pitch) <= bottom + 1:
        baseline, start = y - 0.25 * pitch, left + rng.normal(0, 0.4) * size
        if headings or rng.random() < 0.04:
            anchor, headings = pick((0.5, 0.5, 0.5, 1, 0), rng), max(0, headings - 1)
            x = left + width * (anchor + (anchor == 0.5) * rng.normal(0, 0.06))
            boxes.append(leaf.write(hand, x, baseline, width * rng.uniform(0.12, 0.7), anchor))
            if anchor == 0.5 and rng.random() < 0.25:  # the date
                boxes.append(leaf.write(hand, pick((left, right - 7 * size), rng), baseline, 7 * size))
            y += pitch * (rng.random() < 0.3)
        elif style == "scattered":
            while start < right - 6 * size:
                boxes.append(leaf.write(hand, start, baseline, min(right - start, size * rng.uniform(2, 14))))
                start = boxes[-1][2] + size * rng.uniform(1.5, 6)
        elif rng.random() < 0.94:
            if style == "list":
                boxes.append(leaf.write(hand, start, baseline, 1.6 * size))
            start += size * (4 if style == "list" else 3 * (rng.random() < 0.12))
            share = 1 if style == "prose" and rng.random() < 0.85 else rng.uniform(0.3, 1)
            boxes.append(leaf.write(hand, start, baseline, (right - start) * share))
    return boxes


def _rule(leaf: Leaf, top: float, pitch: float) -> None:
    rng = leaf.rng
    colour, squared = np.multiply(pick(RULING_INKS, rng), rng.uniform(30, 170)), rng.random() < 0.55
    step = pitch / (pick((1, 2, 2), rng) if squared else 1)
    leaf.colours[np.arange((top - 0.22 * pitch) % step, leaf.height - 1, step).astype(int)] = colour
    if squared:
        leaf.colours[:, np.arange(rng.uniform(0, step), leaf.width - 1, step).astype(int)] = colour
    if rng.random() < 0.5:
        leaf.colours[:, int(leaf.width * pick((0.1, 0.88), rng))] = (40, 170, 150)
