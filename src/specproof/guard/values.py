"""What is known about a word's value without running anything.

A value is a string in which a few marks, which no command line holds, stand for what is not known.
"""

import re

UNKNOWN = "\ue000"
"""Any text at all, the empty text included."""
SOME = "\ue001"
"""Part of a file's name, from a pattern that picks some files."""
EVERY = "\ue002"
"""A bare `*`."""
DOWNLOADED = "\ue003"
"""Text that came from the network."""

_MARKS = re.compile("[\0\ud800-\ue003]")
MAX_ALTERNATIVES = 64


def is_known(value: str) -> bool:
    return UNKNOWN not in value and DOWNLOADED not in value


def without_marks(text: str) -> str:
    return _MARKS.sub("_", text)


def shown(value: str) -> str:
    return value.translate({ord(UNKNOWN): "$…", ord(DOWNLOADED): "$…", ord(SOME): "?", ord(EVERY): "*"})[:120]


def globbed(text: str) -> str:
    """Unquoted text, with its wildcards marked."""
    if "*" not in text and "?" not in text and "[" not in text:
        return text
    return re.sub(r"\?|\[[!^]?[^\]/]{1,40}\]", SOME, re.sub(r"\*+", EVERY, text))


def braces(text: str) -> list[str]:
    """`a{b,c}` as `ab` and `ac`."""
    done: list[str] = []
    pending = [text]
    while pending and len(done) + len(pending) <= MAX_ALTERNATIVES:
        current = pending.pop()
        if found := re.search(r"\{([^{},]*(?:,[^{},]*)+)\}", current):
            pending += [
                current[: found.start()] + part + current[found.end() :] for part in reversed(found[1].split(","))
            ]
        else:
            done.append(current)
    return done if not pending else [UNKNOWN]


def could_be(pattern: str, name: str) -> bool:
    """Whether one part of a path, which may hold wildcards, can match `name`."""
    if SOME not in pattern and EVERY not in pattern:
        return pattern.casefold() == name.casefold()
    if name.startswith(".") and not pattern.startswith("."):
        return False
    from fnmatch import fnmatchcase

    return fnmatchcase(name, pattern.replace("[", "[[]").replace(SOME, "?").replace(EVERY, "*"))
