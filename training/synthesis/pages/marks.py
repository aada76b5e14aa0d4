"""What a pen or a stamp adds to a written page: strikes, corrections, signatures, text on a circle."""

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from htr_tf.detection.ink_maps import Map
from htr_tf.geometry.boxes import cut
from htr_tf.geometry.pixels import covered, ink_depth, whitened
from training.synthesis.ink import X_HEIGHT, joined, paste
from training.synthesis.pages.arcs import paste_on_circle
from training.synthesis.pages.hands import Hands
from training.synthesis.pages.paper import PENS, RED, inked
from training.synthesis.pages.sheet import LabelledPage, TrueBox, rectangle, turning
from training.synthesis.texts import pick

TICK, SLASH = np.array([[0, 0], [0.5, 1], [2, -1.8]]), np.array([[-0.5, 1.1], [0.5, -1.2]])


def struck_out(page: LabelledPage, hands: Hands) -> LabelledPage:
    """Some words are struck out in their own ink. Others are underlined, which is not the same."""
    rng, words = hands.rng, [box for box in page.boxes if box.width > 2 * box.x_height]
    for box in (pick(words, rng) for _ in range(min(int(rng.integers(1, 5)), len(words)))):
        own = page.image[box.window].reshape(-1, 3)
        colour = 1 - np.percentile(own, 2, axis=0) / 255 if len(own) else np.ones(3)
        length, kind = box.width / box.x_height, rng.random()
        xs = np.linspace(rng.uniform(-0.4, 0.3), length - rng.uniform(-0.4, 0.3), 5)
        if kind < 0.2:
            strokes = [np.column_stack([xs, rng.normal(0.85, 0.06, 5)])]
        elif kind < 0.33:  # to and fro, along the word or across it
            count = int(length * rng.uniform(1.5, 5)) + 3
            swing = (-1) ** np.arange(count) * rng.uniform(0.6, 1, count)
            across = np.column_stack([np.linspace(0, length, count) + 0.3 * swing, 0.7 * swing])
            along = np.column_stack([length / 2 * (1 + swing), rng.uniform(-0.7, 0.7, count)])[:14]
            strokes = [pick((across, along), rng)]
        else:
            waver = pick([0.02, 0.12], rng)  # with a ruler, or by hand
            levels = rng.uniform(-0.6, 0.25) + rng.normal(0, waver, (rng.choice([1, 1, 1, 1, 2, 3]), 2))
            strokes = [
                np.column_stack([xs, np.linspace(first, last, 5) + rng.normal(0, waver / 4, 5)])
                for first, last in levels
            ]
        image = inked(
            page.image, _drawn(page, [_on(box, stroke) for stroke in strokes], box.x_height, rng), colour
        )
        page = page.with_areas(image, Map.STRUCK, [box.corners] * (kind >= 0.2))
    return page


def corrected(page: LabelledPage, hands: Hands) -> LabelledPage:
    """A teacher's ticks, strokes and letters, in red."""
    rng, outlines = hands.rng, []
    ink = np.zeros(page.image.shape[:2], np.uint8)
    for box in (pick(page.boxes, rng) for _ in range(rng.integers(1, 7))):
        length, kind, at = box.width / box.x_height, rng.integers(5), rng.random()
        xs = np.linspace(0, length, int(5 * length) + 2)
        stroke = [
            TICK * rng.uniform(0.8, 1.6) + (at * length, rng.uniform(-2, 2)),
            np.column_stack([xs, 0.9 + rng.choice([0, 0.2]) * np.sin(5 * xs)]),
            np.array([(0, rng.normal(0, 0.3)), (length, rng.normal(0, 0.3))]),
            *[SLASH + np.array([at * length, 0])] * 2,
        ][kind]
        np.maximum(ink, own := _drawn(page, [_on(box, stroke)], box.x_height, rng), out=ink)
        if kind > 1 and rng.random() < 0.7:
            written = pick(pick((hands.capitals, hands.numbers), rng)(), rng)
            letter = written.scaled(rng.uniform(0.5, 0.9) * box.x_height / X_HEIGHT).ink
            corner = _on(box, np.array([[at * length, -1.0]]))[0] - (letter.shape[1] / 2, len(letter))
            paste(ink, letter, *corner)
            outlines.append(rectangle(*corner, *corner + letter.shape[::-1]))
        x, y, width, height = cv2.boundingRect(own)
        outlines.append(rectangle(x, y, x + width, y + height))
    colour = np.multiply(RED, rng.uniform(0.55, 1, 3) ** 0.3 * rng.uniform(0.6, 1))
    return page.with_areas(inked(page.image, ink, colour), Map.CORRECTION, outlines)


def partly_in_colour(page: LabelledPage, hands: Hands) -> LabelledPage:
    """Red writing is no correction, and nor is a red margin."""
    rng, first = hands.rng, hands.rng.integers(len(page.boxes))
    mask = covered(page.image, [box.corners for box in page.boxes[first : first + rng.choice([1, 1, 2, 6])]])
    ink, x = ink_depth(page.image) * mask, rng.integers(page.image.shape[1])
    ink[:, x : x + rng.choice([0, 0, 1, 2])] = rng.integers(60, 220)
    return replace(page, image=inked(whitened(page.image, mask), ink, pick((RED, RED, pick(PENS, rng)), rng)))


def signed(page: LabelledPage, hands: Hands) -> LabelledPage:
    rng = hands.rng
    time, loops = np.linspace(0, 1, 160), rng.uniform(2, 9)
    waves = (rng.uniform(0.3, 1.6, (4, 1)) * loops * time + rng.random((4, 1))) * 2 * np.pi
    swing = (rng.uniform(0.2, 0.6, (4, 1)) * np.exp(1j * waves * rng.choice([-1, 1], (4, 1)))).sum(axis=0)
    curve = swing * np.interp(time, (0, 0.3, 1), rng.uniform((0.8, 0.4, 0.1), (1.6, 1.1, 0.8)))
    curve += time * rng.uniform(1.5, 5) - 1j * rng.uniform(0, 0.6) * swing.real
    if rng.random() < 0.6:  # a closing flourish
        curve = np.append(curve, np.linspace(curve[-1], rng.normal(0, 0.6) + 1j * rng.uniform(-0.5, 1), 5))
    size = rng.uniform(12, 32)
    points = (
        np.column_stack([curve.real, curve.imag]) * size + rng.uniform(0, 0.8, 2) * page.image.shape[1::-1]
    )
    outline = cv2.convexHull(points.astype(np.float32))[:, 0]
    page = cleared(page, rectangle(*points.min(axis=0) - 6, *points.max(axis=0) + 6))
    image = inked(page.image, _drawn(page, [points], 0.6 * size, rng), pick(PENS, rng))
    return page.with_areas(image, Map.SIGNATURE, [outline])


def stamped(page: LabelledPage, hands: Hands) -> LabelledPage:
    """With text on an arc, on bare paper or pressed over the writing."""
    rng, words = hands.rng, hands.passage().words
    scale = float(np.clip(rng.lognormal(np.log(0.6), 0.4), 0.25, 1.3))
    line = joined(words, [X_HEIGHT * rng.uniform(0.7, 1.3)] * (len(words) - 1)).scaled(scale)
    x_height = scale * X_HEIGHT
    radius, sweep = x_height * rng.uniform(4.5, 15), rng.uniform(1.8, 6)
    line = replace(line, ink=line.ink[:, : round(radius * sweep)])
    sweep, middle, inward = line.ink.shape[1] / radius, rng.uniform(0, 2 * np.pi), rng.random() < 0.35
    angles = middle - np.pi / 2 + np.linspace(-sweep / 2, sweep / 2, 24)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    centre = rng.uniform(0.25, 0.75, 2) * page.image.shape[1::-1] - rng.uniform(0.3, 1) * radius * rays[12]
    inner, outer = radius + x_height * np.sort(np.array([-0.6, 1.6]) * (-1 if inward else 1))
    ink = np.zeros(page.image.shape[:2], np.uint8)
    paste_on_circle(ink, line, tuple(centre), radius, middle, inward)
    for rim in (inner - 0.7 * x_height, outer + 0.7 * x_height)[rng.choice([0, 0, 1, 2, 2]) :]:
        cv2.circle(ink, centre.astype(int).tolist(), round(rim), 255, int(rng.integers(1, 4)), cv2.LINE_AA)
    if rng.random() < 0.6:
        page = cleared(page, rectangle(*centre - outer - x_height, *centre + outer + x_height))
    image = inked(page.image, ink, np.multiply(pick(PENS, rng), rng.uniform(0.55, 1)))
    return page.with_areas(image, Map.CURVED, [centre + np.vstack([outer * rays, inner * rays[::-1]])])


def cleared(page: LabelledPage, room: np.ndarray) -> LabelledPage:
    """With bare paper in this rectangle. What is left of the words that it cuts teaches nothing."""
    low, high, boxes, unsure = room[0], room[2], [], list(page.unsure)
    for box in page.boxes:
        if (box.corners.max(axis=0) < low).any() or (box.corners.min(axis=0) > high).any():
            boxes.append(box)
            continue
        stops = np.linspace(0, 1, 9)
        for piece in (cut(box, *ends) for ends in pairwise(stops)):
            if (piece.corners < low).any() or (piece.corners > high).any():
                unsure.append(piece.corners)
    image = cv2.fillConvexPoly(page.image.copy(), room.astype(np.int32), (255, 255, 255))
    return LabelledPage(image, boxes, unsure, [area for area in page.areas if not _meets(area.polygon, room)])


def _meets(polygon: np.ndarray, room: np.ndarray) -> bool:
    return bool(((room[0] < polygon.mean(axis=0)) & (polygon.mean(axis=0) < room[2])).all())


def _on(box: TrueBox, places: np.ndarray) -> np.ndarray:
    """From x-heights along a word's core and below it to the page."""
    return box.start + box.x_height * places @ turning(box.angle)[:2, :2].T


def _drawn(
    page: LabelledPage, strokes: list[np.ndarray], x_height: float, rng: np.random.Generator
) -> np.ndarray:
    ink, points = np.zeros(page.image.shape[:2], np.uint8), [(8 * one).astype(np.int32) for one in strokes]
    thickness = max(round(x_height * rng.uniform(0.04, 0.15)), 1)
    return cv2.polylines(ink, points, False, rng.uniform(190, 255), thickness, cv2.LINE_AA, 3)
