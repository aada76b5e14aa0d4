"""Chains word boxes into lines that follow sloping and bent writing. The boxes are roughly level."""

import numpy as np
import shapely

from htr_tf.geometry.boxes import WordBox, text_height

Chain = list[WordBox]

MAX_GAP = 12.0  # in text heights
MAX_OVERLAP = 4.0  # the boxes of words that nearly touch may each take in some of the other
MAX_STEP, MAX_JUMP = 0.5, 0.78  # how far up or down the next word may sit, in text heights
DOUBTFUL = 0.6  # the chance of being writing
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


def without_loose_ends(chain: Chain) -> Chain:
    """Without a doubtful find that stands far off either end: a border's ornament, a hole."""

    def is_loose(box: WordBox, gap: float) -> bool:
        return box.chance < DOUBTFUL and gap > 2 * box.height

    if len(chain) > 1 and is_loose(chain[0], chain[1].start[0] - chain[0].end[0]):
        chain = chain[1:]
    if len(chain) > 1 and is_loose(chain[-1], chain[-1].start[0] - chain[-2].end[0]):
        chain = chain[:-1]
    return chain


def _links(boxes: list[WordBox]) -> list[list[int]]:
    """Pairs that could be neighbours in a line, the likeliest first."""
    starts, ends = np.array([box.start for box in boxes]), np.array([box.end for box in boxes])
    centres, heights = (starts + ends) / 2, np.array([box.height for box in boxes])
    usual = text_height(boxes)
    slopes = _local_slopes(centres, ends - starts, usual)
    is_mark = (ends[:, 0] - starts[:, 0] < 0.7 * usual).astype(float)
    sizes = np.maximum(heights, 0.8 * usual)
    reach = MAX_GAP * sizes
    sway = MAX_JUMP * sizes + reach * (np.abs(slopes) + 0.1)
    ahead = shapely.box(
        ends[:, 0] - MAX_OVERLAP * sizes, ends[:, 1] - sway, ends[:, 0] + reach, ends[:, 1] + sway
    )
    first, second = shapely.STRtree(shapely.points(starts)).query(ahead)
    size, gap = np.minimum(sizes[first], sizes[second]), starts[second, 0] - ends[first, 0]
    expected = ends[first, 1] + gap * (slopes[first] + slopes[second]) / 2
    gap, step = gap / size, np.abs(starts[second, 1] - expected) / size
    goes_on = (starts[second, 0] > starts[first, 0]) & (ends[second, 0] > ends[first, 0])
    is_level = np.where(gap > -1, step < MAX_STEP, goes_on & (step < MAX_STEP / 2))
    marks = is_mark[first] + is_mark[second]
    # A hand may jump a little between two words. Those join only if no other word wants either.
    jumps = ~is_level & (step < MAX_JUMP) & (gap > 0) & (gap < 3) & (marks == 0)
    possible = (centres[second, 0] > centres[first, 0]) & (gap < MAX_GAP) & (is_level | jumps)
    cost = np.abs(gap) + 4 * step + MARK_COST * marks + 2 * MAX_GAP * jumps
    order = np.lexsort((second, first, cost))
    return np.transpose([first, second])[order[possible[order]]].tolist()


def _local_slopes(centres: np.ndarray, runs: np.ndarray, height: float) -> np.ndarray:
    """A short word's own slope is unsure, so each takes that of the writing around it."""
    places = centres / (3 * height, 2 * height)
    own, other = shapely.STRtree(shapely.points(places)).query(shapely.box(*(places - 3).T, *(places + 3).T))
    nearness = np.exp(-np.sum((places[own] - places[other]) ** 2, axis=1))
    across, down = (np.bincount(own, nearness * run) for run in runs[other].T)
    return down / np.maximum(across, 1e-6)


def _absorb_strays(chains: list[Chain], height: float) -> list[Chain]:
    """A comma, a dash or a broken-off piece belongs to the longer line that it lies on."""
    chains = sorted(chains, key=lambda chain: -sum(box.width for box in chain))
    cores = [shapely.multipoints([end for box in chain for end in (box.start, box.end)]) for chain in chains]
    tree, lines = shapely.STRtree(cores), dict[int, Chain]()
    for index, chain in enumerate(chains):
        centres = np.array([box.centre for box in chain])
        small = sum(box.width for box in chain) < 1.2 * height
        best, best_distance = None, (0.95 if small else 0.4) * height
        near = tree.query(shapely.box(*centres.min(axis=0) - height, *centres.max(axis=0) + height))
        for line in (lines[other] for other in sorted(near) if other in lines):
            distance = np.abs(centres[:, 1] - core_at(line, centres[:, 0])).mean()
            if distance < best_distance:
                best, best_distance = line, distance
        if best is None:
            lines[index] = chain
        else:
            best[:] = sorted(best + chain, key=lambda box: box.centre[0])
    return list(lines.values())
