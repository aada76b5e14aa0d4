"""From EAST's score and geometry maps to word boxes."""

import cv2
import numpy as np

from htr_tf.geometry.boxes import WordBox

STRIDE = 4
THRESHOLD = 0.5
BRIDGE = 0.42  # between two patches in a row this is a pen lift; a space scores lower
MIN_PEAK = 0.7  # a patch that is nowhere surer than this is a smudge
MAX_OVERLAP = 0.4
MAX_LENGTH = 22  # of a patch, in its own thickness
MAX_OVERHANG = 1.2  # in the heights of a box


def decode_maps(score: np.ndarray, geometry: np.ndarray) -> list[WordBox]:
    """`score` is (rows, columns); `geometry` stacks distances to top, right, bottom, left, and the angle."""
    sure = (score > THRESHOLD).view(np.uint8)
    text = (cv2.morphologyEx(sure, cv2.MORPH_CLOSE, np.ones((1, 5), np.uint8)) > 0) & (score > BRIDGE)
    text &= ~_seams(text, geometry)
    _, labels, extents, _ = cv2.connectedComponentsWithStats(text.astype(np.uint8), connectivity=4)
    boxes = []
    for label, (left, top, width, height, area) in enumerate(extents[1:], 1):
        rows, columns = np.nonzero(labels[top : top + height, left : left + width] == label)
        rows, columns = rows + top, columns + left
        if area > 1 and score[rows, columns].max() >= MIN_PEAK:
            for cells in _pieces(np.stack([rows, columns]), score):
                boxes.append(_patch_box(cells[::-1].T * float(STRIDE), score[*cells], geometry[:, *cells]))
    return _suppress_overlaps([box for box in boxes if box.width >= 1])


def _seams(text: np.ndarray, geometry: np.ndarray) -> np.ndarray:
    """Where neighbouring cells describe different boxes: the public graph's patches run together there."""
    top, right, bottom, left, _ = geometry
    seams = np.zeros_like(text)
    for axis, before, after in ((1, left, right), (0, top, bottom)):
        jump = np.abs(np.diff((after - before) / 2, axis=axis, prepend=0) + STRIDE)
        smaller = np.minimum(before + after, np.roll(before + after, 1, axis))
        seams |= np.roll(text, 1, axis) & (jump > 0.5 * smaller + STRIDE)
    return seams


def _pieces(cells: np.ndarray, score: np.ndarray) -> list[np.ndarray]:
    """Cuts words that ran together where the patch is weakest: one long box could not follow a bend."""
    columns = cells[1] - cells[1].min()
    strengths = np.bincount(columns, score[*cells])
    count, end = len(strengths), len(strengths) // 4
    if count < MAX_LENGTH * max(len(columns) / count, 2):
        return [cells]
    weakest = end + strengths[end:-end].argmin()
    return _pieces(cells[:, columns < weakest], score) + _pieces(cells[:, columns > weakest], score)


def _patch_box(points: np.ndarray, score: np.ndarray, geometry: np.ndarray) -> WordBox:
    top, right, bottom, left, angles = geometry
    angle = -float(np.average(angles, weights=score))  # EAST counts anticlockwise
    along, down = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
    u, v = points @ along, points @ down
    # A cell judges the end that is near it far better than the other one.
    first = np.average(u - left, weights=score / (left + STRIDE) ** 3)
    last = np.average(u + right, weights=score / (right + STRIDE) ** 3)
    core = np.average(v, weights=score)
    above = max(core - float(np.average(v - top, weights=score)), 1.0)
    below = max(float(np.average(v + bottom, weights=score)) - core, 1.0)
    thickness = len(points) * STRIDE**2 / (np.ptp(u) + STRIDE)
    # A word's loops reach only so far beyond its patch; an end further off is another word's.
    first = first if u.min() - first < MAX_OVERHANG * (above + below) else u.min() - STRIDE
    last = last if last - u.max() < MAX_OVERHANG * (above + below) else u.max() + STRIDE
    start, end = first * along + core * down, max(first, last) * along + core * down
    return WordBox(start, end, above, below, min(thickness, above + below), float(score.mean()))


def _suppress_overlaps(boxes: list[WordBox]) -> list[WordBox]:
    if not boxes:
        return []
    rectangles = [
        (tuple(box.corners.mean(axis=0)), (box.width, box.height), np.degrees(box.angle)) for box in boxes
    ]
    weights = [box.score * box.width * box.x_height for box in boxes]
    return [boxes[index] for index in sorted(cv2.dnn.NMSBoxesRotated(rectangles, weights, 0, MAX_OVERLAP))]
