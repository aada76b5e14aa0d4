"""Mends the detector's boxes by the ink: it runs words together across a rule, and misses lone figures."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from htr_tf.layout.tables.flat import UNIT, FlatPage, Mark, ink_of, window_of
from htr_tf.layout.tables.grid import Grid, in_columns
from htr_tf.layout.tables.ruling import Rule, Ruling, erase

SURE_WORDS = 0.8


class Entries:
    def __init__(self, flat: FlatPage, ruling: Ruling) -> None:
        self._flat, self._ruling = flat, ruling

    def parted(self, marks: list[Mark], down: list[Rule]) -> list[Mark]:
        """Cut at the rules, without the finds that were only a piece of one."""
        crossings = {mark: self._crossings(mark, down) for mark in marks}
        overrun = Counter(
            rule
            for mark, own in crossings.items()
            for rule in own
            if mark.left + UNIT < rule.at(mark.y) < mark.right - UNIT
        )
        ink, parts = ink_of(self._flat.image, self._flat.marks), []
        for mark, own in crossings.items():
            # Where several boxes run across a rule as dark as their ink, its cells are just narrow.
            cuts = sorted(
                rule.at(mark.y)
                for rule, is_over in own.items()
                if not is_over or (overrun[rule] > 1 and rule.darkness > 0.6 * ink)
            )
            if cuts:
                stretches = pairwise([mark.left - 2, *cuts, mark.right + 2])
                parts += [part for stretch in stretches if (part := self._inked_part(mark, *stretch))]
            else:
                parts.append(mark)
        return parts

    def _crossings(self, mark: Mark, down: list[Rule]) -> dict[Rule, bool]:
        """The rules that pass through it, and whether it is written over each."""
        return {
            rule: self._is_written_over(mark, rule.at(mark.y))
            for rule in down
            if mark.left - 3 * UNIT < rule.middle < mark.right + 3 * UNIT
            and mark.left - 2 < rule.at(mark.y) < mark.right + 2
            and rule.cover(mark.top - UNIT, mark.bottom + UNIT) > 0.5
        }

    def are_inked(self, marks: list[Mark]) -> list[Mark]:
        return [mark for mark in marks if self._inked_part(mark, mark.left, mark.right)]

    def are_all_there_is(self, grid: Grid) -> bool:
        """A table holds words that the detector is sure of, and little other ink. A picture does not."""
        if self._is_a_frame(grid):
            return False
        area = cv2.fillConvexPoly(np.zeros_like(self._ink), grid.outline(grid.whole).astype(np.int32), 1)
        area &= self._ink
        ink = int(np.count_nonzero(area))
        for mark in grid.marks:
            area[window_of(mark.left - 3, mark.right + 3, mark.top - 3, mark.bottom + 3)] = 0
        other_ink = int(np.count_nonzero(area)) / max(ink, 1)
        if (
            np.average([mark.score for mark in grid.marks], weights=[mark.width + 1 for mark in grid.marks])
            > SURE_WORDS
        ):
            return other_ink < 0.3
        counts = [len(marks) for marks in grid.cells().values()]  # the detector doubts lone figures
        return other_ink < 0.1 and counts.count(1) >= max(0.7 * len(counts), 6)

    def _is_a_frame(self, grid: Grid) -> bool:
        """An ornamented border makes cells around the text, which are full of scraps and hold no words."""
        missed = set(self.missed)
        scraps = [len(missed.intersection(marks)) for marks in grid.cells().values()]
        found = [mark for mark in grid.marks if mark not in missed and mark.score > 0.7]
        is_littered = sum(count for count in scraps if count > 3) > max(len(grid.marks) / 4, 20)
        return is_littered or sum(map(bool, in_columns(found, grid.column_borders))) < 2

    @cached_property
    def missed(self) -> list[Mark]:
        """Ink of the size of a letter or a dash that is in no box."""
        joined = cv2.morphologyEx(self._ink, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        _, labels, extents, _ = cv2.connectedComponentsWithStats(joined)
        boxed = {0}
        for mark in self._flat.marks:
            boxed.update(
                np.unique(labels[window_of(mark.left, mark.right, mark.top + 2, mark.bottom - 2)]).tolist()
            )
        marks = []
        for label, (left, top, width, height, _) in enumerate(extents.tolist()):
            is_letter = 0.4 * UNIT < height < 1.7 * UNIT and width < 5 * UNIT
            is_dash = height < 0.2 * UNIT and max(0.3 * UNIT, 2.5 * height) < width < 1.5 * UNIT
            if label not in boxed and (is_letter or is_dash):
                y = top + height * 0.6
                marks.append(Mark(left - 1, left + width + 1, y, top - 1, top + height + 1))
        return marks

    @cached_property
    def _ink(self) -> np.ndarray:
        """A mask of the writing alone."""
        image = self._flat.image.copy()
        for rules, down in ((self._ruling.down, True), ([*self._ruling.across, *self._ruling.feint], False)):
            erase(image, [(rule.points(down=down), rule.thickness + 3) for rule in rules], down=down)
        darkest = ink_of(image, self._flat.marks)
        paper = 0 if self._ruling.feint else self._ruling.paper  # lines are erased, and squares are not
        faintest = min(max(0.3 * darkest, paper), 0.6 * darkest)
        return (image < 255 - faintest).view(np.uint8)

    def _inked_part(self, mark: Mark, left: float, right: float) -> Mark | None:
        window = window_of(left, right, mark.top, mark.bottom)
        x, _, width, _ = cv2.boundingRect(self._ink[window]) if self._ink[window].size else (0, 0, 0, 0)
        if np.count_nonzero(self._ink[window]) < 0.4 * UNIT:
            return None
        start = window[1].start + x
        left, right = max(start - 1, left + 1), max(min(start + width + 1, right - 1), left + 2)
        return replace(mark, left=left, right=right, box=None)

    def _is_written_over(self, mark: Mark, x: float) -> bool:
        """A word that runs on into the next cell stays whole."""
        sides = (
            window_of(x - 4, x - 1, mark.top, mark.bottom),
            window_of(x + 2, x + 5, mark.top, mark.bottom),
        )
        left, right = (self._ink[side].any(axis=1) for side in sides)
        return bool(np.any(left & right))
