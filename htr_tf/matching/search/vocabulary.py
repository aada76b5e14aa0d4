"""Every key that was read, and a quick way to those that look like a given one."""

import sqlite3
import zlib
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

SIFTED = 10_000  # keys that are fetched for their pairs of letters
NEAREST = 400  # of those, that are looked up

TABLES = (
    "CREATE TABLE keys (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE)",
    # The signatures of all keys, in the order of their ids, a row for each time that some were added.
    "CREATE TABLE signatures (id INTEGER PRIMARY KEY, bits BLOB NOT NULL)",
)


def add_keys(connection: sqlite3.Connection, keys: Iterable[str]) -> None:
    (last,) = connection.execute("SELECT coalesce(max(id), 0) FROM keys").fetchone()
    connection.executemany("INSERT OR IGNORE INTO keys (text) VALUES (?)", zip(sorted(keys)))
    added = connection.execute("SELECT text FROM keys WHERE id > ? ORDER BY id", (last,))
    if signatures := [_signature(key) for (key,) in added]:
        connection.execute(
            "INSERT INTO signatures (bits) VALUES (?)", (np.array(signatures, "<u8").tobytes(),)
        )


def keys_near(connection: sqlite3.Connection, wanted: str) -> dict[str, int]:
    """With the number of edits that each is away. One that holds the whole of `wanted` counts as two."""
    rows = connection.execute("SELECT bits FROM signatures ORDER BY id")
    own = np.uint64(_signature(wanted))
    chunks = [_unlikeness(np.frombuffer(bits, "<u8"), own) for (bits,) in rows]
    unlike = np.concatenate(chunks or [np.empty(0, np.uint8)])
    bound = np.searchsorted(np.bincount(unlike).cumsum(), SIFTED)
    places = np.concatenate([np.flatnonzero(unlike < bound), np.flatnonzero(unlike == bound)])[:SIFTED]
    query = "SELECT text FROM keys WHERE id IN (SELECT value + 1 FROM json_each(?))"
    keys = [key for (key,) in connection.execute(query, (str(places.tolist()),))]
    near = process.extract(
        wanted, keys, scorer=Levenshtein.distance, limit=NEAREST, score_cutoff=len(wanted) - 2
    )
    holding = [key for key in keys if wanted in key][:NEAREST]
    return {key: edits for key, edits, _ in near} | dict.fromkeys(holding, 2)


def _unlikeness(signatures: np.ndarray, own: np.uint64) -> np.ndarray:
    """A missing pair counts for more than an extra one, which may be of an ending."""
    return np.bitwise_count(signatures ^ own) + np.bitwise_count(own & ~signatures)


def _signature(key: str) -> int:
    """One of 64 bits for each pair of neighbouring letters."""
    return sum(set(map(_bit, pairwise(f" {key} "))))


@cache
def _bit(pair: tuple[str, str]) -> int:
    return 1 << zlib.crc32("".join(pair).encode()) % 64
