"""`htr-tf read`: its options, and the combinations that make no sense."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from htr_tf.cli.options import with_reading_options
from htr_tf.cli.standard_output import check_standard_output
from htr_tf.cli.styles import Highlights, ToLatin
from htr_tf.errors import UsageError
from htr_tf.formats import FORMATS, check_combines, find_format
from htr_tf.options import ReadingOptions
from htr_tf.paging.selection import Selection
from htr_tf.system.terminal import say

if TYPE_CHECKING:
    from htr_tf.paging.guarded import GuardedReader
    from htr_tf.paging.workers import Runner

_STREAMABLE = ("text", "flowing", "json")


@with_reading_options()
def read(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT", help="Images, PDFs, ZIPs of scans, or folders of them.", readable=False
        ),
    ],
    options: ReadingOptions,
    format: Annotated[
        list[str] | None,
        typer.Option(
            "--format",
            "-f",
            metavar="NAME",
            help=f"One of {', '.join(FORMATS)}; may be repeated. "
            "scan-pdf makes a clean scan of a photo, docx-lines keeps the page's lines, "
            "and page-2013 is for Transkribus.",
            show_default="text",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Write one file an input; run again to resume."),
    ] = None,
    pages: Annotated[
        str | None, typer.Option(metavar="1-3,7", help="Only these pages of each file.", show_default="all")
    ] = None,
    combine: Annotated[
        Path | None, typer.Option(metavar="NAME", help="Write all inputs as one document of this name.")
    ] = None,
    to_latin: ToLatin = False,
    highlights: Highlights = True,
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
        int | None, typer.Option(metavar="N", min=1, help="Pages read at once.", show_default="one a core")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read on this Dask cluster instead.")
    ] = None,
) -> None:
    """Read handwriting in files and folders."""
    inputs, selection = list(dict.fromkeys(inputs)), Selection.of(pages)
    several = len(inputs) > 1 or os.path.isdir(inputs[0])  # noqa: PTH112 (Path.is_dir can raise)
    chosen, name = _formats_and_name(format or [], combine)
    if combine:
        output = (output or Path()) / combine.parent
        if boxes or templates:
            raise UsageError(
                f"--{'boxes' if boxes else 'templates'} is for one result an input, not --combine"
            )
    if output is None:
        check_standard_output(chosen[0])
        if boxes or templates:
            raise UsageError(
                f"--{'boxes' if boxes else 'templates'} writes pictures, so it needs --output DIR"
            )
        if len(chosen) > 1:
            raise UsageError("several formats cannot share standard output: give --output DIR")
        if several and chosen[0] not in _STREAMABLE:
            raise UsageError(f"several {chosen[0]} files cannot share standard output: give --output DIR")
    elif output.is_file():
        raise UsageError(f"--output takes a folder, and {output} is a file")
    if segmentation not in (None, "beside") and not Path(segmentation).is_dir():
        if not Path(segmentation).is_file():
            raise UsageError(f"--segmentation takes `beside`, a folder or a file; {segmentation} is none")
        if several:
            raise UsageError("several inputs need --segmentation beside, or a folder")
    if workers and scheduler:
        raise UsageError("--workers is for this machine; with --scheduler the cluster sets their number")

    from htr_tf.batch.exports import Wanted
    from htr_tf.batch.jobs import Performer
    from htr_tf.batch.planning import list_jobs
    from htr_tf.cli.run import ReadingRun
    from htr_tf.cli.tally import FileCounts

    wanted = Wanted(chosen, boxes, templates, output is not None, to_latin, highlights)
    with _started(options, workers, scheduler, several) as (runner, reader):
        if templates:  # a missing font is named once, before anything is read
            from htr_tf.recognition.hmm.templates import template_font

            template_font("".join(reader.model.manifest.alphabet))
        with FileCounts(list_jobs(inputs) if several else None) as tally:
            performer = Performer(runner, reader, wanted, selection, None if several else tally.show_pages)
            run = ReadingRun(inputs, several, segmentation, performer, tally)
            if output is None:
                run.to_standard_output()
            elif combine:
                run.to_one_document(output, name)
            else:
                run.to_folder(output)
    raise typer.Exit(tally.exit_status)


def _formats_and_name(given: list[str], combine: Path | None) -> tuple[tuple[str, ...], str]:
    """`--combine case.pdf` needs no --format."""
    suffix = combine.suffix.lower() if combine else ""
    implied = [name for name, each in FORMATS.items() if each.suffix == suffix and not each.one_page]
    chosen = tuple(dict.fromkeys(given or implied[:1] or ["text"]))
    for name in chosen:
        (check_combines if combine else find_format)(name)
    if combine and combine.name in ("", ".."):
        raise UsageError("--combine takes the name of the document to write")
    return chosen, (combine.stem if implied else combine.name) if combine else ""


@contextmanager
def _started(
    options: ReadingOptions, count: int | None, scheduler: str | None, several: bool
) -> Iterator[tuple["Runner", "GuardedReader"]]:
    """Any fault in the options or the models is named before an input is touched."""
    from htr_tf.paging.guarded import GuardedReader
    from htr_tf.paging.workers import Workers

    with Workers(count) as workers:
        reader = GuardedReader(workers, options, threads=1 if several else count, spread=True)
        if several and count != 1 and not scheduler:
            workers.start_another("htr_tf.pipeline")
        _ = reader.model
        if not scheduler:
            yield workers, reader
            return
        fingerprint = reader.fingerprint
    from htr_tf.batch.cluster import Cluster

    with Cluster(scheduler, say) as cluster:
        yield cluster, GuardedReader(cluster, options, spread=True, expected_fingerprint=fingerprint)
