"""Tools as the persona files of agent hosts grant and deny them. A role never gets more than its file allows."""

import re
from collections.abc import Iterable, Mapping

from specproof.model.agent import TOOLS

_SPELLINGS = {
    "read": "read readfile readonly grep glob ls list search view notebookread",
    "edit": "edit write writefile editfile multiedit notebookedit patch applypatch replace",
    "shell": "shell bash sh powershell terminal exec execute runshellcommand",
    "network": "network web webfetch websearch fetch internet",
    "": "todowrite todoread todo task agent skill slashcommand askuserquestion exitplanmode bashoutput killshell"
    " killbash lsp taskcreate taskupdate tasklist taskget taskoutput",
}
_TOOLS = {spelling: tool for tool, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_NAME = re.compile(r"([^\s,()]+)\s*(\((?:[^()]|\([^()]*\))*\))?")
_ALL = ("*", "all")
YES, NO = ("true", "yes", "on", "allow"), ("false", "no", "off", "deny", "ask")
BEYOND_READING = frozenset(("edit", "shell"))


def comparable(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def granted(items: Iterable[str]) -> set[str]:
    """No worker can be held to a pattern such as `Bash(git diff:*)`, so that only lets it read."""
    return {tool for name, pattern in _names(items) for tool in (("read",) if pattern else _meant(name))}


def denied(items: Iterable[str]) -> set[str]:
    """One way of reading, such as `Grep`, does not take the others with it."""
    named = _names(items)
    return {
        tool for name, pattern in named for tool in _meant(name) if tool != "read" or (name, pattern) == ("read", "")
    }


def switched_off(switches: Mapping[str, list[str]]) -> set[str]:
    """Of `{edit: deny, bash: {"git *": allow, "*": ask}}`. There is no one whom a worker could ask."""
    if odd := [word for words in switches.values() for word in words if word.lower() not in (*YES, *NO)]:
        raise ValueError(f"has {odd[0][:80]!r}; use allow or deny")
    known = {name: words for name, words in switches.items() if name in _ALL or comparable(name) in _TOOLS}
    off = [name for name, words in known.items() if any(word.lower() in NO for word in words)]
    spared = granted(name for name in known if name not in (*off, *_ALL))
    return (denied(name for name in off if name in _ALL) - spared) | denied(name for name in off if name not in _ALL)


def _names(items: Iterable[str]) -> list[tuple[str, str]]:
    text = ",".join(comparable(item) if comparable(item) in _TOOLS else item for item in items)
    return [(name if name.startswith("mcp__") else comparable(name), pattern) for name, pattern in _NAME.findall(text)]


def _meant(name: str) -> tuple[str, ...]:
    if name in _ALL:
        return TOOLS
    if name not in _TOOLS and not name.startswith("mcp__"):
        raise ValueError(f"has {name[:80]!r}, which is no tool; use {', '.join(TOOLS)}")
    return (_TOOLS[name],) if _TOOLS.get(name) else ()
