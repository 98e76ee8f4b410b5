"""Writing a pack for a chat: the packet, how to answer, and the files."""

import io
import zipfile
from collections.abc import Mapping
from string import Template
from typing import NamedTuple

from specproof.model import lines
from specproof.packs import fences, markers, results, zip_form
from specproof.system import shipped

CHUNK = 40_000
"""In characters. Chats cut off what their tools print, and what people paste, at about this size."""


class _Chunk(NamedTuple):
    lines: str
    text: str


def zipped(name: str, ticket: str, packet: str, files: Mapping[str, bytes]) -> bytes:
    entries = {f"SOURCES/{path}": content for path, content in sorted(files.items())}
    rows = []
    for path, source in _texts(files).items():
        if len(chunks := _chunks(source)) > 1:
            for number, chunk in enumerate(chunks, 1):
                entry = f"CHUNKS/{path}.{number:03}.txt"
                entries[entry] = chunk.text.encode()
                rows.append(f"- `{entry}`: {chunk.lines} of `{path}`")
    parts = [packet.strip(), _instructions("zip", name=name, ticket=ticket)]
    if rows:
        parts += ["## Map of chunks\nLarge files are whole in `SOURCES/`, and here in pieces to read:", "\n".join(rows)]
    entries = {"START_HERE.md": "\n\n".join(parts).encode() + b"\n", **entries}
    entries[f"{zip_form.ITEMS}/{ticket}/result.json"] = results.template(name).encode()
    entries[zip_form.MANIFEST] = "".join(f"{zip_form.manifest_line(*entry)}\n" for entry in entries.items()).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for entry, content in entries.items():
            # With no date, the same pack is the same bytes.
            member = zipfile.ZipInfo(entry)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def text(name: str, ticket: str, packet: str, files: Mapping[str, bytes]) -> str:
    texts = _texts(files)
    bar = markers.bar_for([packet, *texts.values()])
    listed, blocks = [], []
    for path in sorted(files):
        if path not in texts:
            listed.append(f"- `{path}`: not text, so not shown ({len(files[path]):,} bytes)")
            continue
        chunks = _chunks(texts[path])
        if len(chunks) > 1:
            listed.append(f"- `{path}`: one file, shown in chunks: {', '.join(chunk.lines for chunk in chunks)}")
        for chunk in chunks:
            subject = f"{path}, {chunk.lines}" if len(chunks) > 1 else path
            opening, closing = (markers.line(kind, subject, bar) for kind in ("SOURCE", "END SOURCE"))
            blocks.append(f"{opening}\n{fences.fenced(chunk.text)}\n{closing}")
    parts = [
        markers.line("SPECPROOF PACK", name, bar),
        packet.strip(),
        "## The project's files" if files else "",
        "\n".join(listed),
        *blocks,
        _instructions("text", name=name, ticket=ticket, bar=bar, template=results.template(name).strip()),
        markers.line("END PACK", name, bar),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _instructions(form: str, **values: str) -> str:
    return Template(f"{shipped.text(f'pack_{form}.md')}\n{shipped.text('pack_result.md')}").substitute(values).strip()


def _texts(files: Mapping[str, bytes]) -> dict[str, str]:
    texts = {}
    for path, content in sorted(files.items()):
        decoded = content.decode(errors="replace")
        if not lines.is_binary(content) and decoded.encode() == content:
            texts[path] = decoded
    return texts


def _chunks(source: str) -> list[_Chunk]:
    """Cut at a blank line where one is near, and never inside a line."""
    chunks: list[_Chunk] = []
    start, line = 0, 1
    while start < len(source) or not chunks:
        end = start + CHUNK
        if end < len(source):
            blank = source.rfind("\n\n", end - CHUNK // 4, end)
            end = blank + 2 if blank >= 0 else source.rfind("\n", start, end) + 1 or source.find("\n", end) + 1
        piece = source[start : end or None]
        last = line + piece.removesuffix("\n").count("\n")
        chunks.append(_Chunk(f"lines {line}-{last}", piece))
        start, line = start + len(piece), last + 1
    return chunks
