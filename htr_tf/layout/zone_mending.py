"""Corrects the network's zones where the word boxes show that they cannot be right. The page is level."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
import shapely

from htr_tf.geometry.blocks import MAIN, MARGIN, TABLE
from htr_tf.geometry.boxes import WordBox, text_height
from htr_tf.layout.order import side_by_side
from htr_tf.layout.zone_maps import GRAPHIC, INITIAL, RUNNING_TITLE, TITLE_PAGE, Zone

MOST_WRITING = 0.3  # of a picture's area
PITCH = 1.6  # in text heights
MOST_CROSSING = 0.45  # of the lines at a gutter; words cross any other upright line more often
SURE_GUTTER = 20  # lines; across a longer one it is the detector that has run words together
WIDEST_SLICE = 0.45  # of the widest column


def mended(zones: Sequence[Zone], boxes: list[WordBox], edges: shapely.Geometry) -> list[Zone]:
    """`edges` are the image's left and right sides."""
    if not boxes:
        return [zone for zone in zones if zone.type != INITIAL]
    height = text_height(boxes)
    zones = [zone for zone in zones if zone.type != GRAPHIC or not _is_writing(zone, boxes)]
    in_titles, in_main = (
        {box for zone in zones if zone.type == kind for box in _within(zone, boxes)}
        for kind in (TITLE_PAGE, MAIN)
    )
    zones = [
        zone for zone in zones if zone.type != RUNNING_TITLE or not _lies_under(zone, in_titles | in_main)
    ]
    zones = _title_page_or_not(zones, len(in_titles) > len(in_main - in_titles))
    zones = _joined(zones, MAIN, lambda first, second, _: _is_false_gutter(first, second, boxes, height))
    zones = _with_slices(zones, edges, height)
    zones = _joined(zones, MAIN, _is_one_column)
    for kind in (RUNNING_TITLE, TABLE):
        zones = _joined(zones, kind, lambda first, second, _: first.shape.distance(second.shape) < height)
    texts = [zone.shape for zone in zones if zone.type in (MAIN, TITLE_PAGE)]
    return [
        zone for zone in zones if zone.type != INITIAL or shapely.dwithin(zone.shape, texts, height).any()
    ]


def _within(zone: Zone, boxes: list[WordBox]) -> list[WordBox]:
    inside = shapely.contains_xy(zone.shape, np.array([box.centre for box in boxes]))
    return [boxes[place] for place in np.flatnonzero(inside)]


def _is_writing(zone: Zone, boxes: list[WordBox]) -> bool:
    written = sum(box.width * box.height * box.chance for box in _within(zone, boxes))
    return written > MOST_WRITING * zone.shape.area


def _lies_under(title: Zone, text: set[WordBox]) -> bool:
    """Then it is a heading, to be read in its place."""
    return sum(box.centre[1] + box.height / 2 < title.shape.bounds[1] for box in text) > 1


def _title_page_or_not(zones: list[Zone], has_most_words: bool) -> list[Zone]:
    """A title page is one zone, with neither main text nor tables."""
    if not has_most_words or any(zone.type == TABLE for zone in zones):
        return [zone for zone in zones if zone.type != TITLE_PAGE]
    titles = [zone for zone in zones if zone.type == TITLE_PAGE]
    return [_union(titles), *(zone for zone in zones if zone.type not in (TITLE_PAGE, MAIN))]


def _union(zones: Sequence[Zone]) -> Zone:
    hull = shapely.multipoints(np.concatenate([zone.polygon for zone in zones])).convex_hull
    return Zone(zones[0].type, shapely.get_coordinates(hull)[:-1])


def _joined(zones: list[Zone], kind: str, are_one: Callable[[Zone, Zone, list[Zone]], bool]) -> list[Zone]:
    """`are_one` is given two zones of the kind, and all the others."""
    for pair in combinations([zone for zone in zones if zone.type == kind], 2):
        others = [zone for zone in zones if zone not in pair]
        if are_one(*pair, others):
            return _joined([_union(pair), *others], kind, are_one)
    return zones


def _is_false_gutter(first: Zone, second: Zone, boxes: list[WordBox], height: float) -> bool:
    bounds = np.array([first.shape.bounds, second.shape.bounds])
    if not side_by_side(bounds)[0, 1] or first.shape.distance(second.shape) > 3 * height:
        return False
    ends = shapely.points([(box.start, box.end) for box in boxes])
    near = np.array([shapely.distance(zone.shape, ends) for zone in (first, second)])
    sides = near.argmin(axis=0)
    crossing = (sides[:, 0] != sides[:, 1]) & (near.min(axis=0) < height).all(axis=1)
    lines = (bounds[:, 3].min() - bounds[:, 1].max()) / (PITCH * height)
    return bool(lines < SURE_GUTTER and crossing.sum() > MOST_CROSSING * lines)


def _is_one_column(first: Zone, second: Zone, others: list[Zone]) -> bool:
    """Pieces one above the other, with no column beside them and no other part of the page between."""
    body = [zone for zone in others if zone.type in (MAIN, TABLE, GRAPHIC)]
    bounds = np.array([zone.shape.bounds for zone in (first, second, *body)])
    top, bottom = bounds[:2, 1].min(), bounds[:2, 3].max()
    middles = bounds[2:, 1::2].mean(axis=1)
    is_beside = side_by_side(bounds)[:2, [True, True, *(zone.type == MAIN for zone in body)]].any()
    return not is_beside and not ((top < middles) & (middles < bottom)).any()


def _with_slices(zones: list[Zone], edges: shapely.Geometry, height: float) -> list[Zone]:
    """A narrow column that the image's edge cuts through is the facing page's."""
    mains = [zone for zone in zones if zone.type == MAIN]
    if len(mains) < 2:
        return zones
    bounds = np.array([zone.shape.bounds for zone in mains])
    widths = bounds[:, 2] - bounds[:, 0]
    is_narrow = (widths < WIDEST_SLICE * widths.max()) & side_by_side(bounds)[widths.argmax()]
    slices = [
        zone
        for zone, narrow in zip(mains, is_narrow, strict=True)
        if narrow and zone.shape.distance(edges) < 0.6 * height
    ]
    return [Zone(MARGIN, zone.polygon) if zone in slices else zone for zone in zones]
