"""The tf.data pipeline of endless batches: (letters, the indices of their classes)."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import tensorflow as tf

from htr_tf.models import InputConvention
from htr_tf.recognition.inputs import network_input
from training.data.augmentation import augment_stretched
from training.data.builder import Crops
from training.data.pipeline import CACHED_BYTES, PREFETCHED, SHUFFLED
from training.synthesis.indic.letters import rewritten
from training.synthesis.indic.shapes import Shape
from training.synthesis.ink import trimmed
from training.synthesis.letters.strokes import SIDE, random_nib, redrawn, varied

Draw = Callable[[], tuple[np.ndarray, int]]  # a picture of dark ink on light paper, and its class

REDRAWN_SHARE = 0.85  # in some corpora the pen gives the class away, so a letter seldom keeps its own


def stored_convention(convention: InputConvention) -> InputConvention:
    """Letters are kept larger than the network takes them, to be redrawn."""
    if convention.style != "letter":
        return convention
    return InputConvention(
        "letter", SIDE, convention.width and 2 * SIDE * convention.width // convention.height
    )


def corpus_letters(crops: Crops, alphabet: Sequence[str], seed: int) -> Draw:
    rng, index = np.random.default_rng([seed, 1]), {letter: number for number, letter in enumerate(alphabet)}
    records = crops.as_dataset(split="train")
    if crops.info.dataset_size < CACHED_BYTES:
        records = records.cache()
    chunks = records.shuffle(SHUFFLED, seed).repeat().batch(256).as_numpy_iterator()
    stored = (pair for chunk in chunks for pair in zip(chunk["image"], chunk["text"], strict=True))

    def draw() -> tuple[np.ndarray, int]:
        image, text = next(stored)
        if crops.convention.style == "stretched":
            return augment_stretched(image, int(rng.integers(2**31))), index[text.decode()]
        if crops.convention.width:
            ink = trimmed(image[..., 0], 0, "").ink
            return rewritten(Shape(ink), rng), index[text.decode()]
        ink = redrawn(image[..., 0], random_nib(rng)) if rng.random() < REDRAWN_SHARE else image[..., 0]
        return varied(ink, rng), index[text.decode()]

    return draw


def mixed_batches(
    sources: Sequence[tuple[Draw, float]], convention: InputConvention, size: int, seed: int
) -> tf.data.Dataset:
    """Every batch draws on all the sources by their shares, so that batch norm sees one mixture."""
    rng, (draws, shares) = np.random.default_rng([seed, 2]), zip(*sources, strict=True)

    def batches() -> Iterator[tuple[np.ndarray, tuple[int, ...]]]:
        while True:
            pictures, classes = zip(
                *(draws[i]() for i in rng.choice(len(draws), size, p=shares)), strict=True
            )
            yield np.stack([network_input(picture, convention) for picture in pictures]), classes

    shape = network_input(np.zeros((8, 8), np.uint8), convention).shape
    signature = (tf.TensorSpec((size, *shape), tf.float32), tf.TensorSpec([size], tf.int32))
    return tf.data.Dataset.from_generator(batches, output_signature=signature).prefetch(PREFETCHED)
