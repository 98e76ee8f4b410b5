"""Putting a file into a code fence, and getting it out of whatever a chat and a clipboard made of that."""

import re
from collections.abc import Sequence

_FENCE = re.compile(r"(?P<indent> *+)(?P<fence>`{3,}+|~{3,}+) *+(?P<label>[^`]*)")
_PROSE = re.compile(r"\.(md|mdx|markdown|rst|txt|adoc)$", re.I)
_INTRODUCTION = re.compile(r"\s*|[*_(]*[A-Z`][^\"={]*")
_BUTTONS = re.compile(r"(\w[\w+#-]{0,15}?)? ?(Copy( code| ?Edit)?|Edit|Download|Run)")
_LABELS = {
    "py": "python", "js": "javascript", "mjs": "javascript", "ts": "typescript", "rs": "rust", "rb": "ruby",
    "kt": "kotlin", "cs": "csharp", "sh": "bash", "md": "markdown", "yml": "yaml", "txt": "plaintext",
}  # fmt: skip


def fenced(text: str) -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    ending = "\n" if text and not text.endswith("\n") else ""
    return f"{fence}\n{text}{ending}{fence}"


def is_fenced(lines: Sequence[str]) -> bool:
    lines = _trimmed(lines)
    return len(lines) > 1 and (opening := _FENCE.fullmatch(lines[0])) is not None and _closes(lines[-1], opening)


def unfenced(lines: Sequence[str], path: str) -> str | None:
    """None if a fence opens and does not close."""
    lines = _trimmed(lines)
    fences = [(number, fence) for number, line in enumerate(lines) if (fence := _FENCE.fullmatch(line))]
    if fences:
        first, opening = fences[0]
        last = max((number for number, _ in fences[1:] if _closes(lines[number], opening)), default=0)
        is_whole = (first, last) == (0, len(lines) - 1)
        is_introduced = first < 4 and not opening["indent"] and all(map(_INTRODUCTION.fullmatch, lines[:first]))
        if _PROSE.search(path):
            is_wrapped = is_whole or (is_introduced and opening["label"].strip() in ("md", "markdown"))
        else:
            # Code may hold fences in its strings, but it does not begin with one.
            is_wrapped = first == 0 or is_introduced
        if is_wrapped:
            return _joined([line.removeprefix(opening["indent"]) for line in lines[first + 1 : last]]) if last else None
    return _joined(_without_caption(lines, path))


def _closes(line: str, opening: re.Match[str]) -> bool:
    return line.strip().startswith(opening["fence"]) and not line.strip().strip(opening["fence"][0])


def _without_caption(lines: Sequence[str], path: str) -> Sequence[str]:
    """Copying a rendered code block also copies the name of its language and its buttons."""
    suffix = path.rpartition("/")[2].rpartition(".")[2].lower()
    head = [line.strip() for line in lines[:6]]
    is_label = bool(head) and head[0].lower() in (suffix, _LABELS.get(suffix), "plaintext")
    caption = int(is_label)
    for number, line in enumerate(head):
        if _BUTTONS.fullmatch(line) and (caption or "Copy" in line):
            caption = number + 1
        elif line and (number or not re.fullmatch(r"[\w+#-]+", line)):
            break
    return _trimmed(lines[caption:])


def _trimmed(lines: Sequence[str]) -> Sequence[str]:
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _joined(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
