"""`htr-tf read`: its options, and the combinations that make no sense."""

import os
from pathlib import Path
from typing import Annotated

import typer

from htr_tf.cli.options import with_reading_options
from htr_tf.cli.terminal import check_printable
from htr_tf.errors import UsageError
from htr_tf.formats import FORMATS, find_format
from htr_tf.options import ReadingOptions

_STREAMABLE = ("text", "flowing", "json")


@with_reading_options()
def read(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT", help="Images, PDFs, or folders of them.", readable=False)
    ],
    options: ReadingOptions,
    format: Annotated[
        str, typer.Option("--format", "-f", metavar=f"<{'|'.join(FORMATS)}>", help="The kind of result.")
    ] = "text",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Write one file an input; run again to resume."),
    ] = None,
    boxes: Annotated[
        bool, typer.Option("--boxes", help="Also write each page with its boxes drawn.")
    ] = False,
    templates: Annotated[
        bool, typer.Option("--templates", help="Also draw Kannada or Tamil lines beside their printed form.")
    ] = False,
    segmentation: Annotated[
        str | None,
        typer.Option(
            metavar="beside|DIR|FILE",
            help="Read afresh the lines of the ALTO, PAGE or JSON file that has each image's stem.",
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Files read at once.", show_default="one a core")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read on this Dask cluster instead.")
    ] = None,
) -> None:
    """Read handwriting in files and folders."""
    several = len(inputs) > 1 or os.path.isdir(inputs[0])  # noqa: PTH112 (Path.is_dir can raise)
    find_format(format)
    if output is None:
        check_printable(format)
        if boxes or templates:
            raise UsageError(
                f"--{'boxes' if boxes else 'templates'} writes pictures, so it needs --output DIR"
            )
        if several and format not in _STREAMABLE:
            raise UsageError(f"several {format} files cannot share standard output: give --output DIR")
    elif output.is_file():
        raise UsageError(f"--output takes a folder, and {output} is a file")
    if segmentation not in (None, "beside") and not Path(segmentation).is_dir():
        if not Path(segmentation).is_file():
            raise UsageError(f"--segmentation takes `beside`, a folder or a file; {segmentation} is none")
        if several:
            raise UsageError("several inputs need --segmentation beside, or a folder")
    if workers and scheduler:
        raise UsageError("--workers is for this machine; with --scheduler the cluster sets their number")

    from htr_tf.batch.jobs import Recipe
    from htr_tf.cli.run import Run

    recipe = Recipe(options.portable(), format, boxes, templates)
    raise typer.Exit(Run(inputs, several, recipe, segmentation, workers, scheduler).to(output))
