"""How large a reply may be."""

from specproof.model.problems import Refusal, refuse

MIB = 2**20
ARCHIVE = 100 * MIB
UNPACKED = 200 * MIB
TEXT = 10 * MIB
RESULT = MIB
ENTRIES = 10_000
DIRECTORY = 4 * MIB
RATIO = 200
RATIO_FROM = MIB
"""Anything smaller is harmless, however well it compresses."""


def exceeded(what: str) -> Refusal:
    return refuse("pack.too_large", what, "ask the chat for a reply that holds only the files it changed")


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise exceeded(f"{what} is larger than the limit of {limit // MIB} MiB")


def check_count(entries: int) -> None:
    if entries > ENTRIES:
        raise exceeded(f"the reply has more than the limit of {ENTRIES:,} entries")


def check_ratio(what: str, unpacked: int, packed: int) -> None:
    if unpacked > max(RATIO_FROM, packed * RATIO):
        raise exceeded(f"{what} unpacks to more than the limit of {RATIO} times its size")
