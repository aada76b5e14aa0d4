"""The layout stage: which segmenter, and what is done around it whichever it is."""

from pathlib import Path

import numpy as np

from htr_tf.detection.boxes import WordBox
from htr_tf.errors import ModelError, UsageError
from htr_tf.layout import SEGMENTERS
from htr_tf.layout.blocks import Block, Segmenter
from htr_tf.layout.regions import BasicSegmenter
from htr_tf.models import load_model

LAYOUT_MODEL = "layout"


def open_segmenter(choice: str | Path, threads: int | None = None) -> Segmenter:
    """One of SEGMENTERS, or the folder of a layout model."""
    if choice == "basic":
        return BasicSegmenter()
    if choice != "trained" and not Path(choice).is_dir():
        raise UsageError(
            f"the segmenter must be {', '.join(SEGMENTERS)} or a layout model's folder, not {str(choice)!r}"
        )
    model = load_model(LAYOUT_MODEL if choice == "trained" else Path(choice))
    if model.manifest.kind != "layout":
        raise ModelError(f"{choice}: not a layout model; `python -m training.train layout` makes one")
    from htr_tf.layout.zones import TrainedSegmenter

    return TrainedSegmenter(model, threads)


def lay_out(boxes: list[WordBox], page: np.ndarray, segmenter: Segmenter) -> list[Block]:
    """The blocks of a cleaned, upright image in reading order."""
    return segmenter.segment(boxes, page)
