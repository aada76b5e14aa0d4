"""What the detector should answer for a sheet, and how far its answer is from that."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np
import tensorflow as tf

from htr_tf.detection.east_maps import STRIDE
from htr_tf.detection.ink_maps import Map
from training.networks.east import LEAST, MAX_DISTANCE, SPANS
from training.synthesis.pages.sheet import LabelledPage, TrueBox

CHANNELS = 8  # score, four distances, angle, the score's weight, the geometry's weight
MOST_TILT, X_HEIGHTS = 0.7, (5.5, 36)  # of the words whose boxes are learnt
NO_WORDS_KNOWN = (Map.STRUCK, Map.CURVED, Map.HIDDEN, Map.CHARACTER_BOX)
GAP_WEIGHT = 3.0  # a few wrong cells between two words lose both
DOUBT_WEIGHT = 0.6  # of a gap that may not be a space; at 0, lines of close print come as one box


def target_maps(sheet: LabelledPage) -> np.ndarray:
    """float32 (height / 4, width / 4, CHANNELS). The score marks x-height bands, their ends shortened."""
    rows, columns = (side // STRIDE for side in sheet.image.shape[:2])
    owner, near = np.zeros((rows, columns), np.uint16), np.zeros((rows, columns), np.uint8)
    boxes = list(filter(is_learnt, sheet.boxes))
    for number, box in enumerate(boxes, 1):
        inset = min(0.35 * box.x_height + 1, 0.25 * box.width * (box.body[1] - box.body[0]))
        cv2.fillConvexPoly(owner, _band(box, inset), number, shift=4)
        cv2.fillConvexPoly(near, _band(box, -0.8 * box.x_height), 1, shift=4)
    maps = np.zeros((rows, columns, CHANNELS), np.float32)
    maps[..., 1:5], maps[..., 6] = 1, 1 + (GAP_WEIGHT - 1) * near
    maps[_covered(_doubtful_gaps(sheet), owner.shape), 6] = DOUBT_WEIGHT
    maps[_covered(_left_open(sheet), owner.shape), 6] = 0
    owner[_covered([polygon for kind, polygon in sheet.areas if kind == Map.HIDDEN], owner.shape)] = 0
    y, x = np.nonzero(owner)
    if len(y):
        which = owner[y, x] - 1
        table = np.array([(*box.start, box.angle, box.above, box.width, box.below) for box in boxes])
        start_x, start_y, angle, above, width, below = table[which].T
        offset = (x * STRIDE - start_x + 1j * (y * STRIDE - start_y)) * np.exp(-1j * angle)
        distances = [above + offset.imag, width - offset.real, below - offset.imag, offset.real]
        rarity = np.bincount(which)[which] ** -0.5  # a short word counts for nearly as much as a long one
        weights = [np.clip(7 * rarity, 1, GAP_WEIGHT), rarity]
        maps[y, x] = np.stack([np.ones(len(y)), *np.clip(distances, 0.5, MAX_DISTANCE), -angle, *weights], 1)
    return maps


def is_learnt(box: TrueBox) -> bool:
    """The reader turns and scales other words before it asks for their boxes."""
    return abs(box.angle) < MOST_TILT and X_HEIGHTS[0] < box.x_height < X_HEIGHTS[1]


def _left_open(sheet: LabelledPage) -> Iterator[np.ndarray]:
    """Where any score is right. Writing on its side is to have none."""
    yield from sheet.unsure
    yield from (polygon for kind, polygon in sheet.areas if kind in NO_WORDS_KNOWN)
    for box in sheet.boxes:
        if not is_learnt(box) and abs(np.cos(box.angle)) > 0.55:
            yield box.corners


def _doubtful_gaps(sheet: LabelledPage) -> Iterator[np.ndarray]:
    for box in sheet.boxes:
        around = np.array([[-1, -0.5], [1, -0.5], [1, 0.5], [-1, 0.5]]) * (box.x_height + STRIDE / 2)
        yield from (
            end + around for end, sure in zip((box.start, box.end), box.sure_ends, strict=True) if not sure
        )


def _covered(polygons: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [(polygon / STRIDE).round().astype(np.int32)], 1)
    return mask > 0


def _band(box: TrueBox, inset: float) -> np.ndarray:
    """In sixteenths of a cell."""
    along = (box.end - box.start) / box.width
    down = np.array([-along[1], along[0]]) * max(0.45 * box.x_height, 2.2)
    first = box.start + along * (box.body[0] * box.width + inset)
    last = box.start + along * (box.body[1] * box.width - inset)
    return (
        (np.array([first - down, last - down, last + down, first + down]) * (16 / STRIDE))
        .round()
        .astype(np.int32)
    )


def decoded(logits: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Score, distances and anticlockwise angle, as the frozen graph gives them."""
    values = tf.sigmoid(logits) * SPANS + LEAST
    return values[..., 0], values[..., 1:5], values[..., 5]


def east_loss(logits: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    score, distances, angle = decoded(logits)
    text, true_angle, score_weight, box_weight = (targets[..., channel] for channel in (0, 5, 6, 7))
    score *= tf.sign(score_weight)
    dice = 1 - 2 * tf.reduce_sum(score * text) / (tf.reduce_sum(score + text) + 1)
    entropy = tf.reduce_mean(score_weight * tf.nn.sigmoid_cross_entropy_with_logits(text, logits[..., 0]))
    truth = _forgiving(targets[..., 1:5], distances)
    common = _area(tf.minimum(distances, truth))
    box = -tf.math.log((common + 1) / (_area(distances) + _area(truth) - common + 1))
    box += 0.3 * tf.reduce_sum(tf.abs(tf.math.log((distances + 4) / (truth + 4))), -1)
    box += 20 * (1 - tf.cos(angle - true_angle)) + 3 * tf.abs(angle - true_angle)
    return dice + 5 * entropy + tf.reduce_sum(box * box_weight) / (tf.reduce_sum(box_weight) + 1)


def _forgiving(truth: tf.Tensor, distances: tf.Tensor) -> tf.Tensor:
    """Where a word runs out of the picture, any end beyond the edge is right."""
    left = tf.range(tf.shape(truth)[2], dtype=tf.float32) * STRIDE + 1
    unlimited = tf.fill(tf.shape(left), MAX_DISTANCE)
    edges = tf.stack([unlimited, left[::-1] + STRIDE, unlimited, left], -1)
    return tf.where(truth > edges, tf.maximum(tf.stop_gradient(distances), edges), truth)


def _area(distances: tf.Tensor) -> tf.Tensor:
    return (distances[..., 0] + distances[..., 2]) * (distances[..., 1] + distances[..., 3])
