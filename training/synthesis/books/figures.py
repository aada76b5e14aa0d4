"""What a page holds beside running text: pictures, ornaments, initials, stamps and tables."""

from itertools import pairwise

import cv2
import numpy as np

from htr_tf.geometry.pixels import resize
from training.synthesis.books.leaf import Box, Leaf
from training.synthesis.books.ribbons import Ribbon
from training.synthesis.ink import paste
from training.synthesis.texts import pick
from training.synthesis.wear import noise_field

STAMP_INKS = ((0.25, 1, 0.9), (0.25, 1, 0.9), (1, 0.85, 0.3), (0.7, 1, 0.35), (1, 1, 1))


def picture(height: float, width: float, rng: np.random.Generator) -> np.ndarray:
    """A photograph, an engraving or a drawing, as absorbed colour."""
    shape, kind = (max(8, int(height)), max(8, int(width))), rng.random()
    tones = 0.5 + sum(0.16 * noise_field(shape, cell * rng.uniform(0.6, 1.6), rng) for cell in (5, 18, 60))
    plane = np.clip(255 * tones * (kind < 0.8), 0, 255).astype(np.uint8)
    for _ in range(rng.integers(4, 30)):
        corners = rng.uniform(0, shape[::-1]) + rng.normal(0, min(shape) / 5, (rng.integers(3, 7), 2))
        if kind < 0.8 or rng.random() < 0.15:
            cv2.fillPoly(plane, [corners.astype(np.int32)], rng.uniform(0, 255))
        cv2.polylines(plane, [corners.astype(np.int32)], True, 230, 1, cv2.LINE_AA)
    if 0.45 < kind < 0.8:
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        phase = rows * rng.uniform(0.5, 2) + columns * rng.uniform(-2, 2) + 3 * noise_field(shape, 14, rng)
        plane = (230 * (plane > 140 + 110 * np.sin(phase))).astype(np.uint8)
    if rng.random() < 0.5:
        cv2.rectangle(plane, (0, 0), (shape[1] - 1, shape[0] - 1), 240, int(rng.integers(1, 5)))
    tints = [1 + (0.3 * noise_field(shape, 40, rng) if kind < 0.25 else 0) for _ in range(3)]
    return cv2.merge([cv2.convertScaleAbs(plane * np.float32(tint)) for tint in tints])


def ornament(height: float, width: float, rng: np.random.Generator) -> np.ndarray:
    """A headpiece: one mirrored flower, repeated."""
    side = int(rng.uniform(6, max(7, height)))
    half = (230 * (noise_field((side, side), rng.uniform(2, 5), rng) > rng.uniform(-0.2, 0.5))).astype(
        np.uint8
    )
    band = np.tile(np.hstack([half, half[:, ::-1]]), (max(1, int(height / side)), int(width / side / 2) + 1))
    return cv2.merge([resize(band, width, height)] * 3)


def initial(side: float, rng: np.random.Generator) -> np.ndarray:
    """A drop capital, plain or on a patterned ground."""
    letter = np.zeros((60, 60), np.uint8)
    cv2.putText(letter, pick("ACDEILMNOPQSTV", rng), (2, 54), cv2.FONT_HERSHEY_TRIPLEX, 2.3, 240, 4)
    x, y, width, height = cv2.boundingRect(letter)
    plain = cv2.merge([resize(letter[y : y + height, x : x + width], side, side)] * 3)
    if rng.random() < 0.45:
        return cv2.absdiff(plain, resize(ornament(side, side, rng), side, side))
    return (plain * pick(STAMP_INKS, rng)).astype(np.uint8) if rng.random() < 0.3 else plain


def add_stamp(leaf: Leaf, ribbon: Ribbon) -> None:
    rng, radius = leaf.rng, 60
    face, text = np.zeros((2 * radius, 2 * radius), np.uint8), ribbon.sized(rng.uniform(5, 8))
    is_round = rng.random() < 0.7
    if is_round:
        band = np.zeros((radius, 300), np.uint8)
        paste(band, text.piece(290, rng, True), 0, 17 - text.baseline)
        band[1:4] = 255
        band[23:25] = 255 * (rng.random() < 0.7)
        polar = np.ascontiguousarray(band.T[:, ::-1])
        flags = cv2.WARP_INVERSE_MAP | cv2.WARP_FILL_OUTLIERS | cv2.INTER_LINEAR
        face = cv2.warpPolar(polar, face.shape, (radius, radius), radius, flags)
        paste(face, ornament(40, 40, rng)[..., 0] if rng.random() < 0.6 else text.piece(55, rng), 38, 40)
    else:
        face = face[: rng.integers(45, 75)]
        cv2.rectangle(face, (1, 1), (face.shape[1] - 2, len(face) - 2), 255, 2)
        for baseline in range(18, len(face) - 5, 16):
            paste(face, text.piece(104, rng, True), 8, baseline - text.baseline)
    width = leaf.width * rng.uniform(0.1, 0.24) * (1 if is_round else 1.4)
    face = resize(face, width, width * len(face) / face.shape[1] * pick((1, 1, 0.7), rng))
    worn = face * np.clip(rng.uniform(0.4, 0.9) + 0.25 * noise_field(face.shape, 12, rng), 0, 1)
    x, y = rng.uniform(0, np.maximum(1, np.subtract(leaf.ink.shape, face.shape))[::-1])
    leaf.mark("StampZone", [leaf.paint((worn[..., None] * pick(STAMP_INKS, rng)).astype(np.uint8), x, y)])


def add_table(leaf: Leaf, ribbon: Ribbon, box: Box, ruled: bool) -> None:
    rng, size = leaf.rng, ribbon.x_height
    left, top, right, bottom = box
    shares = rng.uniform(1, 3, int(np.clip(rng.integers(3, 9), 2, max(2, (right - left) // (9 * size)))))
    edges = left + (right - left) * np.cumsum([0, *shares]) / shares.sum()
    levels = np.linspace(top, bottom, max(3, int((bottom - top) / size / rng.uniform(2.8, 4.6))) + 1)
    for start, end in pairwise(edges):
        anchor, filled = pick((0, 0, 0.5, 1), rng), rng.uniform(0.25, 0.9)
        room = end - start - 2 * size
        for level in levels[1:]:
            if rng.random() < 0.94:
                baseline = level - (levels[1] - top - size) / 2
                leaf.write(ribbon, start + size + anchor * room, baseline, room * filled, anchor)
    style = rng.random() if not ruled else 0
    for level in levels if style < 0.55 else levels[[0, 1, -1]] if style < 0.8 else []:
        leaf.rule(left, level, right, level)
    for edge in edges if style < 0.45 or 0.55 < style < 0.65 else []:
        leaf.rule(edge, top, edge, bottom)
    leaf.mark("TableZone", [box])
