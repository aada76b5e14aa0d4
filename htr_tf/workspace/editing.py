"""Applies a user's changes and transcriptions to stored pages."""

from collections.abc import Sequence
from statistics import mode

from htr_tf.document import Document, Line, Page, Region
from htr_tf.errors import InputError, LimitError, message
from htr_tf.matching.aligning import Alignment, align
from htr_tf.reader import Reader
from htr_tf.workspace.corrections.changes import AnyChange, Box, Confirm, OutdatedError, Text, Undo, Zone
from htr_tf.workspace.corrections.geometry import line_in_box
from htr_tf.workspace.corrections.transcribing import lay_transcription
from htr_tf.workspace.pictures import draw, page_image
from htr_tf.workspace.readers import options_of, reader_for
from htr_tf.workspace.records import PageSummary, StoredFile
from htr_tf.workspace.store import Store

MAX_TRANSCRIBED_PAGES = 200


def apply_change(store: Store, file: StoredFile, number: int, change: AnyChange) -> str | None:
    """Returns the id of the line that it made, if any."""
    made = None
    if isinstance(change, Box):  # before the store is locked
        read_in_box = read_line(store, file, number, line_in_box(change.box))
    with store.page(file.id, number, write=True) as stored:
        sheet = stored.sheet()
        if not stored.is_new(change.id):
            return None
        if isinstance(change, Undo):
            if change.version != stored.version:
                raise OutdatedError
            stored.step_back("redo" if change.redo else "undo")
        else:
            made = change.apply(sheet, read_in_box) if isinstance(change, Box) else change.apply(sheet)
            stored.save(sheet, change.step)
    if not isinstance(change, Text | Confirm | Zone):
        draw(store, file, number)
    return made


def page_reader(store: Store, file: StoredFile, number: int) -> Reader:
    page_model = store.sheet(file.id, number).base.model or file.model
    return reader_for(options_of(store, store.folder(file.folder), page_model))


def read_line(store: Store, file: StoredFile, number: int, line: Line) -> Line:
    image = page_image(store, file, number)
    page = Page(image.shape[1], image.shape[0], [Region("", "MainZone", line.polygon, [line])])
    read = page_reader(store, file, number).recognise(image, Document(file.name, file.model, [page]))
    return read.pages[0].lines[0]


def read_own_boxes_again(store: Store, file: StoredFile, number: int, step: str) -> None:
    """After a new reading, lines that the user shaped and did not type still hold the earlier one's text."""
    sheet = store.sheet(file.id, number)
    for line in sheet.base.lines:
        edit = sheet.edit_of(line)
        if (edit.former_box or edit.moved) and edit.text is None and not edit.deleted:
            fresh = read_line(store, file, number, line)
            with store.editing(file.id, number, step) as current:
                if line in current.base.lines:
                    current.set_box(line.id, fresh)


def transcribe(store: Store, pages: Sequence[PageSummary], text: str) -> Alignment:
    """The text may run over the pages, with or without its line breaks."""
    if not text.strip():
        raise InputError(message("the transcription is empty"))
    if len(pages) > MAX_TRANSCRIBED_PAGES:
        raise LimitError(
            message("a transcription may cover at most {limit} pages", limit=MAX_TRANSCRIBED_PAGES)
        )
    folder = store.folder(pages[0].file.folder)
    reader = reader_for(options_of(store, folder, mode(page.model for page in pages)))
    alignment = align(reader.pipeline, (page_image(store, page.file, page.number) for page in pages), text)
    for page, aligned in zip(pages, alignment.pages, strict=True):
        with store.editing(page.file.id, page.number) as sheet:
            lay_transcription(sheet, aligned)
    return alignment
