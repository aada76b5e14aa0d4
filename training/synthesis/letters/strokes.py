"""Changes to a letter's ink (uint8, paper 0): another pen, another hand's proportions, paper's texture."""

import cv2
import numpy as np
from skimage.morphology import skeletonize

from htr_tf.geometry.pixels import resize, to_grey
from htr_tf.recognition.inputs import letter_box
from training.synthesis.wear import noise_field

SIDE = 72  # of the square on which letters are redrawn
EVEN_NIB = 4.0  # pixels of that square: between the thin and the thick strokes of QMNIST
SMALL_ROWS = (29, 67)  # of a picture of low resolution, with its margins


def squared(crop: np.ndarray) -> np.ndarray:
    """A crop of dark ink on light paper, as ink on the square."""
    return cv2.convertScaleAbs(letter_box(to_grey(crop), SIDE), alpha=255)


def equalised(crop: np.ndarray) -> np.ndarray:
    """The crop redrawn with one pen, so that the width of its strokes says nothing of its class."""
    return 255 - redrawn(squared(crop), EVEN_NIB)


def redrawn(ink: np.ndarray, nib: float) -> np.ndarray:
    """The middle lines of the strokes, drawn `nib` pixels wide."""
    distance = cv2.distanceTransform((~skeletonize(ink > 80)).view(np.uint8), cv2.DIST_L2, 5)
    return cv2.convertScaleAbs(np.clip(nib / 2 + 0.5 - distance, 0, 1), alpha=255)


def random_nib(rng: np.random.Generator) -> float:
    return float(np.clip(rng.lognormal(np.log(EVEN_NIB), 0.35), 1.3, 8))


def varied(ink: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A grey picture of the square of ink as another hand, pen and scanner might have left it."""
    return textured(_bent(ink, rng), rng)


def textured(ink: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A grey picture of the ink, with what paper and a scanner add."""
    ink = ink.astype(np.float32)
    if rng.random() < 0.6:  # a ballpoint's uneven pressure, and the grain of paper
        ink *= 1 + rng.uniform(0, 0.3) * noise_field(ink.shape, 14, rng)
        ink *= 1 + rng.uniform(0, 0.25) * noise_field(ink.shape, 2.5, rng)
    if rng.random() < 0.3:
        scale = rng.uniform(*SMALL_ROWS) / len(ink)
        ink = resize(ink, scale * ink.shape[1], scale * len(ink))
    if rng.random() < 0.2:
        ink += rng.uniform(3, 14) * noise_field(ink.shape, rng.uniform(2, 20), rng)
    if rng.random() < 0.05:
        cv2.circle(
            ink, rng.integers(len(ink), size=2).tolist(), int(rng.integers(2)), rng.uniform(50, 150), -1
        )
    return 255 - cv2.convertScaleAbs(np.maximum(ink, 0), alpha=rng.uniform(0.7, 1.3))


def _bent(ink: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    side = len(ink) * 4 // 3
    knots = np.stack(np.meshgrid(*[np.linspace(-side / 2, side / 2, 6)] * 2), axis=-1)
    knots += rng.standard_normal(knots.shape) * rng.uniform(0.5, 2.8)
    turn, slant, stretch = rng.normal(0, 0.07), rng.normal(0.08, 0.17), np.exp(rng.normal(0, 0.1))
    places = knots @ np.array([[stretch, turn], [slant - turn, 1 / stretch]]) + len(ink) / 2
    # Enlarging keeps the outer knots half a cell inside the edge, so that margin is cut off again.
    margin = side // 10
    grid = cv2.resize(places.astype(np.float32), (side + 2 * margin,) * 2)[margin:-margin, margin:-margin]
    return cv2.remap(ink, grid, None, cv2.INTER_LINEAR)
