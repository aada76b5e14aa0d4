"""What the press, a century, microfilm and a scanner do to clean type."""

import cv2
import numpy as np

from htr_tf.geometry.pixels import resize
from training.synthesis.wear import noise_field


def printed(
    ink: np.ndarray, x_height: float, rng: np.random.Generator, worn_share: float = 0.1
) -> np.ndarray:
    """Clean uint8 ink of any size as a grey scan of the same size: dark type on light paper."""
    image = _impression(ink, x_height, rng)
    if rng.random() < worn_share:
        image = _worn_away(image, x_height, rng)
    if rng.random() < 0.15:  # the other side of the leaf
        verso = np.roll(image[:, ::-1], rng.integers(len(image)), 0)
        image = np.maximum(
            image, _blurred(verso, x_height * rng.uniform(0.03, 0.09)) * rng.uniform(0.15, 0.6)
        )
    if rng.random() < 0.25:
        _speckle(image, x_height, rng)
    if rng.random() < 0.12:  # the grain of the film, where a threshold has turned it into dots
        grain = noise_field(image.shape, x_height * rng.uniform(0.05, 0.13), rng)
        image[grain > rng.uniform(1.15, 2)] = rng.uniform(0.7, 1.1)
        image[grain < -rng.uniform(1.15, 2)] = 0
    if rng.random() < 0.22:  # a coarse scan
        scale = min(rng.uniform(10, 22) / x_height, 0.95)
        image = resize(image, image.shape[1] * scale, image.shape[0] * scale)
    elif rng.random() < 0.15:
        image = _blurred(image, x_height * rng.uniform(0.02, 0.055))
    if rng.random() < 0.45:  # grain and stains
        image += rng.uniform(0, 0.09) * noise_field(image.shape, rng.uniform(1.2, 3), rng)
        image += rng.uniform(0, 0.09) * noise_field(image.shape, x_height * rng.uniform(1, 4), rng)
    if rng.random() < 0.25:
        image = (image > rng.uniform(0.3, 0.55) * min(image.max(), 1)).astype(np.float32)
    grey = np.clip(230 - rng.uniform(120, 210) * image, 0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(10, 70))])[1]
        grey = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)
    return cv2.resize(grey, ink.shape[::-1])


def _impression(ink: np.ndarray, x_height: float, rng: np.random.Generator) -> np.ndarray:
    """Blurred type cut at a wandering level: a low one spreads the ink, a high one starves it."""
    blur = x_height * rng.uniform(0.022, 0.052)
    image = (
        cv2.GaussianBlur(ink, (0, 0), blur * rng.uniform(0.75, 1.25), sigmaY=blur).astype(np.float32) / 255
    )
    solid = np.percentile(image[::3, ::3], 98) + 0.05
    starved = rng.random() < 0.3
    level = solid * (rng.triangular(0.52, 0.58, 0.8) if starved else rng.triangular(0.18, 0.48, 0.6))
    if rng.random() < 0.06:  # flooded
        level = solid * rng.uniform(0.1, 0.22)
    image *= 1 + rng.uniform(0.02, 0.17) * noise_field(ink.shape, x_height * rng.uniform(0.07, 0.16), rng)
    image *= 1 + rng.uniform(0.02, 0.2) * noise_field(ink.shape, x_height * rng.uniform(0.25, 0.9), rng)
    image = np.clip((image - level) * rng.uniform(3, 8) + 0.5, 0, 1) * (image > 0.08)
    if rng.random() < 0.5:
        image *= 1 + rng.uniform(0, 0.13) * noise_field(ink.shape, x_height * rng.uniform(0.08, 0.6), rng)
    return image


def _worn_away(image: np.ndarray, x_height: float, rng: np.random.Generator) -> np.ndarray:
    """Patches in which the type left no ink, from a stroke's width to most of a letter."""
    field = noise_field(image.shape, x_height * np.exp(rng.uniform(np.log(0.15), np.log(0.8))), rng)
    level = np.quantile(field[::4, ::4], rng.uniform(0.03, 0.2))
    return image * np.clip((field - level) * rng.uniform(3, 20) + 0.5, rng.choice([0, 0, 0.25]), 1)


def _speckle(image: np.ndarray, x_height: float, rng: np.random.Generator) -> None:
    """Dust, black and white, and the scratches that run along a film."""
    height, width = image.shape
    count = int(image.size / x_height**2 * rng.exponential(0.5)) + 1
    radii = np.minimum(rng.exponential(0.03, count), 0.12) * x_height
    for (x, y), radius in zip(rng.integers((width, height), size=(count, 2)).tolist(), radii, strict=True):
        cv2.circle(image, (x, y), int(radius), rng.uniform(0.5, 1) * (rng.random() < 0.7), -1)
    if rng.random() < 0.2:
        start, end = (int(y) for y in rng.uniform(0, height) + rng.normal(0, 0.3 * x_height, 2))
        cv2.line(image, (0, start), (width, end), rng.uniform(0, 0.8))


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)
