"""Is this writing? One fitted score tells words from a spiral's coils, holes, a desk's grain and edges."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import shapely

from htr_tf.geometry.boxes import WordBox, darkness, text_angle, text_height, text_score, typical
from htr_tf.geometry.pixels import covered
from htr_tf.models import load_model

WEIGHTS_FILE = "writing.npz"  # in the shipped detector's folder
LEAST_CHANCE = 0.2  # a word that is dropped costs more than a smudge that is kept


def written(boxes: Sequence[WordBox], page: np.ndarray, ground: np.ndarray) -> list[WordBox]:
    """The boxes that may be writing, each with the chance that it is."""
    if not boxes:
        return []
    least = [0.8 * (box.score > 0.92 and box.width > 2 * box.height) for box in boxes]  # on whatever ground
    scored = zip(boxes, chances(features(boxes, page, ground), _weights()).clip(least).tolist(), strict=True)
    return [replace(box, chance=chance) for box, chance in scored if chance >= LEAST_CHANCE]


def chances(rows: np.ndarray, weights: Sequence[np.ndarray]) -> np.ndarray:
    hidden, hidden_bias, output, output_bias = weights
    return (1 + np.tanh((np.tanh(rows @ hidden + hidden_bias) @ output + output_bias)[:, 0] / 2)) / 2


def features(boxes: Sequence[WordBox], page: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A row a box: its shape, ink, paper and place, mostly against those of the page's clear words."""
    words = [box for box in boxes if _is_clear(box)] or list(boxes)
    is_word = np.isin(list(map(id, boxes)), list(map(id, words)))
    height, green = text_height(words), cv2.extractChannel(page, 1)
    inks = np.array([_ink(box, green, darkness(box, page)) for box in boxes])
    grounds = np.array([_ground(box, ground, len(ground) / len(page)) for box in boxes])
    shapes = np.array(
        [(box.score, np.log(box.width / box.height), box.x_height / box.height) for box in boxes]
    )
    return np.column_stack(
        [
            shapes,
            np.log([box.height / height for box in boxes]).clip(-2, 0.7),  # a heading may be of any size
            np.abs(np.array([box.angle for box in boxes]) - text_angle(words)),
            np.full(len(boxes), text_score(boxes)),
            inks[:, 1:],
            inks - [typical(words, column) for column in inks[is_word].T],
            np.abs(grounds - np.median(grounds[is_word], axis=0)),
            _places(boxes, is_word, height),
        ]
    )


def off_paper(ground: np.ndarray, boxes: Sequence[WordBox], shape: tuple[int, ...]) -> np.ndarray:
    """A mask of the desk: what reaches the image's edge, and is unlike the ground of any of these words."""
    tones = _tones(ground)
    words = [box.corners * len(ground) / shape[0] for box in boxes if _is_clear(box)]
    own = tones[covered(ground, words)]
    if not len(own):
        return np.zeros(shape[:2], bool)
    low, high = np.percentile(own, [1, 99], axis=0) + np.outer([-1, 1], [0.35, 0.12, 0.12])
    unlike = np.pad(((tones < low) | (tones > high)).any(axis=2), 1, constant_values=True).view(np.uint8)
    labels = cv2.connectedComponents(unlike)[1]
    desk = cv2.dilate((labels == labels[0, 0])[1:-1, 1:-1].astype(np.uint8), None, iterations=3)
    return cv2.resize(desk, shape[1::-1], interpolation=cv2.INTER_NEAREST).view(bool)


def _is_clear(box: WordBox) -> bool:
    return box.score > 0.85 and box.width > 2 * box.height


@cache
def _weights() -> list[np.ndarray]:
    with np.load(load_model("east").folder / WEIGHTS_FILE) as arrays:
        return list(arrays.values())


def _ink(box: WordBox, green: np.ndarray, darkest: float) -> list[float]:
    """How dark and how thick it is, how much of the box it fills, its strokes, and how grey the rest is."""
    if not (inside := green[box.window]).size:
        return [0] * 6
    rows, columns = box.window
    reach = round(box.height / 2)
    around = green[
        max(rows.start - reach, 0) : rows.stop + reach, max(columns.start - reach, 0) : columns.stop + reach
    ]
    ink = (inside < 255 - darkest / 2).view(np.uint8)
    thickest = cv2.distanceTransform(np.pad(ink, 1), cv2.DIST_L2, 3).max()
    across, down = np.count_nonzero(ink[:, 1:] > ink[:, :-1]) + 1, np.count_nonzero(ink[1:] > ink[:-1]) + 1
    greys = float(np.mean((around < 240) & (around > 255 - darkest / 2)))
    strokes = across / (box.width + 1)
    return [
        np.log(darkest + 10),
        np.log((thickest + 0.5) / box.height),
        ink.mean(),
        np.log(strokes),
        np.log(across / down),
        greys,
    ]


def _ground(box: WordBox, ground: np.ndarray, scale: float) -> np.ndarray:
    """Its tone, and how much its brightness varies."""
    last = np.array(ground.shape[1::-1]) - 1
    (left, top), (right, bottom) = np.clip(np.sort(box.corners, axis=0)[[0, -1]] * scale, 0, last).astype(int)
    tones = _tones(ground[top : bottom + 1, left : right + 1]).reshape(-1, 3)
    return np.append(tones.mean(axis=0), np.ptp(tones[:, 0])).clip(-9, 9)


def _tones(colours: np.ndarray) -> np.ndarray:
    """Brightness and two measures of colour, which a shadow leaves alone."""
    red, green, blue = np.moveaxis(np.log(colours + np.float32(20)), -1, 0)
    return np.stack([green, red - green, blue - green], axis=-1)


def _places(boxes: Sequence[WordBox], is_word: np.ndarray, height: float) -> np.ndarray:
    """How far it is from the words of its row, and how many likes of it and words are in its column."""
    centres = np.array([box.centre for box in boxes]) / height
    widths = np.array([box.width for box in boxes]) / height
    reach = np.column_stack([widths / 2 + 8, np.full(len(boxes), 8)])
    own, other = shapely.STRtree(shapely.points(centres)).query(
        shapely.box(*(centres - reach).T, *(centres + reach).T)
    )
    own, other = own[own != other], other[own != other]
    across, down = (centres[other] - centres[own]).T
    gaps = np.abs(across) - (widths[own] + widths[other]) / 2
    in_row = (np.abs(down) < 0.5) & is_word[other]
    nearest = np.full((2, len(boxes)), 6.0)
    np.minimum.at(nearest, ((across[in_row] > 0).astype(int), own[in_row]), gaps[in_row].clip(0))
    is_alike = (np.abs(across) < 0.4 + 0.08 * np.abs(down)) & (
        np.abs(np.log(widths[own] / widths[other])) < 0.3
    )
    in_column = (gaps < 0) & is_word[other]
    counts = [np.bincount(own, chosen, len(boxes)) for chosen in (is_alike, in_column)]
    return np.log1p(np.column_stack([*np.sort(nearest, axis=0), *counts]))
