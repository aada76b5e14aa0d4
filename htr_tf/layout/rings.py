"""Puts the rings of text, which were lifted off the page, among its other blocks."""

from dataclasses import replace

import numpy as np
import shapely

from htr_tf.geometry.blocks import STAMP, Block


def with_ring(blocks: list[Block], ring: Block) -> list[Block]:
    """A stamp takes in what it encloses, and comes last. An arc precedes the text beneath it."""
    points = np.array([box.centre for box in ring.boxes])
    # The layout network takes an arc of letters for an ornament, and finds a stamp again.
    around = shapely.multipoints(points).convex_hull.buffer(2 * ring.boxes[0].height)
    blocks = [block for block in blocks if block.lines or not _lies_within(block, around)]
    if ring.type == STAMP:
        rim = shapely.Polygon(ring.polygon)
        within = [block for block in blocks if not block.cells and _lies_within(block, rim)]
        ring = replace(ring, lines=ring.lines + [line for block in within for line in block.lines])
        return [*(block for block in blocks if block not in within), ring]
    (left, top), (right, _) = points.min(axis=0), points.max(axis=0)
    for place, block in enumerate(blocks):
        is_beneath = all(box.centre[1] > top for box in block.boxes)
        if is_beneath and any(box.start[0] < right and box.end[0] > left for box in block.boxes):
            return [*blocks[:place], ring, *blocks[place:]]
    return [*blocks, ring]


def _lies_within(block: Block, outline: shapely.Geometry) -> bool:
    middles = [box.centre for box in block.boxes] or [np.asarray(block.polygon).mean(axis=0)]
    return bool(shapely.contains_xy(outline, np.array(middles)).all())
