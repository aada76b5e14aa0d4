"""What forms and lists put around writing: a box for each character, a ring round a number."""

from collections.abc import Callable

import cv2
import numpy as np

from training.synthesis.ink import X_HEIGHT, Word, paste, trimmed


def in_boxes(text: str, write: Callable[[str], Word], rng: np.random.Generator) -> Word:
    """A character a box, with some boxes left empty."""
    letters = [write(character) for character in text]
    pitch = int(max(letter.ink.shape[1] for letter in letters) + X_HEIGHT * rng.uniform(0.3, 1.3))
    height = int(max(letter.baseline for letter in letters) + X_HEIGHT * rng.uniform(0.7, 1.5))
    baseline, count = height - X_HEIGHT * rng.uniform(0.3, 0.6), len(text) + int(rng.integers(3))
    ink, shade = np.zeros((height + X_HEIGHT, pitch * count + 2), np.uint8), rng.uniform(50, 255)
    apart, thickness = int(rng.choice([0, 0, 0, 4])), int(rng.integers(1, 3))
    for left in range(0, pitch * count, pitch):
        cv2.rectangle(ink, (left, 1), (left + pitch - apart, height), shade, thickness)
    for place, letter in enumerate(letters):
        left = place * pitch + (pitch - apart - letter.ink.shape[1]) / 2
        paste(ink, letter.ink, left + rng.normal(0, 1), baseline - letter.baseline + rng.normal(0, 0.8))
    return trimmed(ink, baseline, text)


def ringed(word: Word, rng: np.random.Generator) -> Word:
    ink = np.pad(word.ink, 2 * X_HEIGHT)
    middle = np.array(ink.shape[::-1]) / 2 + rng.normal(0, 1.5, 2)
    axes = np.maximum(word.ink.shape[::-1], 0.8 * len(word.ink)) / 2 + X_HEIGHT * rng.uniform(0.25, 0.55, 2)
    start, shade = rng.uniform(0, 360), int(word.ink.max())
    shape = (middle.astype(int).tolist(), axes.astype(int).tolist(), rng.normal(0, 20))
    cv2.ellipse(
        ink, *shape, start, start + rng.uniform(320, 380), shade, int(rng.integers(1, 3)), cv2.LINE_AA
    )
    return trimmed(ink, word.baseline + 2 * X_HEIGHT, word.text)
