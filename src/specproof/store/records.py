"""Record files."""

import re
import secrets
from datetime import datetime
from typing import TypeVar

from msgspec.structs import replace

from specproof.model.card import Fact
from specproof.model.formats import FORMAT, Newer
from specproof.model.problems import Malformed, Refusal
from specproof.model.records import AnyRecord, Record
from specproof.store import documents
from specproof.store.layout import RECORDS, Layout

R = TypeVar("R", bound=Record)


def file_of(id: str) -> str:
    return f"{RECORDS}/{id}.json"


def stamped(record: R, at: str) -> R:
    """Gives a record its time and an id that needs no coordination between clones."""
    parts = (re.sub(r"\D", "", at)[:14], record.ticket, record.fact().kind, secrets.token_hex(3))
    return replace(record, format=FORMAT, id="-".join(filter(None, parts)), at=at)


def save(layout: Layout, record: Record) -> None:
    if not (path := layout.root / file_of(record.id)).exists():
        documents.save(path, record)


def load(layout: Layout, file: str) -> AnyRecord:
    try:
        record: AnyRecord = documents.load(layout.root / file, AnyRecord, kind="record")
        if record.format != FORMAT or file != file_of(record.id):
            raise Malformed(1, "a record needs `format`, and an `id` that is its file's name")
        if not _is_time(record.at):
            raise Malformed(1, "a record needs `at`, a time in UTC")
    except Malformed as fault:
        raise _unreadable(fault, file) from None
    return record


def load_fact(layout: Layout, file: str) -> Fact:
    try:
        return load(layout, file).fact()
    except Malformed as fault:
        raise _unreadable(fault, file) from None


def _unreadable(fault: Malformed, file: str) -> Refusal:
    problem = fault.in_file("record", file)
    mend = "records are never edited; specproof doctor --fix restores it. Delete it if it is a stray copy"
    return Refusal(problem if isinstance(fault, Newer) else problem._replace(next=mend))


def _is_time(text: str) -> bool:
    try:
        return text.endswith("Z") and datetime.fromisoformat(text).year < 9999
    except ValueError:
        return False
