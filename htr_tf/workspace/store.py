"""What the page keeps: uploaded files, their readings, corrections and settings, each under an owner."""

import hashlib
import os
import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import TypeVar

import msgspec

from htr_tf.document import Document, Page
from htr_tf.errors import InputError
from htr_tf.images import SUFFIXES
from htr_tf.workspace.corrections import Sheet, carry_corrections
from htr_tf.workspace.database import Database

LOCAL_OWNER = "local"
DATABASE_FILE = "store.sqlite3"

_FILE_COLUMNS = "id, name, suffix, added, reading, model, page_count"
_PENDING = ".htr-pending"
_Value = TypeVar("_Value")


class NotStoredError(InputError):
    """Also for what belongs to another owner, so that its existence does not show."""

    def __init__(self) -> None:
        super().__init__("that page is not in your history")


@dataclass(frozen=True)
class StoredFile:
    id: str
    name: str
    suffix: str
    added: float
    reading: str
    model: str
    page_count: int


@dataclass(frozen=True)
class PageSummary:
    file: StoredFile
    number: int
    open_confidence: float | None
    corrected_lines: int
    text: str


class Store:
    """One owner's view of the data folder. Nothing of another owner's can be reached through it."""

    def __init__(self, folder: Path, owner: str = LOCAL_OWNER) -> None:
        self.folder, self.owner = folder, owner
        self.models_folder = folder / "models" / owner
        self._database = Database(folder / DATABASE_FILE)
        self._settle_uploads()

    def add(self, content: bytes, reading: str, document: Document) -> StoredFile:
        """Keeps a file and a reading of it, which takes over the corrections made to an earlier one."""
        try:
            with self._database.transaction(write=True) as connection:
                file = self._find(connection, "digest", _digest(content))
                if file is None:
                    file = self._create(connection, content, document)
                if not (path := self.upload_path(file)).is_file():
                    path.parent.mkdir(exist_ok=True)
                    _write_whole(path.with_suffix(_PENDING), content)
                if file.reading != reading:
                    file = self._show(connection, file, reading, document)
        finally:
            self._settle_uploads()
        return file

    def file_with(self, content: bytes) -> StoredFile | None:
        with self._database.transaction() as connection:
            return self._find(connection, "digest", _digest(content))

    def earlier_reading(self, file: StoredFile, reading: str) -> list[Page] | None:
        with self._database.transaction() as connection:
            query = "SELECT pages FROM readings WHERE file = ? AND reading = ?"
            row = connection.execute(query, (self._owned(connection, file.id).id, reading)).fetchone()
        return msgspec.json.decode(row[0], type=list[Page]) if row else None

    def file(self, file_id: str) -> StoredFile:
        with self._database.transaction() as connection:
            return self._owned(connection, file_id)

    def pages(self) -> list[PageSummary]:
        """The newest file first."""
        with self._database.transaction() as connection:
            rows = connection.execute(
                f"SELECT {_FILE_COLUMNS}, number, open_confidence, corrected_lines, text "
                "FROM pages JOIN files ON file = id WHERE owner = ? ORDER BY added DESC, id, number",
                (self.owner,),
            ).fetchall()
        return [PageSummary(StoredFile(*row[:-4]), *row[-4:]) for row in rows]

    def sheet(self, file_id: str, number: int) -> Sheet:
        with self._database.transaction() as connection:
            return self._sheet(connection, file_id, number)

    @contextmanager
    def editing(self, file_id: str, number: int) -> Iterator[Sheet]:
        """Saves what is done to the sheet. Other writers wait meanwhile, so keep it short."""
        with self._database.transaction(write=True) as connection:
            sheet = self._sheet(connection, file_id, number)
            yield sheet
            _save_sheet(connection, file_id, number, sheet)

    def document(self, file_id: str) -> Document:
        """The whole file with its corrections, ready for export."""
        with self._database.transaction() as connection:
            file = self._owned(connection, file_id)
            pages = [self._sheet(connection, file_id, index + 1).page for index in range(file.page_count)]
        return Document(file.name, file.model, pages, origin=self.upload_path(file))

    def delete(self, file_id: str) -> None:
        file = self.file(file_id)
        # The files go first: on a full disk that makes the room which the transaction needs.
        shutil.rmtree(self.drawn_path(file, 1).parent, ignore_errors=True)
        self.upload_path(file).unlink(missing_ok=True)
        with self._database.transaction(write=True) as connection:
            connection.execute("DELETE FROM files WHERE id = ?", (file.id,))

    def upload_path(self, file: StoredFile) -> Path:
        return self.folder / "uploads" / (file.id + file.suffix)

    def drawn_path(self, file: StoredFile, number: int) -> Path:
        return self.folder / "processed" / file.id / f"{number:04}.jpg"

    def save_drawn(self, file: StoredFile, number: int, picture: bytes) -> None:
        path = self.drawn_path(file, number)
        with self._database.transaction(write=True) as connection:
            self._owned(connection, file.id)  # it may have been deleted while it was drawn
            path.parent.mkdir(parents=True, exist_ok=True)
            _write_whole(path.with_suffix(_PENDING), picture).replace(path)

    def setting(self, name: str, kind: type[_Value]) -> _Value | None:
        with self._database.transaction() as connection:
            query = "SELECT value FROM settings WHERE owner = ? AND name = ?"
            row = connection.execute(query, (self.owner, name)).fetchone()
        return msgspec.json.decode(row[0], type=kind) if row else None

    def set_setting(self, name: str, value: object) -> None:
        with self._database.transaction(write=True) as connection:
            row = (self.owner, name, msgspec.json.encode(value))
            connection.execute("REPLACE INTO settings VALUES (?, ?, ?)", row)

    def _create(self, connection: sqlite3.Connection, content: bytes, document: Document) -> StoredFile:
        suffix = PurePath(document.source).suffix.lower()
        suffix = suffix if suffix in SUFFIXES else ""
        file = StoredFile(
            secrets.token_hex(12), document.source, suffix, time.time(), "", "", len(document.pages)
        )
        connection.execute(
            f"INSERT INTO files (owner, digest, {_FILE_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (self.owner, _digest(content), *msgspec.to_builtins(file).values()),
        )
        return file

    def _settle_uploads(self) -> None:
        """An upload gets its real name once its rows are committed, so a kill leaves neither alone."""
        if not any(self.folder.glob(f"uploads/*{_PENDING}")):
            return
        with self._database.transaction(write=True) as connection:
            for path in list(self.folder.glob(f"uploads/*{_PENDING}")):
                query = f"SELECT {_FILE_COLUMNS} FROM files WHERE id = ?"
                if row := connection.execute(query, (path.stem,)).fetchone():
                    path.replace(self.upload_path(StoredFile(*row)))
                else:
                    path.unlink()

    def _show(
        self, connection: sqlite3.Connection, file: StoredFile, reading: str, document: Document
    ) -> StoredFile:
        pages = msgspec.json.encode(document.pages)
        connection.execute("INSERT OR IGNORE INTO readings VALUES (?, ?, ?)", (file.id, reading, pages))
        for number, page in enumerate(document.pages, 1):
            sheet = Sheet(reading, page)
            if file.reading:
                sheet = carry_corrections(self._sheet(connection, file.id, number), page, reading)
            _save_sheet(connection, file.id, number, sheet)
        change = (reading, document.model, file.id)
        connection.execute("UPDATE files SET reading = ?, model = ? WHERE id = ?", change)
        return replace(file, reading=reading, model=document.model)

    def _find(self, connection: sqlite3.Connection, column: str, value: str) -> StoredFile | None:
        query = f"SELECT {_FILE_COLUMNS} FROM files WHERE owner = ? AND {column} = ?"
        row = connection.execute(query, (self.owner, value)).fetchone()
        return StoredFile(*row) if row else None

    def _owned(self, connection: sqlite3.Connection, file_id: str) -> StoredFile:
        if file := self._find(connection, "id", file_id):
            return file
        raise NotStoredError

    def _sheet(self, connection: sqlite3.Connection, file_id: str, number: int) -> Sheet:
        if not 1 <= number <= self._owned(connection, file_id).page_count:
            raise NotStoredError
        query = "SELECT sheet FROM pages WHERE file = ? AND number = ?"
        return msgspec.json.decode(connection.execute(query, (file_id, number)).fetchone()[0], type=Sheet)


def _save_sheet(connection: sqlite3.Connection, file_id: str, number: int, sheet: Sheet) -> None:
    # A search counts lines, and a table's own text is in rows.
    text = "\n".join(line.text for line in sheet.page.lines if line.text)
    summary = (sheet.open_confidence, len(sheet.corrected_lines), text)
    connection.execute(
        "REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?)",
        (file_id, number, *summary, msgspec.json.encode(sheet)),
    )


def _write_whole(path: Path, content: bytes) -> Path:
    """On the disk before any row speaks of it; on a full disk, no part of it is left."""
    try:
        with path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        path.unlink(missing_ok=True)
        raise
    return path


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
