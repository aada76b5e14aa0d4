"""One page's sheet in the database, with its version and the steps to undo and redo."""

import sqlite3
import zlib
from typing import Literal

import msgspec

from htr_tf.workspace.corrections import Sheet
from htr_tf.workspace.records import NotStoredError

UNDO_STEPS = 100
REMEMBERED_CHANGES = 200

Stack = Literal["undo", "redo"]

_HERE = "file = ? AND number = ?"


def encoded(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=str)  # a warning's message is a kind of str


class StoredPage:
    """Lives within one transaction."""

    def __init__(self, connection: sqlite3.Connection, file_id: str, number: int) -> None:
        self._connection, self._key = connection, (file_id, number)
        query = f"SELECT version, applied, sheet FROM pages WHERE {_HERE}"
        row = connection.execute(query, self._key).fetchone()
        self.version: int = row[0] if row else 0
        self._applied: list[str] = row[1].split() if row else []
        self._content: bytes = row[2] if row else b""

    @property
    def exists(self) -> bool:
        return bool(self._content)

    def sheet(self) -> Sheet:
        if not self.exists:
            raise NotStoredError
        return msgspec.json.decode(self._content, type=Sheet)

    def is_new(self, change_id: str) -> bool:
        """A change comes twice if the answer to it was lost. Asking counts as applying it."""
        is_new = change_id not in self._applied
        self._applied.append(change_id)
        return is_new

    def save(self, sheet: Sheet, step: str = "") -> None:
        """Successive saves under one named step are undone together."""
        if encoded(sheet) == self._content:
            return
        goes_on = step and (top := self._top("undo")) and top[1] == step and not self.can("redo")
        if self.exists and not goes_on:
            self._push("undo", step)
        self._connection.execute(f"DELETE FROM history WHERE {_HERE} AND stack = 'redo'", self._key)
        self._write(sheet)

    def can(self, stack: Stack) -> bool:
        return self._top(stack) is not None

    def step_back(self, stack: Stack) -> None:
        """Undoes or redoes, if there is anything to."""
        if top := self._top(stack):
            query = "DELETE FROM history WHERE rowid = ? RETURNING sheet"
            [(packed,)] = self._connection.execute(query, top[:1]).fetchall()
            self._push("redo" if stack == "undo" else "undo", "")
            self._write(msgspec.json.decode(zlib.decompress(packed), type=Sheet))

    def _top(self, stack: Stack) -> tuple[int, str] | None:
        query = f"SELECT rowid, step FROM history WHERE {_HERE} AND stack = ? ORDER BY rowid DESC"
        return self._connection.execute(query, (*self._key, stack)).fetchone()

    def _push(self, stack: Stack, step: str) -> None:
        row = (*self._key, stack, step, zlib.compress(self._content, 1))
        self._connection.execute("INSERT INTO history VALUES (?, ?, ?, ?, ?)", row)
        self._connection.execute(
            f"DELETE FROM history WHERE rowid IN (SELECT rowid FROM history WHERE {_HERE} AND stack = ? "
            f"ORDER BY rowid DESC LIMIT -1 OFFSET {UNDO_STEPS})",
            (*self._key, stack),
        )

    def _write(self, sheet: Sheet) -> None:
        self.version, self._content = self.version + 1, encoded(sheet)
        warnings = len(sheet.base.warnings) + sum(bool(edit.rivals) for edit in sheet.edits.values())
        summary = (sheet.open_confidence, len(sheet.confirmed_lines), warnings, sheet.page.text)
        applied = " ".join(self._applied[-REMEMBERED_CHANGES:])
        self._connection.execute(
            "REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*self._key, self.version, sheet.reading, sheet.base.model, *summary, applied, self._content),
        )
