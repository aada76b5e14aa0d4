"""A small U-shaped network that sees a whole page and gives one map for each type of zone."""

import keras
from keras import KerasTensor, layers

from htr_tf.layout.zone_maps import SIZE, STRIDE

HEAD = "zones"
_CHANNELS = (24, 40, 56, 64, 64)  # at strides 4 to 64


def build_layout(types: int) -> keras.Model:
    """Ink to logits. Each type has its own sigmoid, as a stamp or an initial lies inside other zones."""
    page = keras.Input((*SIZE, 3), name="page")
    x = layers.ReLU()(_convolve(page, _CHANNELS[0], 6, STRIDE))
    skips = [x]
    for channels in _CHANNELS[1:]:
        x = layers.ReLU()(_convolve(x, channels, 3, 2))
        x = layers.ReLU()(layers.Add()([x, _convolve(x, channels)]))
        skips.append(x)
    for skip in reversed(skips[:-1]):
        x = _with_profiles(x)
        x = layers.Add()([layers.UpSampling2D()(_convolve(x, skip.shape[-1], 1)), skip])
        x = layers.ReLU()(_convolve(x, skip.shape[-1]))
    rare = keras.initializers.Constant(-4.0)
    return keras.Model(page, layers.Conv2D(types, 1, bias_initializer=rare, name=HEAD)(x), name="layout")


def _with_profiles(x: KerasTensor) -> KerasTensor:
    """Tells each cell what its whole row and column hold: a gutter is faint in any one place."""
    _, height, width, channels = x.shape
    rows = _convolve(layers.AveragePooling2D((1, width))(x), channels, (7, 1))
    columns = _convolve(layers.AveragePooling2D((height, 1))(x), channels, (1, 7))
    return layers.ReLU()(layers.Add()([x, rows, columns]))


def _convolve(
    x: KerasTensor, channels: int, kernel: int | tuple[int, int] = 3, stride: int = 1
) -> KerasTensor:
    x = layers.Conv2D(channels, kernel, stride, "same", use_bias=False)(x)
    return layers.BatchNormalization(momentum=0.95)(x)
