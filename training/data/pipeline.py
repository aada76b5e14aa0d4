"""tf.data pipelines of endless batches: (images, (labels, label lengths, frames))."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import tensorflow as tf

from htr_tf.recognition.inputs import WIDTH_STEP
from training.data.augmentation import augment_ink, augment_stretched
from training.data.crops import frames_needed

if TYPE_CHECKING:
    from training.data.builder import Crops

BATCH_WIDTH = 640  # the batch size counts crops of this width; a batch holds more of narrower ones
BUCKET_GROWTH = 1.15
WIDEST = 12_000  # above any prepared crop, even stretched
SHUFFLED = 4096
CACHED_BYTES = 64 << 20  # larger sets are read from their records on disk each time
PREFETCHED = 4
ECHO_GAP = 3000  # strips; drawing one costs over half as much as learning from it

Strip = tuple[np.ndarray, str]
Item = TypeVar("Item")


def corpus_batches(crops: "Crops", alphabet: Sequence[str], batch_size: int, seed: int) -> tf.data.Dataset:
    import tensorflow_datasets as tfds  # slow, and synthetic writing does without it

    index = {symbol: number for number, symbol in enumerate(alphabet)}
    feature, is_ink = crops.info.features["image"], crops.convention.style == "ink"

    def change(image: np.ndarray, encoded: bytes, sample_seed: int) -> tuple[np.ndarray, np.ndarray]:
        text = encoded.decode()
        if is_ink:
            image = augment_ink(image, max(frames_needed(text) * crops.stride, WIDTH_STEP), sample_seed)
        else:
            image = augment_stretched(image, sample_seed)
        return image, np.array([index[character] for character in text], np.int32)

    def example(record: dict[str, tf.Tensor], sample_seed: tf.Tensor) -> tuple:
        arguments = [feature.decode_example(record["image"]), record["text"], sample_seed]
        image, labels = tf.numpy_function(change, arguments, [tf.uint8, tf.int32], stateful=False)
        return _example(tf.ensure_shape(image, feature.shape), tf.ensure_shape(labels, [None]), crops.stride)

    records = crops.as_dataset(
        split="train",
        decoders={"image": tfds.decode.SkipDecoding()},
        read_config=tfds.ReadConfig(try_autocache=False, skip_prefetch=True, override_buffer_size=1 << 18),
    )
    if crops.info.dataset_size < CACHED_BYTES:
        records = records.cache()
    records = records.shuffle(SHUFFLED, seed).repeat()
    examples = tf.data.Dataset.zip(records, tf.data.Dataset.random(seed)).map(example, tf.data.AUTOTUNE)
    if not is_ink:
        return examples.padded_batch(batch_size).map(_scaled)
    widths = _bucket_widths()
    sizes = [max(1, round(batch_size * BATCH_WIDTH / width)) for width in widths]
    return examples.bucket_by_sequence_length(
        lambda image, _: tf.shape(image)[1], [width + 1 for width in widths], [*sizes, 1]
    ).map(_scaled)


def strip_batches(
    draw: Callable[[], Strip], alphabet: Sequence[str], stride: int, batch_size: int
) -> tf.data.Dataset:
    """Of synthetic strips, which have one width and come augmented."""
    index = {symbol: number for number, symbol in enumerate(alphabet)}

    def strips() -> Iterator[tuple[np.ndarray, list[int]]]:
        while True:
            ink, text = draw()
            if 0 < frames_needed(text) * stride <= ink.shape[1]:
                yield ink[..., None], [index[character] for character in text]

    signature = (tf.TensorSpec((len(draw()[0]), None, 1), tf.uint8), tf.TensorSpec([None], tf.int32))
    dataset = tf.data.Dataset.from_generator(lambda: echoed(strips()), output_signature=signature)
    return (
        dataset.map(lambda ink, labels: _example(ink, labels, stride)).padded_batch(batch_size).map(_scaled)
    )


def echoed(items: Iterator[Item], gap: int = ECHO_GAP) -> Iterator[Item]:
    """Each item, and again `gap` and twice `gap` new items later, when the network has forgotten it."""
    recent: deque[Item] = deque(maxlen=2 * gap + 1)
    for item in items:
        recent.appendleft(item)
        yield from (recent[age] for age in range(0, len(recent), gap))


def mixed(sources: Sequence[tuple[tf.data.Dataset, float]], seed: int) -> tf.data.Dataset:
    """Batches from each source by its share, made ahead of the training step."""
    datasets, shares = zip(*sources, strict=True)
    return tf.data.Dataset.sample_from_datasets(list(datasets), list(shares), seed).prefetch(PREFETCHED)


def _bucket_widths() -> list[int]:
    widths = [2 * WIDTH_STEP]
    while widths[-1] < WIDEST:
        widths.append(
            max(widths[-1] + WIDTH_STEP, int(widths[-1] * BUCKET_GROWTH) // WIDTH_STEP * WIDTH_STEP)
        )
    return widths


def _example(image: tf.Tensor, labels: tf.Tensor, stride: int) -> tuple:
    return image, (labels, tf.size(labels), tf.shape(image)[1] // stride)


def _scaled(images: tf.Tensor, targets: tuple) -> tuple:
    return tf.cast(images, tf.float32) / 255, targets
