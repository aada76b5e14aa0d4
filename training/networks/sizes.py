"""The input and the sizes of our recogniser. Options are checked against them before TensorFlow loads."""

from typing import NamedTuple

from htr_tf.models import InputConvention

INPUT = InputConvention("ink", 48)


class Stage(NamedTuple):
    filters: int
    strides: tuple[int, int] = (1, 1)
    has_residual_block: bool = False


class Size(NamedTuple):
    stages: list[Stage]
    context_blocks: int
    expansion: int = 2  # a context block's hidden layer is so many times as wide as its input
    dropout: float = 0.0


_SLIM = [Stage(16, (2, 2)), Stage(48, (2, 2)), Stage(48), Stage(96, (2, 1)), Stage(96), Stage(160, (2, 1))]
_WIDE = [
    *(Stage(32, (2, 2)), Stage(64, (2, 2)), Stage(64, has_residual_block=True)),
    *(Stage(128, (2, 1)), Stage(128, has_residual_block=True), Stage(160, (2, 1))),
]
# Each contains those before it. All end in 160 features, as more would change every layer normalisation.
SIZES = {
    "compact": Size(_SLIM, context_blocks=4),
    "deep": Size(_SLIM, context_blocks=7),
    "deeper": Size(_SLIM, context_blocks=12),
    "large": Size(_WIDE, context_blocks=12, expansion=3, dropout=0.1),
}
_WIDEST = [
    *(Stage(32, (2, 2)), Stage(96, (2, 2)), Stage(96, has_residual_block=True)),
    *(Stage(192, (2, 1)), Stage(192, has_residual_block=True), Stage(320, (2, 1), has_residual_block=True)),
]
TEACHER = Size(_WIDEST, context_blocks=10, expansion=3, dropout=0.15)  # too slow to read with


def sizes_from(architecture: str) -> list[str]:
    """This architecture, and those into which it can grow."""
    names = list(SIZES)
    return names[names.index(architecture) :] if architecture in SIZES else [architecture]
