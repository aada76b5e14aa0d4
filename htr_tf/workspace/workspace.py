"""What one owner can do with their pages. No widget or route is known here."""

import io
import threading
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from htr_tf import formats
from htr_tf.document import Document, Line, Page, Region
from htr_tf.drawing import draw_boxes
from htr_tf.folders import data_folder
from htr_tf.formats.zones import ZoneFilter
from htr_tf.geometry.strips import line_crop
from htr_tf.images import open_pages
from htr_tf.layout import DEFAULT_SEGMENTER
from htr_tf.models import DEFAULT_MODEL, Model, shipped_models
from htr_tf.reader import Reader
from htr_tf.recognition import RECOGNISER_KINDS
from htr_tf.workspace.retraining import CorrectedLine, line_pairs, tuned_models
from htr_tf.workspace.store import Store, StoredFile

NO_DETECTOR = "none"
PICTURE_SIDE = 2400

_decoding = threading.Lock()
_loading = threading.Lock()


@dataclass(frozen=True)
class Choice:
    model: str = DEFAULT_MODEL
    detector: str = "east"
    segmenter: str = DEFAULT_SEGMENTER


class Workspace:
    def __init__(self, owner: str) -> None:
        self.store = _store(data_folder(), owner)

    def models(self) -> dict[str, Model]:
        return shipped_recognisers() | {model.name: model for model in tuned_models(self.store)}

    @property
    def choice(self) -> Choice:
        saved = self.store.setting("choice", Choice) or Choice()
        return saved if saved.model in self.models() else replace(saved, model=DEFAULT_MODEL)

    def choose(self, **changes: str) -> None:
        self.store.set_setting("choice", replace(self.choice, **changes))

    def reader(self) -> Reader:
        choice = self.choice
        return reader_for(self.models()[choice.model].folder, choice.detector, choice.segmenter)

    def read(
        self, name: str, content: bytes, reader: Reader, progress: Callable[[int, int], None]
    ) -> StoredFile:
        """Reads, stores and draws a file. A reading that the store has already is not made again."""
        known = self.store.file_with(content)
        pages = self.store.earlier_reading(known, reader.fingerprint) if known else None
        if pages is None:
            upload = io.BytesIO(content)
            upload.name = name
            pages = reader.read(upload, progress).pages
        file = self.store.add(content, reader.fingerprint, Document(name, reader.model.name, pages))
        if file != known:
            for number in range(1, file.page_count + 1):
                self._read_drawn_boxes_again(file, number, reader)
                self.draw(file, number)
                progress(file.page_count, file.page_count)
        return file

    def _read_drawn_boxes_again(self, file: StoredFile, number: int, reader: Reader) -> None:
        """Lines that the user drew and did not type still hold an earlier model's text."""
        sheet = self.store.sheet(file.id, number)
        for line in sheet.base.lines:
            edit = sheet.edit_of(line)
            if edit.former_box and edit.text is None and not edit.deleted:
                fresh = self.read_line(file, number, line, reader)
                with self.store.editing(file.id, number) as current:
                    current.set_box(line.id, fresh)

    def read_line(self, file: StoredFile, number: int, line: Line, reader: Reader) -> Line:
        image = self.image(file, number)
        page = Page(image.shape[1], image.shape[0], [Region("", "MainZone", line.polygon, [line])])
        return reader.recognise(image, Document(file.name, file.model, [page])).pages[0].lines[0]

    def image(self, file: StoredFile, number: int) -> np.ndarray:
        # A page's lines are asked for all at once, and must not each decode it.
        with _decoding:
            return _decoded(self.store.upload_path(file), file.name, number)

    def draw(self, file: StoredFile, number: int) -> None:
        page = self.store.sheet(file.id, number).page
        drawn = draw_boxes(self.image(file, number), page)
        self.store.save_drawn(file, number, jpeg(np.rot90(drawn, -page.rotation // 90)))

    def drawn(self, file: StoredFile, number: int) -> bytes:
        if not self.store.drawn_path(file, number).is_file():
            self.draw(file, number)
        return self.store.drawn_path(file, number).read_bytes()

    def delete(self, file_id: str) -> None:
        self.store.delete(file_id)
        _decoded.cache_clear()

    def export(self, file: StoredFile, format_name: str, regions: Iterable[str] = ()) -> bytes:
        """One file, or a zip of them where the format holds only one page."""
        document, zones = self.store.document(file.id), ZoneFilter(regions)
        document.pages = [zones.applied(page) for page in document.pages]
        files = formats.export_files(document, format_name, Path(file.name).stem)
        return next(iter(files.values())) if len(files) == 1 else _zipped(files.items())

    def corrected_lines(self) -> Iterator[CorrectedLine]:
        for page in reversed(self.store.pages()):
            if page.corrected_lines:
                image = self.image(page.file, page.number)
                for line in self.store.sheet(page.file.id, page.number).corrected_lines:
                    yield CorrectedLine(line_crop(image, line), line.text)

    def training_set(self) -> bytes:
        return _zipped(line_pairs(self.corrected_lines()))


def shipped_recognisers() -> dict[str, Model]:
    models = {model.name: model for model in shipped_models() if model.manifest.kind in RECOGNISER_KINDS}
    return {DEFAULT_MODEL: models[DEFAULT_MODEL]} | models


def reader_for(model_folder: Path, detector: str, segmenter: str) -> Reader:
    with _loading:
        return _reader(model_folder, detector, segmenter)


def jpeg(pixels: np.ndarray, side: int = PICTURE_SIDE) -> bytes:
    picture, content = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail((side, side))
    picture.save(content, "JPEG", quality=85)
    return content.getvalue()


@lru_cache(maxsize=4)
def _reader(model_folder: Path, detector: str, segmenter: str) -> Reader:
    if detector != NO_DETECTOR:
        return Reader(model_folder, detector=detector, segmenter=segmenter)
    usual = _reader(model_folder, Choice().detector, segmenter)
    return Reader(model_folder, unit="line") if usual.unit == "page" else usual


@lru_cache(maxsize=2)
def _decoded(path: Path, name: str, number: int) -> np.ndarray:
    with open_pages(path, name) as pages:
        return pages[number - 1]


_store = lru_cache(maxsize=256)(Store)


def _zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files:
            archive.writestr(name, member)
    return content.getvalue()
