"""A key-value cache in SQLite. It may vanish or be damaged at any moment, and that only costs time."""

import sqlite3
from contextlib import closing, suppress

from specproof.store.layout import Layout

_MOST_ENTRIES = 300


class Cache:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._file = layout.local / "cache" / "cache.db"

    def get(self, key: str) -> bytes | None:
        if not self._file.exists():
            return None
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._file)) as db:
            row = db.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone()
            return bytes(row[0]) if row else None
        return None

    def put(self, key: str, value: bytes) -> None:
        with suppress(sqlite3.OperationalError, OSError):
            try:
                self._put(key, value)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                    raise
                self._file.unlink()

    def _put(self, key: str, value: bytes) -> None:
        self._layout.prepare()
        self._file.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(self._file)) as db, db:
            # Waiting for the disk would be most of a write's time, to protect what may be lost anyway.
            db.execute("PRAGMA synchronous = OFF")
            db.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB)")
            newest = db.execute("INSERT OR REPLACE INTO entries VALUES (?, ?)", (key, value)).lastrowid or 0
            db.execute("DELETE FROM entries WHERE rowid <= ?", (newest - _MOST_ENTRIES,))
