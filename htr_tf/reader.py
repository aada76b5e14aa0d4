"""From a file to a Document."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from htr_tf.document import Document
from htr_tf.errors import InputError
from htr_tf.images import Source, open_pages
from htr_tf.models import AUTO
from htr_tf.options import ReadingOptions
from htr_tf.pipeline import Pipeline
from htr_tf.recognition.reading import Reading


class Reader:
    """Reads images, TIFFs and PDFs. Making one loads the models, so keep it; threads may share it.

    `options` are the fields of `ReadingOptions`. `threads` is for the recogniser; by default one a core.
    """

    def __init__(self, model: str | Path = AUTO, *, threads: int | None = None, **options: Any) -> None:
        self.options = ReadingOptions(model, **options)
        self.pipeline = Pipeline(self.options, threads)
        self.model, self.unit = self.pipeline.model, self.pipeline.unit

    @property
    def fingerprint(self) -> str:
        """Two readers with the same fingerprint give the same results."""
        return self.pipeline.fingerprint

    def read(self, source: Source, progress: Callable[[int, int], None] | None = None) -> Document:
        """Takes a path, bytes, a file object, a PIL image or an RGB array. Calls `progress(done, pages)`."""
        with open_pages(source) as images:
            document = Document(images.name, self.model.name, origin=images.origin)
            for number, image in enumerate(images, 1):
                document.pages.append(self.pipeline.read_page(image, number))
                if progress:
                    progress(number, len(images))
        document.model = document.main_model
        return document

    def read_crops(self, images: Sequence[np.ndarray]) -> list[Reading]:
        """Reads uint8 RGB or grey arrays that each hold one word, line or letter."""
        return self.pipeline.read_crops(images)

    def recognise(self, source: Source, segmentation: Document) -> Document:
        """Reads the lines of an existing segmentation afresh, keeping its regions, ids and geometry."""
        with open_pages(source) as images:
            if len(images) != len(segmentation.pages):
                raise InputError(
                    f"{images.name}: has {len(images)} pages, "
                    f"but its segmentation has {len(segmentation.pages)}"
                )
            pages = [self.pipeline.read_lines(*pair) for pair in zip(images, segmentation.pages, strict=True)]
            document = Document(images.name, self.model.name, pages, images.origin)
        document.model = document.main_model
        return document

    def detector_steps(self, image: np.ndarray) -> dict[str, np.ndarray]:
        """Grey pictures of what the detectors see on the upright page, by title."""
        return self.pipeline.detector_steps(image)
