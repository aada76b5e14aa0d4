"""Finds the lines that were drawn or printed on a page, as against the paper's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from htr_tf.layout.tables.flat import UNIT, Mark, ink_of

FAINTEST, PALE = 14, 24  # ink, of 255: the least for the paper's lines, and for rules
MIN_ACROSS, MIN_DOWN = 2 * UNIT + 1, 3 * UNIT // 2 + 1
TALLEST = 4 * UNIT  # of a letter
MAX_THICKNESS = 11
TOUCHING = 0.6 * UNIT


@dataclass(frozen=True, eq=False)
class Rule:
    """Where it has ink. One that runs across has x along it and y aside; one that runs down, the reverse."""

    along: np.ndarray  # rising
    aside: np.ndarray
    darkness: float = 0.0  # 0 for a border that nobody drew
    thickness: float = 0.0

    @classmethod
    def unseen(cls, aside: float) -> "Rule":
        return cls(np.zeros(1), np.array([aside]))

    @cached_property
    def start(self) -> float:
        return float(self.along[0])

    @cached_property
    def end(self) -> float:
        return float(self.along[-1])

    @cached_property
    def middle(self) -> float:
        return float(self.aside[len(self.aside) // 2])

    @cached_property
    def sides(self) -> tuple[float, float]:
        return float(self.aside.min()), float(self.aside.max())

    def at(self, along: float) -> float:
        return float(np.interp(along, self.along, self.aside))

    def points(self, *, down: bool) -> np.ndarray:
        """A few (x, y) along it."""
        along = np.linspace(self.start, self.end, int(self.end - self.start) // (UNIT // 2) + 2)
        aside = np.interp(along, self.along, self.aside)
        return np.stack([aside, along] if down else [along, aside], axis=1)

    def cover(self, start: float, end: float) -> float:
        """The share of this stretch that is inked."""
        first, last = self.along.searchsorted((start, end))
        return float(last - first) / max(end - start, 1) if self.darkness else 0.0

    def meets(self, other: "Rule") -> bool:
        """For a rule that runs the other way."""
        if not (self._may_reach(other) and other._may_reach(self)):
            return False
        own = other.at(self.middle)
        theirs = self.at(own)
        return bool(
            self.cover(own - TOUCHING, own + TOUCHING) and other.cover(theirs - TOUCHING, theirs + TOUCHING)
        )

    def _may_reach(self, other: "Rule") -> bool:
        return self.start - TOUCHING <= other.sides[1] and other.sides[0] <= self.end + TOUCHING


@dataclass(frozen=True)
class Ruling:
    across: list[Rule]
    down: list[Rule]
    paper: float  # ink up to this dark may be the paper's lines
    feint: Sequence[Rule]  # those of them that run across


def find_ruling(image: np.ndarray, marks: list[Mark]) -> Ruling:
    words = np.zeros_like(image)
    for mark in marks:
        if mark.width > 0.5 * UNIT:
            words[
                max(int(mark.top) - 2, 0) : int(mark.bottom) + 3,
                max(int(mark.left) - 2, 0) : int(mark.right) + 3,
            ] = 1
    ridges = _ridges(255 - image, MIN_ACROSS), _ridges(cv2.transpose(255 - image), MIN_DOWN)
    across, down = _rules(ridges[0], words, FAINTEST), _rules(ridges[1], words.T, FAINTEST, TALLEST)
    squares = _squares(across, down, marks) or _written_over(down, marks, image)
    paper = squares or _feint(across, down)
    has_scraps = _scraps(across, down, marks) >= 3  # of paper lines too pale to show whole
    if not paper and not has_scraps:
        return Ruling(across, down, 0, ())
    limit = max(1.3 * float(np.quantile([rule.darkness for rule in paper], 0.75)) + 5 if paper else 0, PALE)
    across = _darker(_rules(ridges[0], words, limit), limit)
    if squares or has_scraps:
        own_limit = limit if squares else PALE
        down = _darker(_rules(ridges[1], words.T, own_limit, TALLEST), own_limit)
    return Ruling(across, down, limit, () if squares else paper)


def joined(rules: Sequence[Rule], max_gap: float) -> list[Rule]:
    """Pieces of one line become one rule, and so does a double line."""
    wholes: list[Rule] = []
    for rule in sorted(rules, key=lambda rule: rule.start):
        near = (whole for whole in wholes if abs(whole.middle - rule.middle) < 3 * UNIT)
        for whole in near:
            if rule.start - whole.end < max_gap and abs(whole.at(rule.start) - rule.aside[0]) < 0.4 * UNIT:
                along, firsts = np.unique(np.concatenate([whole.along, rule.along]), return_index=True)
                longer = max(whole, rule, key=lambda each: len(each.along))
                aside = np.concatenate([whole.aside, rule.aside])[firsts]
                wholes[wholes.index(whole)] = Rule(along, aside, longer.darkness, longer.thickness)
                break
        else:
            wholes.append(rule)
    return sorted(wholes, key=lambda rule: rule.middle)


def erase(image: np.ndarray, lines: list[tuple[np.ndarray, float]], *, down: bool) -> None:
    """Takes lines, each with its width, out of a picture on white paper. Strokes that cross them stay."""
    if lines:
        mask = np.zeros(image.shape[:2], np.uint8)
        for points, width in lines:
            cv2.polylines(mask, [(16 * points).astype(np.int32)], False, 1, max(round(width), 2), shift=4)
        reach = round(max(width for _, width in lines) / 2) * 2 + 3
        bridge = np.ones((1, reach) if down else (reach, 1), np.uint8)
        cv2.copyTo(cv2.morphologyEx(image, cv2.MORPH_CLOSE, bridge), mask, image)


def _ridges(ink: np.ndarray, length: int) -> np.ndarray:
    """How dark the thin lines are that run across for at least this length."""
    widened = cv2.dilate(cv2.blur(ink, (3, 1)), np.ones((3, 1), np.uint8))  # a rule may slope a little
    long = cv2.morphologyEx(widened, cv2.MORPH_OPEN, np.ones((1, length), np.uint8))
    return cv2.morphologyEx(long, cv2.MORPH_TOPHAT, np.ones((MAX_THICKNESS, 1), np.uint8))


def _rules(ridges: np.ndarray, words: np.ndarray, faintest: float, longest: float = np.inf) -> list[Rule]:
    """A line that lies within words is their serifs, stems or headline, unless it passes `longest`."""
    pieces, is_inked = [], ridges > np.uint8(min(faintest, 255))
    outlines, _ = cv2.findContours(is_inked.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for outline in reversed(outlines):
        left, top, width, height = cv2.boundingRect(outline)
        if width < MIN_DOWN:
            continue
        window = np.s_[top : top + height, left : left + width]
        own = cv2.fillPoly(np.zeros((height, width), np.uint8), [outline], 1, offset=(-left, -top))
        ink = ridges[window] * (own & is_inked[window])
        peaks = ink.max(axis=0)
        core = ink > peaks // 2
        along, aside = np.arange(left, left + width), top + np.arange(height) @ core / core.sum(axis=0)
        in_the_open = np.count_nonzero(words[aside.astype(int), along] == 0)
        if width > longest or in_the_open > min(0.3 * width, 3 * UNIT):
            pieces.append(Rule(along, aside, *np.median([peaks, core.sum(axis=0)], axis=1).tolist()))
    return joined(pieces, 2 * UNIT)


def _scraps(across: list[Rule], down: list[Rule], marks: list[Mark]) -> float:
    """How many pale lines run through a word, or end in the open, as a table's rules do not."""
    left, right, y = np.array([(mark.left + 4, mark.right - 4, mark.y) for mark in marks]).T
    count = 0.0
    for rule in (rule for rule in across if rule.darkness < 1.5 * PALE):
        is_level = np.abs(np.interp(left, rule.along, rule.aside) - y) < 0.3 * UNIT
        is_loose = len(rule.along) > 4 * UNIT and not any(map(rule.meets, down))
        count += 1 if np.any(is_level & (right > rule.start) & (left < rule.end)) else is_loose / 2
    for rule in (rule for rule in down if rule.darkness < 1.5 * PALE):
        xs = np.interp(y, rule.along, rule.aside)
        count += np.any((left < xs) & (xs < right) & (y > rule.start) & (y < rule.end))
    return count


def _darker(rules: list[Rule], limit: float) -> list[Rule]:
    """A line about as pale as the limit is a scrap of the paper's, unless long rules are as pale."""
    long = [rule.darkness for rule in rules if rule.darkness > 1.25 * limit and len(rule.along) > 5 * UNIT]
    least = min(1.25 * limit, 0.75 * np.median(long)) if len(long) > 1 else 1.25 * limit
    return [rule for rule in rules if rule.darkness > least]


def _written_over(down: list[Rule], marks: list[Mark], image: np.ndarray) -> list[Rule]:
    """Lines paler than the ink that words run across: squared paper, though it shows only here and there."""
    left, right, y = np.array([(mark.left + 0.3 * UNIT, mark.right - 0.3 * UNIT, mark.y) for mark in marks]).T
    ink, crossed = ink_of(image, marks), []
    for rule in (rule for rule in down if rule.darkness < 0.6 * ink):
        xs = np.interp(y, rule.along, rule.aside)
        if np.count_nonzero((left < xs) & (xs < right) & (y > rule.start) & (y < rule.end)) >= 2:
            crossed.append(rule)
    return crossed if len(crossed) >= 4 else []


def _squares(across: list[Rule], down: list[Rule], marks: list[Mark]) -> list[Rule]:
    """The lines of squared paper, which unlike a register's leave no wide column for the words."""
    rows, columns = (_evenly_spaced(joined(rules, np.inf), 6) for rules in (across, down))
    if not rows or not columns:
        return []
    places = np.array([rule.middle for rule in columns])
    pitch, other = (np.median(np.diff([rule.middle for rule in rules])) for rules in (columns, rows))
    long = [mark for mark in marks if mark.width > 1.5 * pitch]
    if long:
        crossed = [np.any((places > mark.left) & (places < mark.right)) for mark in long]
        is_paper = bool(np.mean(crossed) > 0.5)
    else:  # writing in single squares: a table's are mostly filled
        is_paper = len(marks) < 0.4 * (len(rows) - 1) * (len(columns) - 1)
    return rows + columns if is_paper and 0.75 < pitch / other < 1.33 else []


def _feint(across: list[Rule], down: list[Rule]) -> list[Rule]:
    """The lines of ruled paper, which unlike a table's go on where no rules run down."""
    loose = [rule for rule in across if rule.end - rule.start > 5 * UNIT and sum(map(rule.meets, down)) < 2]
    if len(loose) < 2:
        return []
    length = np.median([rule.end - rule.start for rule in loose])
    family = _evenly_spaced([rule for rule in across if rule.end - rule.start > 0.9 * length], 4)
    steps = np.diff([rule.middle for rule in family])
    multiples = steps / np.median(steps) if family else steps
    if np.sum((multiples > 1) & (np.abs(multiples - multiples.round()) > 0.2)) > 0.1 * len(steps):
        return []  # some rows of a table are taller
    in_step = [
        upper in loose or lower in loose
        for (upper, lower), multiple in zip(pairwise(family), multiples, strict=True)
        if abs(multiple - 1) < 0.1
    ]
    return [rule for rule in family if rule in loose] if sum(in_step) >= 2 else []


def _evenly_spaced(rules: list[Rule], least_steps: int) -> list[Rule]:
    long = [rule for rule in rules if rule.end - rule.start > 5 * UNIT]
    steps = np.diff([rule.middle for rule in long])
    if len(steps) < least_steps:
        return []
    even = np.count_nonzero(np.abs(steps / max(np.median(steps), 1) - 1) < 0.12)
    return long if even >= max(least_steps, 0.5 * len(steps)) else []
