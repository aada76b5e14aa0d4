"""The options that every command which makes a Reader shares."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from htr_tf.layout import SEGMENTERS

ModelOption = Annotated[
    str, typer.Option("--model", metavar="NAME|DIR", help="A name from `htr-tf models`, or a model folder.")
]
UnitOption = Annotated[
    Literal["page", "line", "letter"] | None,
    typer.Option(
        "--unit",
        help="What an image shows; line also means one word.",
        show_default="page, or letter for a letters model",
    ),
]
DetectorOption = Annotated[
    Literal["east", "morphology"], typer.Option("--detector", help="How the words on a page are found.")
]
EastGraphOption = Annotated[
    Path | None,
    typer.Option("--east-graph", metavar="FILE", help="Another frozen EAST graph, or a detector's folder."),
]
SegmenterOption = Annotated[
    str,
    typer.Option(
        "--segmenter",
        metavar=f"{'|'.join(SEGMENTERS)}|DIR",
        help="What finds the regions: the shipped layout model, the word boxes alone, or your layout model.",
    ),
]
RegionOption = Annotated[
    list[str] | None,
    typer.Option(
        "--region",
        metavar="TYPE",
        help="Keep only such regions, as MainZone or TableZone; may be repeated.",
        show_default="all",
    ),
]
DecoderOption = Annotated[
    Literal["beam", "greedy"],
    typer.Option("--decoder", help="Beam search uses the model's language model; greedy, the ink alone."),
]
WordListOption = Annotated[
    Path | None,
    typer.Option("--word-list", metavar="FILE", help="For a hidden Markov model: read only these words."),
]
