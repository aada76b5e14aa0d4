"""The work on one file, the same in this process, in a worker process and on a cluster."""

import io
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from htr_tf import formats
from htr_tf.document import Document
from htr_tf.errors import HtrError, InputError, ModelError
from htr_tf.options import ReadingOptions

if TYPE_CHECKING:
    from htr_tf.reader import Reader

BOXES, TEMPLATES = "boxes", "templates"
BOXES_SIDE = 2400  # enough to check boxes by, and a long book's pictures still fit in memory

# For each kind of result (the format, BOXES, TEMPLATES), its files' contents by the ending of their names.
Files = dict[str, dict[str, bytes]]
Outcome = Files | HtrError


@dataclass(frozen=True)
class Recipe:
    """What is done to every file of a run."""

    options: ReadingOptions
    format: str
    boxes: bool = False
    templates: bool = False
    fingerprint: str = ""  # of the Reader that these options made where the run started

    def reader(self, threads: int | None = None) -> "Reader":
        from htr_tf.reader import Reader

        return Reader(**vars(self.options), threads=threads)


@dataclass(frozen=True)
class Job:
    source: Path
    stem: str  # of its results, relative to the output folder
    segmentation: tuple[Path, ...] | None = None  # the files that hold its lines; None: detect them
    stamp: str = ""  # changes with anything that decides the result


def perform(
    job: Job, recipe: Recipe, reader: "Reader", progress: Callable[[int, int], None] | None = None
) -> Outcome:
    """What is wrong with the file is returned. What is wrong with the model is raised."""
    try:
        if job.segmentation is None:
            document = reader.read(job.source, progress)
        else:
            document = reader.recognise(job.source, _segmentation(job.source, job.segmentation))
        files = {recipe.format: formats.export_files(document, recipe.format, "")}
        if recipe.templates:
            from htr_tf.recognition.hmm.templates import template_files

            files[TEMPLATES] = template_files(document, reader.model)
        return files | {BOXES: _drawn_pages(document)} if recipe.boxes else files
    except ModelError:
        raise
    except HtrError as error:
        return error if str(job.source) in str(error) else type(error)(f"{job.source}: {error}")
    except Exception as error:  # one file must not end a run of a million
        return InputError(f"{job.source}: could not be read ({type(error).__name__}: {error})")


_loading = threading.Lock()


def perform_in_worker(job: Job, recipe: Recipe, threads: int = 1) -> Outcome:
    with _loading:
        reader = _worker_reader(recipe, threads)
    return perform(job, recipe, reader)


@lru_cache(maxsize=2)
def _worker_reader(recipe: Recipe, threads: int) -> "Reader":
    import cv2

    cv2.setNumThreads(threads)
    reader = recipe.reader(threads)
    if reader.fingerprint != recipe.fingerprint:
        raise ModelError(f"{recipe.options.model}: a worker has another version of this model, or of htr-tf")
    return reader


def _segmentation(source: Path, paths: tuple[Path, ...]) -> Document:
    if not paths:
        raise InputError(f"{source}: found no {source.stem}.xml or {source.stem}.json that holds its lines")
    documents = [formats.load(path) for path in paths]
    return replace(documents[0], pages=[page for document in documents for page in document.pages])


def _drawn_pages(document: Document) -> dict[str, bytes]:
    from PIL import Image

    from htr_tf.drawing import draw_boxes
    from htr_tf.images import open_pages

    assert document.origin is not None
    files = {}
    with open_pages(document.origin) as images:
        for place, page in enumerate(document.pages, 1):
            picture = Image.fromarray(draw_boxes(images[(page.number or place) - 1], page))
            picture.thumbnail((BOXES_SIDE, BOXES_SIDE))
            picture.save(content := io.BytesIO(), "JPEG", quality=85)
            files[f"-{place:04}.boxes.jpg" if len(document.pages) > 1 else ".boxes.jpg"] = content.getvalue()
    return files
