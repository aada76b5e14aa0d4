"""Zones found against true ones, and the order of lines against the true order."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from htr_tf.layout.zone_maps import Zone
from training.detector.scoring import Tally, matching_polygons


class ZoneTally(defaultdict[str, Tally]):
    """By type of zone."""

    def __init__(self) -> None:
        super().__init__(Tally)

    def add(self, true: Sequence[Zone], found: Sequence[Zone]) -> None:
        for kind in {zone.type for zone in (*true, *found)}:
            ours, theirs = ([zone.polygon for zone in side if zone.type == kind] for side in (true, found))
            self[kind] += Tally(len(ours), len(theirs), len(matching_polygons(ours, theirs)))

    @property
    def overall(self) -> Tally:
        return sum(self.values(), Tally())


@dataclass
class OrderTally:
    """Of the pairs of lines that follow one another in the truth, and that were both found."""

    pairs: int = 0
    in_order: int = 0
    adjacent: int = 0  # in order and with no other true line between, which interleaved columns fail

    def add(self, matches: Mapping[int, int]) -> None:
        """Takes each true line's place among the found ones."""
        ranks = {place: rank for rank, place in enumerate(sorted(matches.values()))}
        for first, second in pairwise(sorted(matches)):
            if second == first + 1:
                step = ranks[matches[second]] - ranks[matches[first]]
                self.pairs += 1
                self.in_order += step > 0
                self.adjacent += step == 1

    def __str__(self) -> str:
        in_order, adjacent = (count / max(self.pairs, 1) for count in (self.in_order, self.adjacent))
        return f"{in_order:.1%} in order, {adjacent:.1%} also adjacent, of {self.pairs} pairs"
