"""The reading options, as the library, the command line, the server and the app all take them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from htr_tf.layout import DEFAULT_SEGMENTER
from htr_tf.models import DEFAULT_MODEL


@dataclass(frozen=True)
class ReadingOptions:
    model: str | Path = DEFAULT_MODEL  # a shipped name or a model folder
    unit: str | None = None  # "page", or "line" or "letter" where each image is just that
    detector: str = "east"  # or "morphology"
    east_graph: str | Path | None = None  # another frozen EAST graph, or the folder of a trained detector
    segmenter: str | Path = DEFAULT_SEGMENTER  # "trained", "basic" or the folder of a layout model
    regions: str | Sequence[str] = ()  # the types of region to keep, such as ["MainZone"]; by default all
    decoder: str = "beam"  # or "greedy", which uses no language model
    language: str | None = None  # only this language's letters; by default it is told from the page
    names: str | Path | None = None  # a text file of words to expect, one a line
    word_list: str | Path | None = None  # for a hidden Markov model, a text file of the words it may read
