"""How unlikely it is that what was read is the word asked for. Costs are negative logarithms.

The weights were fitted on half of the hands of `benchmarks.search`.
"""

from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz.distance import Levenshtein

from htr_tf.matching.search.spelling import MIN_STEM, stem_of

OTHER_FORM = 4.0  # the same stem with another ending
INSIDE = 3.0  # other letters before it
ERROR = (1.5, 4.0)  # of a wrong letter, in a word of no confidence and in one of full confidence
TOLERANCE = (0.5, 0.3)  # the share of the letters after the first that may be wrong, likewise
LOOK_ALIKE = 0.6  # of an error
MIN_START = 3  # letters; fewer find only themselves

# Letters that cursive writes with the same strokes.
_STROKES = str.maketrans("аеснпклцыштгбзд", "оооииииииммчвуу")


@dataclass(frozen=True)
class Likeness:
    cost: float
    errors: float


def likeness(wanted: str, found: str, confidence: float, *, whole: bool = False) -> Likeness | None:
    """Of two keys, or None if they are too unlike. A doubtful word may differ by more than a sure one."""
    best = None
    for extra, errors, share in _ways(wanted, found):
        if share <= _between(TOLERANCE, confidence) and not (whole and extra):
            cost = extra + errors * _between(ERROR, confidence)
            best = best if best and best.cost <= cost else Likeness(cost, errors)
    return best


@lru_cache(20_000)
def _ways(wanted: str, found: str) -> list[tuple[float, float, float]]:
    """For each way to match: what it costs, its errors, and their share of the letters that may be wrong."""
    pairs = [(0.0, wanted, found)]
    if len(wanted) >= MIN_START:
        for start in {wanted, stem_of(wanted)}:
            pairs += [(OTHER_FORM, start, found[: len(start) + more]) for more in (-1, 0, 1)]
    if len(found) > len(wanted) >= MIN_STEM:
        pairs.append((INSIDE, wanted, found[-len(wanted) :]))
        pairs += [(INSIDE + OTHER_FORM, wanted, wanted)] * (wanted in found)
    ways = []
    for extra, one, other in pairs:
        edits = Levenshtein.distance(one, other)
        free = 0 if len(one) < MIN_STEM or one.isdigit() else len(one) - 1 - bool(extra)
        if edits * LOOK_ALIKE <= free * max(TOLERANCE):
            unlike = Levenshtein.distance(one.translate(_STROKES), other.translate(_STROKES))
            errors = LOOK_ALIKE * edits + (1 - LOOK_ALIKE) * unlike
            ways.append((extra, errors, errors / max(free, 1)))
    return ways


def _between(ends: tuple[float, float], confidence: float) -> float:
    return ends[0] + (ends[1] - ends[0]) * confidence
