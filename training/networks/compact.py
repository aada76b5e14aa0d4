"""Our recogniser: convolutions, a maximum over the height, then blocks that mix neighbouring frames."""

from typing import NamedTuple

import keras
from keras import layers

from htr_tf.models import InputConvention

INPUT = InputConvention("ink", 48)


class Stage(NamedTuple):
    filters: int
    strides: tuple[int, int] = (1, 1)
    residual_blocks: int = 0


class Size(NamedTuple):
    stages: list[Stage]
    context_blocks: int
    dropout: float


_SLIM = [Stage(16, (2, 2)), Stage(48, (2, 2)), Stage(48), Stage(96, (2, 1)), Stage(96), Stage(160, (2, 1))]
SIZES = {
    "compact": Size(_SLIM, context_blocks=4, dropout=0.0),
    "deep": Size(_SLIM, context_blocks=7, dropout=0.0),
    "deeper": Size(_SLIM, context_blocks=12, dropout=0.0),
    "large": Size(
        [Stage(32, (2, 2)), Stage(32), Stage(64, (2, 2), 2), Stage(128, (2, 1), 2), Stage(256, (2, 1))],
        context_blocks=6,
        dropout=0.1,
    ),
}


def build_recogniser(classes: int, size: str = "compact") -> keras.Model:
    """Ink (batch, 48, width, 1) to logits (batch, width / 4, classes)."""
    stages, context_blocks, dropout = SIZES[size]
    x = ink = keras.Input((INPUT.height, None, 1), name="ink")
    for stage in stages:
        x = layers.ReLU()(_convolve(x, stage.filters, stage.strides))
        for _ in range(stage.residual_blocks):
            inner = layers.ReLU()(_convolve(x, stage.filters))
            x = layers.ReLU()(x + _convolve(inner, stage.filters, scale=0.2))
    x = keras.ops.max(x, axis=1)
    for _ in range(context_blocks):
        x = _context_block(x, dropout)
    return keras.Model(ink, layers.Dense(classes, name="logits")(layers.LayerNormalization()(x)))


def _convolve(
    x: keras.KerasTensor, filters: int, strides: tuple[int, int] = (1, 1), scale: float = 1.0
) -> keras.KerasTensor:
    x = layers.Conv2D(filters, 3, strides, "same", use_bias=False)(x)
    return layers.BatchNormalization(gamma_initializer=keras.initializers.Constant(scale))(x)


def _context_block(x: keras.KerasTensor, dropout: float) -> keras.KerasTensor:
    width = x.shape[-1]
    mixed = layers.LayerNormalization()(layers.DepthwiseConv1D(9, padding="same")(x))
    mixed = layers.Dense(width)(layers.Dense(2 * width, activation="relu")(mixed))
    return x + layers.Dropout(dropout)(mixed)
