"""Where a line stands on its page, along its own direction of writing."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import shapely

from htr_tf.document import Line, Polygon, Word
from htr_tf.errors import InputError
from htr_tf.geometry.strips import Strip

BASELINE_DEPTH = 0.72  # of a line's box, from its top
MIN_BOX_SIDE = 4


def shape(polygon: Polygon) -> shapely.Geometry:
    return shapely.make_valid(shapely.Polygon(polygon))


def hull(polygons: Iterable[Polygon]) -> Polygon:
    points = shapely.MultiPoint([point for polygon in polygons for point in polygon])
    return _rounded(shapely.get_coordinates(points.convex_hull)[:-1])


def corners(line: Line) -> Polygon:
    """The rectangle around a line, clockwise from the writing's top left."""
    across, down = np.subtract(line.baseline[-1], line.baseline[0]) if line.baseline else (1, 0)
    angle = np.arctan2(down, across)
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    level = np.array(line.polygon) @ axes.T
    (left, top), (right, bottom) = level.min(axis=0), level.max(axis=0)
    return _rounded(np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ axes)


def line_in_box(box: Polygon) -> Line:
    """An unread line in four corners, given clockwise from the writing's top left."""
    points = np.array(box, float).reshape(-1, 2)
    sides = np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1)
    ring = shapely.LinearRing(box)
    # With y pointing down, what shapely calls anticlockwise is clockwise on the page.
    if not (ring.is_ccw and ring.is_simple and sides.min() >= MIN_BOX_SIDE):
        raise InputError("that box is too small or twisted; draw it around the whole line")
    top, bottom = points[:2], points[:1:-1]
    return Line("", "", box, _rounded(top + BASELINE_DEPTH * (bottom - top)))


def comes_before(line: Line, neighbour: Line) -> bool:
    strip = Strip.of_line(neighbour)
    along, depth = strip.places(np.mean(line.polygon, axis=0, keepdims=True))[0]
    return bool(along < strip.length / 2 if -strip.ascent <= depth <= strip.descent else depth < 0)


def part_of_line(line: Line, words: list[Word]) -> Line:
    """The stretch of a line that holds some neighbouring words of it."""
    strip = Strip.of_line(line)
    reach = strip.places(np.array([point for word in words for point in word.polygon], float))[:, 0]
    along = np.linspace(reach.min(), reach.max(), len(words) + 1)
    top, baseline, bottom = (strip.points(along, depth) for depth in (-strip.ascent, 0, strip.descent))
    return replace(
        line,
        id=f"{words[0].id}_line",
        text=" ".join(word.text for word in words),
        polygon=_rounded(np.concatenate([top, bottom[::-1]])),
        baseline=_rounded(baseline),
        words=words,
        starts_paragraph=line.starts_paragraph and words[0] is line.words[0],
    )


def _rounded(points: np.ndarray) -> Polygon:
    return [(round(x), round(y)) for x, y in points.tolist()]
