"""Chains word boxes into lines that follow sloping and bent writing. The boxes are roughly level."""

import numpy as np

from htr_tf.geometry.boxes import WordBox, text_height

Chain = list[WordBox]

MAX_GAP = 12.0  # in text heights
MAX_STEP = 0.5  # how far up or down the next word may sit, in text heights
MARK_COST = 1.5  # words link past a comma or a quotation mark, which stands off their line


def chain_words(boxes: list[WordBox]) -> list[Chain]:
    """Joins the likeliest neighbours first, so a stray mark cannot lead a line into the next."""
    if not boxes:
        return []
    following: dict[int, int] = {}
    preceding: dict[int, int] = {}
    for first, second in _links(boxes):
        if first not in following and second not in preceding:
            following[first], preceding[second] = second, first
    chains = []
    for index in range(len(boxes)):
        if index not in preceding:
            members = [index]
            while members[-1] in following:
                members.append(following[members[-1]])
            chains.append([boxes[member] for member in members])
    return _absorb_strays(chains, text_height(boxes))


def core_at(chain: Chain, x: float | np.ndarray) -> np.ndarray:
    """The y of a line's core; level beyond its ends."""
    points = np.array([point for box in chain for point in (box.start, box.end)])
    return np.interp(x, np.maximum.accumulate(points[:, 0]), points[:, 1])


def span(chain: Chain) -> tuple[float, float]:
    return min(box.start[0] for box in chain), max(box.end[0] for box in chain)


def _links(boxes: list[WordBox]) -> list[tuple[int, int]]:
    """Pairs that could be neighbours in a line, the likeliest first."""
    starts, ends = np.array([box.start for box in boxes]), np.array([box.end for box in boxes])
    centres, heights = (starts + ends) / 2, np.array([box.height for box in boxes])
    usual = text_height(boxes)
    slopes = _local_slopes(centres, ends - starts, usual)
    is_mark = (ends[:, 0] - starts[:, 0] < 0.7 * usual).astype(float)
    links = []
    for first in range(len(boxes)):
        size = np.clip(np.minimum(heights, heights[first]), 0.8 * usual, None)
        gap = starts[:, 0] - ends[first, 0]
        expected = ends[first, 1] + gap * (slopes + slopes[first]) / 2
        gap, step = gap / size, np.abs(starts[:, 1] - expected) / size
        possible = (centres[:, 0] > centres[first, 0]) & (gap > -1) & (gap < MAX_GAP) & (step < MAX_STEP)
        cost = np.abs(gap) + 4 * step + MARK_COST * (is_mark + is_mark[first])
        links += [(cost[second], first, int(second)) for second in np.flatnonzero(possible)]
    return [(first, second) for _, first, second in sorted(links)]


def _local_slopes(centres: np.ndarray, runs: np.ndarray, height: float) -> np.ndarray:
    """A short word's own slope is unsure, so each takes that of the writing around it."""
    slopes = np.empty(len(centres))
    for index, centre in enumerate(centres):
        nearness = np.exp(-np.sum(((centres - centre) / (3 * height, 2 * height)) ** 2, axis=1))
        across, down = nearness @ runs
        slopes[index] = down / max(across, 1e-6)
    return slopes


def _absorb_strays(chains: list[Chain], height: float) -> list[Chain]:
    """A comma, a dash or a broken-off piece belongs to the longer line that it lies on."""
    lines: list[Chain] = []
    for chain in sorted(chains, key=lambda chain: -sum(box.width for box in chain)):
        centres = np.array([box.centre for box in chain])
        small = sum(box.width for box in chain) < 1.2 * height
        best, best_distance = None, (0.95 if small else 0.4) * height
        for line in lines:
            left, right = span(line)
            if centres[0, 0] < right + height and centres[-1, 0] > left - height:
                distance = np.abs(centres[:, 1] - core_at(line, centres[:, 0])).mean()
                if distance < best_distance:
                    best, best_distance = line, distance
        if best is None:
            lines.append(chain)
        else:
            best[:] = sorted(best + chain, key=lambda box: box.centre[0])
    return lines
