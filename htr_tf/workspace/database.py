"""The store's SQLite file: its tables, its format version and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from htr_tf.errors import OutputError, message

FORMAT_VERSION = 2
LOCK_WAIT_SECONDS = 60

_OF_A_PAGE = "file TEXT NOT NULL REFERENCES files ON DELETE CASCADE, number INTEGER NOT NULL"
_TABLES = f"""
CREATE TABLE folders (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    added REAL NOT NULL,
    model TEXT NOT NULL DEFAULT 'auto',
    detector TEXT NOT NULL DEFAULT 'east',
    segmenter TEXT NOT NULL DEFAULT 'trained',
    dictation TEXT NOT NULL DEFAULT '',
    training BLOB);  -- what came of the last one
CREATE TABLE files (
    id TEXT PRIMARY KEY,
    folder TEXT NOT NULL REFERENCES folders,
    place INTEGER NOT NULL,
    digest TEXT NOT NULL,
    name TEXT NOT NULL,
    suffix TEXT NOT NULL,
    added REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting',
    problem TEXT NOT NULL DEFAULT '',
    model TEXT NOT NULL DEFAULT '',
    page_count INTEGER NOT NULL DEFAULT 0,
    pages_done INTEGER NOT NULL DEFAULT 0,
    repeats TEXT NOT NULL DEFAULT '[]');  -- how it came again, until its owner has seen that
CREATE INDEX files_by_folder ON files (folder, place);
CREATE TABLE readings (
    {_OF_A_PAGE}, reading TEXT NOT NULL, page BLOB NOT NULL, PRIMARY KEY (file, number, reading));
CREATE TABLE pages (
    {_OF_A_PAGE},
    version INTEGER NOT NULL,
    reading TEXT NOT NULL,  -- from here to the text, the columns repeat what is in the sheet, for listing
    own_model TEXT NOT NULL,
    open_confidence REAL,
    confirmed_lines INTEGER NOT NULL,
    warnings INTEGER NOT NULL,
    text TEXT NOT NULL,
    applied TEXT NOT NULL,  -- the ids of the latest changes
    sheet BLOB NOT NULL,
    PRIMARY KEY (file, number));
CREATE TABLE history ({_OF_A_PAGE}, stack TEXT NOT NULL, step TEXT NOT NULL, sheet BLOB NOT NULL);
CREATE INDEX history_by_page ON history (file, number, stack);
CREATE TABLE checks (
    {_OF_A_PAGE}, dictation TEXT NOT NULL, checked BLOB NOT NULL, verdicts TEXT NOT NULL DEFAULT '{{}}',
    PRIMARY KEY (file, number));
CREATE TABLE settings (owner TEXT NOT NULL, name TEXT NOT NULL, value BLOB, PRIMARY KEY (owner, name))"""

# Format 1 had no folders. Each owner's files become one, with the options that she had chosen.
_FROM_FORMAT_1 = f"""
ALTER TABLE files RENAME TO old_files;
ALTER TABLE readings RENAME TO old_readings;
ALTER TABLE pages RENAME TO old_pages;
ALTER TABLE settings RENAME TO old_settings;
{_TABLES};
INSERT INTO folders (id, owner, name, added)
    SELECT lower(hex(randomblob(12))), owner, '', min(added) FROM old_files GROUP BY owner;
UPDATE folders SET (model, detector, segmenter) = (
    SELECT json_extract(choice, '$.model'), json_extract(choice, '$.detector'),
        json_extract(choice, '$.segmenter')
    FROM (SELECT owner, CAST(value AS TEXT) AS choice FROM old_settings WHERE name = 'choice') AS chosen
    WHERE chosen.owner = folders.owner)
    WHERE owner IN (SELECT owner FROM old_settings WHERE name = 'choice');
UPDATE folders SET training = (
    SELECT value FROM old_settings AS old WHERE old.owner = folders.owner AND old.name = 'last training');
INSERT INTO files (id, folder, place, digest, name, suffix, added, state, model, page_count, pages_done)
    SELECT old.id, folders.id, row_number() OVER (ORDER BY old.added), digest, old.name, suffix, old.added,
        'read', old.model, page_count, page_count
    FROM old_files AS old JOIN folders USING (owner);
INSERT INTO readings SELECT file, key + 1, reading, value FROM old_readings, json_each(CAST(pages AS TEXT));
INSERT INTO pages
    SELECT file, number, 1, reading, '', open_confidence, (
        SELECT count(*) FROM json_each(CAST(sheet AS TEXT), '$.edits')
        WHERE json_extract(value, '$.checked') AND NOT json_extract(value, '$.deleted')
            AND json_extract(value, '$.text') != ''), 0, text, '', sheet
    FROM old_pages JOIN old_files ON file = id;
DROP TABLE old_readings;
DROP TABLE old_pages;
DROP TABLE old_files;
DROP TABLE old_settings"""


class Database:
    """Safe to use from many threads and processes: each transaction has a connection of its own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self.errors():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.transaction(write=True) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise OutputError(
                    f"{path}: format version {version} is newer than this release; upgrade htr-tf"
                )
            if version < FORMAT_VERSION:
                # Not executescript, which would commit first: a migration happens whole or not at all.
                for statement in (_FROM_FORMAT_1 if version else _TABLES).split(";"):
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All or nothing. A writer holds the lock from the start, so that what it read still holds."""
        with (
            self.errors(),
            closing(sqlite3.connect(self.path, LOCK_WAIT_SECONDS, isolation_level=None)) as connection,
        ):
            connection.execute("PRAGMA foreign_keys = ON")
            # Deleted text is overwritten. A write-ahead log would keep a copy, so there is none.
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            cause = str(getattr(error, "strerror", None) or error)
            if cause in ("database or disk is full", "No space left on device"):
                cause = message("the disk is full")
            raise OutputError(
                message("cannot use the store in {folder}: {cause}", folder=self.path.parent, cause=cause)
            ) from error
