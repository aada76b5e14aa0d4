"""`htr-tf check`: pupils' pages against the text that was dictated."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from htr_tf.cli.options import with_reading_options
from htr_tf.errors import UsageError
from htr_tf.options import ReadingOptions


@with_reading_options(without=("unit", "language", "names", "decoder", "word_list", "regions"))
def check(
    dictated: Annotated[
        Path, typer.Argument(metavar="DICTATED.txt", help="The text, or a Word file of it.", readable=False)
    ],
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT", help="The pupils' pages, or folders of them.", readable=False),
    ],
    options: ReadingOptions,
    as_json: Annotated[bool, typer.Option("--json", help="Print the differences as JSON.")] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Write marked pages, sheets to print and an XLSX."
        ),
    ] = None,
    headings: Annotated[
        Literal["kk", "ru", "en"] | None,
        typer.Option(help="The language of the sheets and the XLSX.", show_default="that of the text"),
    ] = None,
) -> None:
    """Mark a class's dictations: list where each page differs from the text."""
    if output and output.is_file():
        raise UsageError(f"--output takes a folder, and {output} is a file")

    from htr_tf.cli.marking import mark

    raise typer.Exit(mark(dictated, inputs, options, as_json, output, headings))
