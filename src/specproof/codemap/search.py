"""Ranking files for a description."""

from __future__ import annotations

import re
import sqlite3
from typing import TYPE_CHECKING, NamedTuple

from specproof.codemap.facts import Facts

if TYPE_CHECKING:
    from specproof.codemap.history import History
    from specproof.codemap.index import Index

SCHEMA = "CREATE VIRTUAL TABLE words USING fts5(text, tokenize = porter);"
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_a-zA-Z\d]+")


class Hit(NamedTuple):
    file: str
    score: float
    symbols: list[str]
    """Its definitions that bear most on the description."""


def words_of(path: str, content: bytes, facts: Facts) -> str:
    return " ".join(set(_WORD.findall(f"{path} {content.decode('utf-8', 'replace')}")))


def add(db: sqlite3.Connection, id: int, words: str) -> None:
    db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (id, words))


def remove(db: sqlite3.Connection, id: int) -> None:
    db.execute("DELETE FROM words WHERE rowid = ?", (id,))


def find(index: Index, history: History, description: str, limit: int) -> list[Hit]:
    query = " OR ".join(f'"{word}"' for word in _WORD.findall(description)[:200])
    rows = index.db.execute("SELECT rowid, rank FROM words(?) ORDER BY rank LIMIT ?", (query, limit)) if query else ()
    return [Hit(index.paths[id], -rank, []) for id, rank in rows]
