"""How far the code has moved since it was last mapped on purpose. Comparing needs no index, so a hook can afford it."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from specproof.codemap import languages
from specproof.codemap.files import Files
from specproof.codemap.index import Index
from specproof.codemap.packing import Damaged, packed, unpacked
from specproof.model.problems import listing
from specproof.system import files

_SCHEMA = re.compile(
    r"\.(prisma|sql|graphql|gql|proto)$|(^|/)(models\.py|schema\.(rb|ts)|(openapi|swagger)[^/]*\.(ya?ml|json))$"
    r"|(^|/)(migrations?|migrate|alembic/versions)/[^/]+$"
)
_FORMAT = 2
_KEY_SYMBOLS = 40
_GROWTH, _FEWEST_ADDED = 1.2, 3
_MOST_USED = """
SELECT name FROM names GROUP BY name HAVING sum(is_defined) AND sum(NOT is_defined) > 1
ORDER BY sum(NOT is_defined) DESC, name LIMIT 300
"""
_Key = tuple[str, int, str, list[tuple[object, ...]]]
"""A file, its checksum, a name in it, and that name's signatures as plain values."""


class Drift(NamedTuple):
    kind: str
    """`schema` and `symbol` warn; `growth` only informs."""
    message: str


def remember(index: Index, is_test: Callable[[str], bool], file: Path) -> None:
    """The key symbols are those that most files call, of the names that only one source file defines."""
    from specproof.codemap import signatures

    keys: list[_Key] = []
    for (name,) in index.db.execute(_MOST_USED).fetchall():
        paths = list(islice((path for path in index.defining(name) if not is_test(path)), 2))
        if len(paths) == 1 and len(keys) < _KEY_SYMBOLS:
            path, defined = paths[0], index.facts(paths[0]).definitions
            for own in dict.fromkeys(d.qualified for d in defined if d.name == name and d.is_exported):
                found = signatures.shape(path, index.files.text(path).encode(), own, defined)[own]
                keys.append((path, _checksum(index.files, path), own, list(map(tuple, found))))
    files.write(file, packed((_FORMAT, _schemas(index.files), keys, dict(_sizes(index.listed)))))


def since(root: Path, listed: Sequence[str], file: Path) -> list[Drift] | None:
    """None if nothing was remembered."""
    with suppress(OSError, Damaged):
        written_as, *remembered = unpacked(file.read_bytes())
        if written_as == _FORMAT:
            return list(_compare(Files(root, listed, {}), *remembered))
    return None


def _compare(now: Files, schemas: dict[str, int], keys: Sequence[_Key], sizes: dict[str, int]) -> Iterator[Drift]:
    if changed := sorted({path for path, _ in schemas.items() ^ _schemas(now).items()}):
        yield Drift("schema", f"the schema changed: {listing(changed, 3)}")
    for path, checksum, name, remembered in keys:
        if _checksum(now, path) != checksum:
            from specproof.codemap import signatures

            marked = {name: list(map(signatures.Signature._make, remembered))}
            after = signatures.shape(path, now.text(path).encode(), name)
            for _, present in islice(signatures.lost(path, marked, after), 1):
                yield Drift("symbol", f"{name} in {path} is " + (f"now `{present[:120]}`" if present else "gone"))
    for module, size in _sizes(now.listed).items():
        if size > (before := sizes.get(module, 0)) * _GROWTH and size - before >= _FEWEST_ADDED:
            yield Drift("growth", f"{module or './'} has grown from {before:,} source files to {size:,}")


def _schemas(project: Files) -> dict[str, int]:
    return {path: checksum for path in filter(_SCHEMA.search, project.listed) if (checksum := _checksum(project, path))}


def _checksum(project: Files, path: str) -> int:
    return zlib.crc32(project.text(path).encode())


def _sizes(listed: Collection[str]) -> Counter[str]:
    """A module is a folder at most two deep."""
    sources = (path for path in listed if languages.suffix_of(path) in languages.MODULES)
    return Counter("".join(f"{part}/" for part in path.split("/")[:-1][:2]) for path in sources)
