"""Whether a shell command would report a failure."""

import re
import shlex
from itertools import pairwise

_SHELLS = ("sh", "bash", "dash", "zsh")


def words(command: str) -> list[str]:
    """Raises ValueError for an unclosed quote."""
    lexer = shlex.shlex(command.strip(), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    return list(lexer)


def masking(command: str, *, strict_shell: bool = True) -> str:
    """What in `command` hides a failure, or "".

    Our own shell stops at the first failed step and sees through pipes. A shell that the command starts
    does neither.
    """
    try:
        tokens = [";" if token.isspace() else token for token in words(command)]
    except ValueError:
        return "it has an unclosed quote"
    while tokens[-1:] == [";"]:
        tokens.pop()
    for index, token in enumerate(tokens):
        rest = tokens[index + 1 :]
        if token == "||" and not re.match(r"false\b|exit [1-9]", " ".join(rest)):
            return "`||` swallows the failure before it"
        if token == "--exit-zero":
            return "`--exit-zero` reports no failure"
        if token == "&" and not rest:
            return "`&` does not wait for the result"
        if token == "&&" and ";" in rest:
            return "a step after `;` hides a failure before `&&`"
        if token in ("|", ";") and not strict_shell:
            return f"`{token}` in an inner shell hides the failure before it"
        starts_shell = token.rpartition("/")[2] in _SHELLS and len(rest) > 1 and re.fullmatch(r"-\w*c", rest[0])
        if starts_shell and (inner := masking(rest[1], strict_shell=False)):
            return inner
    if any(first == "set" and second.startswith("+") for first, second in pairwise(tokens)):
        return "`set +` turns off the stop at the first failure"
    return ""
