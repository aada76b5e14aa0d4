"""`htr_tf.recognition.inputs` in TensorFlow ops, function for function. Images hold levels from 0 to 255."""

from collections.abc import Sequence

import tensorflow as tf

from htr_tf.geometry import pixels
from htr_tf.models import InputConvention
from htr_tf.recognition import inputs

_GREY_WEIGHTS = [[9798 / 2**15], [19235 / 2**15], [3735 / 2**15]]  # OpenCV's, so the levels are the same


def network_input(crop: tf.Tensor, convention: InputConvention) -> tf.Tensor:
    """A uint8 RGB crop of either polarity, as float32 (height, width, channels) in 0..1."""
    crop = _without_mask(tf.cast(crop, tf.float32))
    grey = to_grey(crop)
    is_light_on_dark = _is_light_on_dark(grey)
    grey = tf.where(is_light_on_dark, 255 - grey, grey)
    rows = _rows_without_margins(grey)
    grey = grey[rows]
    if convention.style == "stretched":
        rgb = crop[rows]
        size = [convention.height, convention.width or convention.height]
        return (
            tf.round(tf.image.resize(tf.where(is_light_on_dark, 255 - rgb, rgb), size, antialias=True)) / 255
        )
    if convention.style == "letter":
        return _letter_box(grey, convention.height, convention.width)[..., None]
    ink = _scaled_ink(grey, convention.height)
    right = inputs.MARGIN + -(tf.shape(ink)[1] + 2 * inputs.MARGIN) % inputs.WIDTH_STEP
    return tf.pad(ink, [[0, 0], [inputs.MARGIN, right]])[..., None] / 255


def to_grey(rgb: tf.Tensor) -> tf.Tensor:
    levels = tf.matmul(tf.reshape(tf.cast(rgb, tf.float32), [-1, 3]), _GREY_WEIGHTS)
    return tf.reshape(tf.floor(levels + 0.5), tf.shape(rgb)[:2])


def percentiles(levels: tf.Tensor, percents: Sequence[float]) -> list[tf.Tensor]:
    """NumPy's, for whole levels: from a histogram, which is quicker than a sort."""
    flat = tf.reshape(tf.cast(levels, tf.int32), [-1])
    counts = tf.raw_ops.Bincount(arr=flat, size=256, weights=tf.zeros([0], tf.int32))
    up_to = tf.cast(tf.cumsum(counts), tf.float64)
    ranks = tf.constant(percents, tf.float64) / 100 * (up_to[-1] - 1)
    below, above = (
        tf.cast(tf.searchsorted(up_to, rank, side="right"), tf.float32)
        for rank in (tf.floor(ranks), tf.math.ceil(ranks))
    )
    return tf.unstack(below + (above - below) * tf.cast(ranks % 1, tf.float32), len(percents))


def _without_mask(crop: tf.Tensor) -> tf.Tensor:
    grey = to_grey(crop)
    black = tf.cast(grey <= inputs.MASK_LEVEL, tf.float32)
    edge = tf.maximum(tf.math.cumprod(black), tf.math.cumprod(black, reverse=True))
    mask = tf.nn.max_pool2d(edge[None, ..., None], inputs.MASK_RIM, 1, "SAME")[0, ..., 0]
    narrowed = tf.reduce_mean(tf.reduce_max(edge, 0) - tf.reduce_min(edge, 0))

    def filled() -> tf.Tensor:
        darkest, paper = percentiles(grey[mask == 0], [pixels.INK_PERCENTILE, 50])
        ink = tf.reduce_mean(black[mask == 0])
        is_clear = (ink <= inputs.BILEVEL) | (narrowed >= inputs.MASKED_COLUMNS_IF_BILEVEL)
        is_mask = (paper - darkest >= pixels.MIN_CONTRAST) & (ink <= inputs.MOST_INK) & is_clear
        return tf.where(is_mask & (mask[..., None] > 0), tf.floor(paper), crop)

    may_be_mask = (narrowed >= inputs.MASKED_COLUMNS) & (1 - tf.reduce_mean(mask) >= inputs.LEAST_KEPT)
    return tf.cond(may_be_mask, filled, lambda: crop)


def _is_light_on_dark(grey: tf.Tensor) -> tf.Tensor:
    darkest, paper, lightest = percentiles(grey, [pixels.INK_PERCENTILE, 50, 100 - pixels.INK_PERCENTILE])
    return lightest - paper > 2 * (paper - darkest)


def _rows_without_margins(grey: tf.Tensor) -> slice:
    rows = _inked_span(tf.math.count_nonzero(_to_ink(grey) > 127, 1))  # one row, if there is no ink
    height, whole = rows.stop - rows.start, tf.shape(grey, tf.int64)[0]
    is_loose = (height >= inputs.MIN_LINE_ROWS) & (2 * height < whole)
    margin = tf.where(is_loose, height // 4, whole)
    return slice(tf.maximum(rows.start - margin, 0), rows.stop + margin)


def _scaled_ink(grey: tf.Tensor, height: int) -> tf.Tensor:
    width = tf.minimum(tf.shape(grey)[1] * height / tf.shape(grey)[0], inputs.MAX_WIDTH)
    return _to_ink(tf.round(_resize(grey, width, tf.constant(height, tf.float64))))


def _to_ink(grey: tf.Tensor) -> tf.Tensor:
    darkest, paper = percentiles(grey, [pixels.INK_PERCENTILE, pixels.PAPER_PERCENTILE])
    levels = (paper - grey) * 255 / tf.maximum(paper - darkest, pixels.MIN_CONTRAST)
    return tf.floor(tf.clip_by_value(levels, 0, 255))


def _letter_box(grey: tf.Tensor, height: int, width: int | None) -> tf.Tensor:
    shape = [height, width or height]
    ink = tf.maximum(percentiles(grey, [pixels.PAPER_PERCENTILE])[0] - grey, 0)

    def centred() -> tf.Tensor:
        marked = tf.cast(ink > inputs.LETTER_THRESHOLD * tf.reduce_max(ink), tf.int32)
        box = ink[_inked_span(tf.reduce_sum(marked, 1)), _inked_span(tf.reduce_sum(marked, 0))]
        size = tf.cast(tf.shape(box), tf.float64)
        size *= tf.constant(inputs.LETTER_FILL * height, tf.float64) / (
            size[0] if width else tf.reduce_max(size)
        )
        box = _resize(box, tf.minimum(size[1], inputs.LETTER_FILL * shape[1]), size[0])
        spare = shape - tf.shape(box)
        return tf.pad(box / tf.maximum(tf.reduce_max(box), 1), tf.stack([spare // 2, spare - spare // 2], 1))

    letter = tf.cond(tf.reduce_max(ink) < pixels.MIN_CONTRAST, lambda: tf.zeros(shape), centred)
    return tf.ensure_shape(letter, shape)


def _inked_span(counts: tf.Tensor) -> slice:
    share = tf.cumsum(counts) / tf.reduce_sum(counts)
    count = tf.math.count_nonzero
    return slice(count(share <= inputs.LETTER_SPECKS), count(share < 1 - inputs.LETTER_SPECKS) + 1)


def _resize(grey: tf.Tensor, width: tf.Tensor, height: tf.Tensor) -> tf.Tensor:
    size = tf.maximum(tf.cast(tf.round(tf.stack([height, width])), tf.int32), 1)
    image = grey[None, ..., None]
    resized = tf.cond(
        height < tf.cast(tf.shape(grey)[0], tf.float64),
        lambda: tf.raw_ops.ResizeArea(images=image, size=size),
        lambda: tf.raw_ops.ResizeBilinear(images=image, size=size, half_pixel_centers=True),
    )
    return resized[0, ..., 0]
