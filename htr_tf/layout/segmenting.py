"""The layout stage: which segmenter, and what is done around it whichever it is."""

from pathlib import Path

import numpy as np

from htr_tf.errors import ModelError, UsageError
from htr_tf.geometry.boxes import WordBox, text_height
from htr_tf.layout import SEGMENTERS
from htr_tf.layout.blocks import MAIN, TABLE, Block, Segmenter
from htr_tf.layout.regions import BasicSegmenter
from htr_tf.layout.spreads import Spine, find_spine, leaves
from htr_tf.layout.tables import Tables, find_tables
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


def lay_out(
    boxes: list[WordBox], page: np.ndarray, segmenter: Segmenter, with_red: np.ndarray | None = None
) -> tuple[list[Block], np.ndarray]:
    """The blocks of a cleaned, upright image in reading order, and the image to read them from.

    `with_red` is the image before its red ink was set apart: a segmenter has to see stamps and initials.
    """
    shown = page if with_red is None else with_red
    spine = find_spine(boxes, page)
    whole = find_tables(boxes, page)
    if spine is None or any(_lies_across(table, whole, spine) for table in whole.blocks):
        return _lay_out_page(whole, shown, segmenter)
    blocks, readable = [], np.full_like(page, 255)
    for leaf, seen in zip(leaves(boxes, page, spine), leaves(boxes, shown, spine), strict=True):
        own, picture = _lay_out_page(find_tables(leaf.boxes, leaf.page), seen.page, segmenter)
        blocks += [block.transformed(np.array([[1.0, 0, leaf.left], [0, 1, 0]])) for block in own]
        place = readable[:, leaf.left : leaf.left + picture.shape[1]]
        np.minimum(place, picture, out=place)
    return blocks, readable


def _lies_across(table: Block, tables: Tables, spine: Spine) -> bool:
    """What looked like a spine is the table's lane or rule. Two tables beside a shadow stay two."""
    assert table.polygon is not None
    offsets = spine.offsets(table.polygon)
    return bool(
        offsets.min() < -spine.reach
        and offsets.max() > spine.reach
        and (not spine.reach or table in tables.ruled)
    )


def _lay_out_page(tables: Tables, page: np.ndarray, segmenter: Segmenter) -> tuple[list[Block], np.ndarray]:
    """The segmenter puts the tables in order too: it is given lines that stand in for them."""
    table_of = {box: table for table in tables.blocks for box in _stand_ins(table)}
    blocks: list[Block] = []
    readable = tables.page
    for block in segmenter.segment(tables.other_boxes + list(table_of), page):
        if any(box in table_of for box in block.boxes):
            blocks += _with_tables(block, table_of)
        elif block.type.startswith(TABLE):
            likely = find_tables(block.boxes, readable, is_likely=True)
            rest, readable = _lay_out_page(likely, readable, BasicSegmenter())
            blocks += rest
        else:
            blocks.append(block)
    return list(dict.fromkeys(blocks + tables.blocks)), readable


def _stand_ins(table: Block) -> list[WordBox]:
    assert table.polygon is not None
    top_left, top_right, bottom_right, bottom_left = table.polygon
    height = text_height(table.boxes)
    count = max(round(float(np.linalg.norm(bottom_left - top_left)) / (1.5 * height)), 2)
    starts, ends = (
        np.linspace(top, bottom, 2 * count + 1)[1::2]
        for top, bottom in ((top_left, bottom_left), (top_right, bottom_right))
    )
    return [
        WordBox(start, end, height / 2, height / 2, height / 2)
        for start, end in zip(starts, ends, strict=True)
    ]


def _with_tables(block: Block, table_of: dict[WordBox, Block]) -> list[Block]:
    """The block's lines before, between and after its tables, and those."""
    parts: list[Block] = []
    for line in block.lines:
        parts += [table_of[box] for box in line if box in table_of and table_of[box] not in parts]
        if words := [box for box in line if box not in table_of]:
            if not parts or parts[-1].cells:
                parts.append(Block(MAIN if block.type.startswith(TABLE) else block.type, []))
            parts[-1].lines.append(words)
    return parts
