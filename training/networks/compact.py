"""Our recogniser: convolutions, a maximum over the height, then blocks that mix neighbouring frames."""

import keras
from keras import layers

from training.networks.sizes import INPUT, SIZES, Size

RESIDUAL = "residual"  # opens the names of those blocks' layers, so that growth can tell them apart


def build_recogniser(classes: int, size: str | Size = "compact") -> keras.Model:
    """Ink (batch, 48, width, 1) to logits (batch, width / 4, classes)."""
    stages, context_blocks, expansion, dropout = SIZES[size] if isinstance(size, str) else size
    x = ink = keras.Input((INPUT.height, None, 1), name="ink")
    for number, stage in enumerate(stages):
        x = layers.ReLU()(_convolve(x, stage.filters, stage.strides))
        if stage.has_residual_block:
            x = _residual_block(x, f"{RESIDUAL}_{number}")
    x = keras.ops.max(x, axis=1)
    for _ in range(context_blocks):
        x = _context_block(x, expansion, dropout)
    return keras.Model(ink, layers.Dense(classes, name="logits")(layers.LayerNormalization()(x)))


def _convolve(
    x: keras.KerasTensor,
    filters: int,
    strides: tuple[int, int] = (1, 1),
    scale: str = "ones",
    name: str | None = None,
) -> keras.KerasTensor:
    x = layers.Conv2D(filters, 3, strides, "same", use_bias=False, name=name)(x)
    return layers.BatchNormalization(gamma_initializer=scale, name=name and f"{name}_norm")(x)


def _residual_block(x: keras.KerasTensor, name: str) -> keras.KerasTensor:
    """It starts as the identity."""
    inner = layers.ReLU()(_convolve(x, x.shape[-1], name=f"{name}_a"))
    return layers.ReLU()(x + _convolve(inner, x.shape[-1], scale="zeros", name=f"{name}_b"))


def _context_block(x: keras.KerasTensor, expansion: int, dropout: float) -> keras.KerasTensor:
    width = x.shape[-1]
    mixed = layers.LayerNormalization()(layers.DepthwiseConv1D(9, padding="same")(x))
    mixed = layers.Dense(width)(layers.Dense(expansion * width, activation="relu")(mixed))
    return x + layers.Dropout(dropout)(mixed)
