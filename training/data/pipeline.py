"""tf.data pipelines: endless (image, labels) examples, and batches of (images, (labels, lengths, frames))."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
import tensorflow as tf

from htr_tf.recognition.inputs import WIDTH_STEP
from training.data.augmentation import augmented_records
from training.data.crops import frames_needed
from training.data.packing import packed
from training.data.workers import JOBS_A_WORKER, Strip, Workers
from training.networks.sizes import INPUT
from training.runs.machine import usable_cores

if TYPE_CHECKING:
    from training.data.builder import Crops

BATCH_WIDTH = 640  # the batch size counts crops of this width; a batch holds more of narrower ones
ROW_WIDTH = 1120  # crops are laid side by side in rows of this width
PACKED = 48  # crops at a time
BUCKET_GROWTH = 1.15
WIDEST = 16_000  # above any prepared crop, even enlarged
SHUFFLED = 4096
CACHED_BYTES = 64 << 20  # larger sets are read from their records on disk each time
PREFETCHED = 4
CROPS_A_JOB = 32
PADDED_TYPES = (tf.uint8, tf.int32, tf.int32, tf.int32)  # images, their widths, labels, their lengths
ECHO_GAP = 3000  # strips; drawing one costs over half as much as learning from it

Item = TypeVar("Item")


class Examples(NamedTuple):
    dataset: tf.data.Dataset
    width: float  # on average


def corpus_examples(
    crops: "Crops", alphabet: Sequence[str], seed: int, workers: Workers | None = None
) -> Examples:
    """Augmented, and with prolific hands thinned out."""
    import tensorflow_datasets as tfds  # slow, and synthetic writing does without it

    index = {symbol: number for number, symbol in enumerate(alphabet)}
    feature, is_ink = crops.info.features["image"], crops.convention.style == "ink"
    workers = workers or Workers()

    def change(pngs: np.ndarray, encoded: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, ...]:
        texts = [text.decode() for text in encoded]
        least_widths = [max(frames_needed(text) * crops.stride, WIDTH_STEP) for text in texts]
        images, widths = workers.run(augmented_records, list(pngs), least_widths, seeds.tolist(), is_ink)
        counts = np.array(list(map(len, texts)), np.int32)
        labels = np.zeros((len(texts), counts.max()), np.int32)
        for row, text in zip(labels, texts, strict=True):
            row[: len(text)] = [index[character] for character in text]
        return images, widths, labels, counts

    def changed(record: dict[str, tf.Tensor], seeds: tf.Tensor) -> tuple:
        return tuple(tf.numpy_function(change, [record["image"], record["text"], seeds], PADDED_TYPES, False))

    def is_kept(record: dict[str, tf.Tensor], sample_seed: tf.Tensor) -> tf.Tensor:
        return tf.cast(sample_seed % 1000, tf.float32) < 1000 * record["chance"]

    records = crops.as_dataset(
        split="train",
        decoders={"image": tfds.decode.SkipDecoding()},
        read_config=tfds.ReadConfig(try_autocache=False, skip_prefetch=True, override_buffer_size=1 << 18),
    )
    if crops.info.dataset_size < CACHED_BYTES:
        records = records.cache()
    records = tf.data.Dataset.zip(records.shuffle(SHUFFLED, seed).repeat(), tf.data.Dataset.random(seed))
    at_once = JOBS_A_WORKER * workers.count
    jobs = records.filter(is_kept).batch(CROPS_A_JOB).map(changed, at_once or tf.data.AUTOTUNE)
    if at_once:  # a call that waits for a worker holds a thread, and must not hold one of the training step's
        options = tf.data.Options()
        options.threading.private_threadpool_size = at_once + usable_cores()
        jobs = jobs.with_options(options)
    return Examples(_unpadded(jobs, feature.shape), crops.info.metadata["width"])


def strip_examples(draw: Callable[[], Strip], alphabet: Sequence[str], stride: int) -> Examples:
    """Synthetic strips, which have one width and come augmented."""
    known = set(alphabet)

    def strips() -> Iterator[Strip]:
        while True:
            ink, text = draw()
            if 0 < frames_needed(text) * stride <= ink.shape[1] and known >= set(text):
                yield ink[..., None], text

    return drawn_examples(lambda: echoed(strips()), alphabet, draw()[0].shape[1])


def drawn_examples(endless: Callable[[], Iterator[Strip]], alphabet: Sequence[str], width: float) -> Examples:
    """From ink (48, width, 1) that is ready to learn from, and its text."""
    index = {symbol: number for number, symbol in enumerate(alphabet)}

    def labelled() -> Iterator[tuple[np.ndarray, list[int]]]:
        return ((ink, [index[character] for character in text]) for ink, text in endless())

    signature = (tf.TensorSpec((INPUT.height, None, 1), tf.uint8), tf.TensorSpec([None], tf.int32))
    return Examples(tf.data.Dataset.from_generator(labelled, output_signature=signature), width)


def echoed(items: Iterator[Item], gap: int = ECHO_GAP) -> Iterator[Item]:
    """Each item, and again `gap` and twice `gap` new items later, when the network has forgotten it."""
    recent: deque[Item] = deque(maxlen=2 * gap + 1)
    for item in items:
        recent.appendleft(item)
        yield from (recent[age] for age in range(0, len(recent), gap))


def batches(
    sources: Sequence[tuple[Examples, float]], space: int | None, stride: int, batch_size: int, seed: int
) -> tf.data.Dataset:
    """Each source has its share of the columns, and a batch mixes them all.

    `space` is that class's number, or None where examples have one size and cannot share a row.
    """
    counts = np.array([share / examples.width for examples, share in sources])
    datasets = [examples.dataset for examples, _ in sources]
    mixed = tf.data.Dataset.sample_from_datasets(datasets, (counts / counts.sum()).tolist(), seed)
    if space is not None and len(sources) > 1:
        mixed = _in_rows(mixed, space, min(ROW_WIDTH, batch_size * BATCH_WIDTH), seed)
    mixed = mixed.map(lambda image, labels: (image, (labels, tf.size(labels), tf.shape(image)[1] // stride)))
    if space is None:
        mixed = mixed.padded_batch(batch_size)
    else:
        widths = _bucket_widths()
        fewest = min(batch_size, 2)  # see `prefer_onednn`
        sizes = [max(fewest, round(batch_size * BATCH_WIDTH / width)) for width in widths]
        mixed = mixed.bucket_by_sequence_length(
            lambda image, _: tf.shape(image)[1], [width + 1 for width in widths], [*sizes, fewest]
        )
    return mixed.map(lambda images, targets: (tf.cast(images, tf.float32) / 255, targets)).prefetch(
        PREFETCHED
    )


def _in_rows(examples: tf.data.Dataset, space: int, width: int, seed: int) -> tf.data.Dataset:
    """Words and lines side by side, so that they share batches and little is spent on padding."""
    image_shape = examples.element_spec[0].shape

    def with_sizes(image: tf.Tensor, labels: tf.Tensor) -> tuple:
        return image, tf.shape(image)[1], labels, tf.size(labels)

    def pack(*padded: tf.Tensor) -> tuple:
        return tuple(tf.numpy_function(packed, [*padded, space, width], PADDED_TYPES, False))

    rows = examples.map(with_sizes).padded_batch(PACKED).map(pack)
    return _unpadded(rows, image_shape).shuffle(PACKED, seed)


def _unpadded(padded: tf.data.Dataset, image_shape: Sequence[int | None]) -> tf.data.Dataset:
    def cut(image: tf.Tensor, columns: tf.Tensor, labels: tf.Tensor, count: tf.Tensor) -> tuple:
        return tf.ensure_shape(image[:, :columns], image_shape), tf.ensure_shape(labels[:count], [None])

    return padded.unbatch().map(cut)


def _bucket_widths() -> list[int]:
    widths = [2 * WIDTH_STEP]
    while widths[-1] < WIDEST:
        widths.append(
            max(widths[-1] + WIDTH_STEP, int(widths[-1] * BUCKET_GROWTH) // WIDTH_STEP * WIDTH_STEP)
        )
    return sorted({width for width in widths if not 1 < width / ROW_WIDTH < 1.05} | {ROW_WIDTH, BATCH_WIDTH})
