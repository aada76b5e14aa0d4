"""The store's SQLite file: its tables, its format version and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from htr_tf.errors import OutputError

FORMAT_VERSION = 1
LOCK_WAIT_SECONDS = 60

_TABLES = (
    """CREATE TABLE files (
        id TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        digest TEXT NOT NULL,
        name TEXT NOT NULL,
        suffix TEXT NOT NULL,
        added REAL NOT NULL,
        reading TEXT NOT NULL,  -- the fingerprint of the reading on show
        model TEXT NOT NULL,
        page_count INTEGER NOT NULL,
        UNIQUE (owner, digest))""",
    """CREATE TABLE readings (
        file TEXT NOT NULL REFERENCES files ON DELETE CASCADE,
        reading TEXT NOT NULL,
        pages BLOB NOT NULL,
        PRIMARY KEY (file, reading))""",
    # The columns before the sheet repeat what is in it, for listing and searching.
    """CREATE TABLE pages (
        file TEXT NOT NULL REFERENCES files ON DELETE CASCADE,
        number INTEGER NOT NULL,
        open_confidence REAL,
        corrected_lines INTEGER NOT NULL,
        text TEXT NOT NULL,
        sheet BLOB NOT NULL,
        PRIMARY KEY (file, number))""",
    "CREATE TABLE settings (owner TEXT NOT NULL, name TEXT NOT NULL, value BLOB, PRIMARY KEY (owner, name))",
)


class Database:
    """Safe to use from many threads and processes: each transaction has a connection of its own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._errors():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.transaction(write=True) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise OutputError(
                    f"{path}: format version {version} is newer than this release; upgrade htr-tf"
                )
            if version == 0:
                for table in _TABLES:
                    connection.execute(table)
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All or nothing. A writer holds the lock from the start, so that what it read still holds."""
        with (
            self._errors(),
            closing(sqlite3.connect(self.path, LOCK_WAIT_SECONDS, isolation_level=None)) as connection,
        ):
            connection.execute("PRAGMA foreign_keys = ON")
            # Deleted text is overwritten. A write-ahead log would keep a copy, so there is none.
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise OutputError(f"cannot use the store in {self.path.parent}: {cause}") from error
