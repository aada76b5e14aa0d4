"""A compact EAST: a residual trunk down to stride 32, merged back up to stride 4, and a branch for ink."""

import math

import keras
from keras import KerasTensor, layers

from htr_tf.detection.ink_maps import KINDS

INPUT_SCALE = 1 / 64
MAX_DISTANCE = 512.0  # pixels from a point to a side of its box
MAX_ANGLE = math.pi / 4
# The score, the four distances and the angle are the sigmoids of their logits, times SPANS, plus LEAST.
SPANS, LEAST = (1.0, *[MAX_DISTANCE] * 4, 2 * MAX_ANGLE), (*[0.0] * 5, -MAX_ANGLE)
HEAD, INK_HEAD = "maps", "ink_maps"
NORM_SUFFIX = "_norm"  # names the batch norm that follows a convolution

_TRUNK = ((32, 1), (64, 1), (96, 1), (128, 2))  # channels, residual blocks
_HEAD_BIAS = (-2.0, -3.5, -2.5, -3.5, -2.5, 0.0)  # little text, in word-sized boxes
_INK_BIAS = (0, 0.6, 0, 0.6, 0, -1, -1.5, *[-5] * len(KINDS))  # mostly upright, and of no special kind


def build_east() -> keras.Model:
    """RGB minus its mean to two sets of logits.

    The first, at stride 4, has the score, the distances to top, right, bottom and left, and the angle.
    The second, at stride 8, has the channels of `ink_maps.Map`.
    """
    image = keras.Input((None, None, 3), name="image")
    x = _activated(layers.Rescaling(INPUT_SCALE)(image), 16, "stem", stride=2)
    skips, merged = [], []
    for level, (channels, blocks) in enumerate(_TRUNK):
        x = _activated(x, channels, f"down{level}", stride=2)
        for block in range(blocks):
            y = _activated(x, channels, f"down{level}_{block}a")
            x = layers.ReLU()(layers.Add()([x, _convolve(y, channels, f"down{level}_{block}b")]))
        skips.append(x)
    for level, skip in reversed(list(enumerate(skips[:-1]))):
        merged.append(layers.Concatenate()([layers.UpSampling2D()(x), skip]))
        x = _activated(merged[-1], skip.shape[-1], f"merge{level}", kernel=1)
        x = _activated(x, skip.shape[-1], f"up{level}")
    # Its own way up from the trunk, so that it takes no room from the words.
    wide = _activated(merged[0], 64, "ink_wide", kernel=1)
    ink = _activated(
        layers.Concatenate()([layers.UpSampling2D()(wide), merged[1]]), 48, "ink_merge", kernel=1
    )
    ink = _activated(ink, 48, "ink_up")
    return keras.Model(image, [_head(x, _HEAD_BIAS, HEAD), _head(ink, _INK_BIAS, INK_HEAD)], name="east")


def with_ink_maps(network: keras.Model) -> keras.Model:
    """A detector of 0.2.0 has none. Its words stay as they are."""
    if len(network.outputs) > 1:
        return network
    grown = build_east()
    for layer in network.layers:
        if layer.weights:
            grown.get_layer(layer.name).set_weights(layer.get_weights())
    return grown


def _head(x: KerasTensor, bias: tuple[float, ...], name: str) -> KerasTensor:
    head = layers.Conv2D(len(bias), 1, kernel_initializer="zeros", name=name, dtype="float32")
    logits = head(x)
    head.bias.assign(keras.ops.convert_to_tensor(bias, "float32"))
    return logits


def _activated(x: KerasTensor, channels: int, name: str, stride: int = 1, kernel: int = 3) -> KerasTensor:
    return layers.ReLU()(_convolve(x, channels, name, stride, kernel))


def _convolve(x: KerasTensor, channels: int, name: str, stride: int = 1, kernel: int = 3) -> KerasTensor:
    x = layers.Conv2D(channels, kernel, stride, "same", use_bias=False, name=name)(x)
    return layers.BatchNormalization(momentum=0.95, name=name + NORM_SUFFIX)(x)
