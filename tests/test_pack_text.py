"""The text form in both directions, and replies that leave code out."""

import re

import pytest

from specproof.model.problems import Refusal
from specproof.packs import exports, replies
from specproof.packs.elision import elided

CODE = "def f():\n\n    return 1\n"
REPLY = f"""=== REPLY `t-abc123` pack `001` ===

=== FILE `src/__init__.py` ===
```python
{CODE}```
=== END FILE `src/__init__.py` ===

=== DELETE `old.py` ===

=== RESULT ===
```json
{{"outcome": "done"}}
```
=== END REPLY `t-abc123` ===
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "reply.md.txt").write_bytes(text.encode())
        return replies.read(tmp_path / "reply.md.txt")

    return read


def dressed(shape):
    return re.sub(r"(?m)^===.*", lambda marker: shape.format(marker[0]), REPLY)


def holding(path, body, bar="==="):
    return f"=== REPLY t-abc123 ===\n{bar} FILE {path} {bar}\n{body}{bar} END FILE {path} {bar}\n=== END REPLY ===\n"


RENDERED = re.sub(r"```(\w+)\n", r"\1\nCopy code\n", REPLY).replace("```\n", "").replace("`", "")
PASTED = {
    "clean": REPLY,
    "prose": f"Sure! Here it is {{}}:\n\n{REPLY}\nLet me know.",
    "one fence": f"````text\n{REPLY}````",
    "bold": dressed("**{}**"),
    "headings": dressed("### {}"),
    "code spans": dressed("`{}`"),
    "escaped": REPLY.replace("===", "\\===").replace("`src/__init__.py`", "src/\\_\\_init\\_\\_.py"),
    "windows": "\ufeff" + REPLY.replace("\n", "\r\n").replace("src/", "src\\"),
    "colons": REPLY.replace("= FILE ", "= File: "),
    "quoted": re.sub(r"(?m)^", "> ", REPLY).replace("> \n", ">\n"),
    "indented": re.sub(r"(?m)^(?=.)", "    ", REPLY),
    "rendered": RENDERED,
    "rendered with a label": RENDERED.replace("Copy code\n", ""),
    "rendered with buttons": RENDERED.replace("Copy code\n", "\nCopy\nEdit\n"),
    "markers run together": RENDERED.replace("===\n\n===", "=== ==="),
    "remarks by the fence": REPLY.replace("```python", "The new file:\n\n```python"),
    "remarks on both sides": REPLY.replace("```python", "**Updated:**\n```python").replace(
        "=== END FILE", "That is all.\n=== END FILE"
    ),
    "no end of file": re.sub(r"=== END FILE.*\n", "", REPLY),
    "no end of reply": re.sub(r"=== END REPLY.*\n", "", REPLY),
    "whole conversation": exports.text("001", "t-abc123", "Do it", {"a.py": b"x"}) + REPLY,
}


@pytest.mark.parametrize("how", PASTED)
def test_a_reply_reads_the_same_however_it_was_pasted(read, how):
    reply = read(PASTED[how])
    assert (reply.problems, reply.form) == ([], "text")
    assert reply.items == [("t-abc123", {"src/__init__.py": CODE.encode()}, ["old.py"], '{"outcome": "done"}', "001")]


def test_content_cannot_break_the_framing(read):
    page = f"# Title\n```sh\nls\n```\n{REPLY}=== END FILE a.md ===\n=== END PACK `001` ===\n"
    for body in (page, f"```\n{page}```\n", f"````md\n{page}````\n"):
        reply = read(holding("a.md", body, "===="))
        assert (reply.problems, reply.items) == ([], [("t-abc123", {"a.md": page.encode()}, [], "", "")])
    assert read(holding("a.py", f'X = """\n{REPLY}"""\n')).items[0].files == {"a.py": f'X = """\n{REPLY}"""\n'.encode()}
    assert read(holding("a.py", "```\n```\n")).items[0].files == {"a.py": b""}
    export = exports.text("001", "t-abc123", REPLY, {"a.md": page.encode(), "logo.png": b"\x89PNG\0"})
    assert f"````\n{page}````" in export
    assert "`logo.png`: not text" in export
    with pytest.raises(Refusal, match="not the chat's reply"):
        read(export)


def test_the_instructions_show_a_reply_that_reads(read):
    export = exports.text("001", "t-abc123", "Do it", {"big.py": b"x = 1\n" * 10_000})
    assert "shown in chunks: lines 1-6666, lines 6667-10000" in export
    assert export.count("x = 1\n") == 10_000
    reply = read(export[export.index("=== REPLY") : export.index("=== END PACK")])
    assert (reply.problems, reply.items[0].ticket, reply.items[0].pack) == ([], "t-abc123", "001")


def test_a_reply_cut_anywhere_before_its_result_ends_is_an_error(read):
    for end in range(REPLY.index("\n"), REPLY.index("}") + 1):
        assert read(REPLY[:end]).problems, REPLY[:end]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (holding("a.py", "```python\nx = (\n"), "pack.cut_off"),
        (REPLY.replace("=== FILE", "=== FILE `src/__init__.py` ===\ndef\n=== FILE"), "pack.cut_off"),
        (holding("a.py", "```diff\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n```\n"), "pack.diff"),
        (holding("a.py", "```diff\n def f():\n-    a\n+    b\n```\n"), "pack.diff"),
        (holding("a.py", "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n"), "pack.diff"),
        (holding("a.py", "a\n") + holding("a.py", "b\n"), "pack.collision"),
        (REPLY.replace("=== FILE", "FILE"), "pack.layout"),
    ],
)
def test_a_faulty_reply_still_names_its_ticket(read, text, code):
    reply = read(text)
    assert ([problem.code for problem in reply.problems], reply.items[0].ticket) == ([code], "t-abc123")


def test_a_patch_file_may_be_a_diff(read):
    assert not read(holding("fix.patch", "```diff\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n```\n")).problems


LEFT_OUT = """\
... rest unchanged
# ... rest unchanged
# existing code here
// ...
# …
/* ... existing code ... */
{/* ... other components ... */}
<!-- rest of the file remains the same -->
-- (previous code unchanged)
; Rest of the code
# [Rest of file unchanged]
# ... (rest of the functions remain exactly the same)
// ... keep existing code (imports and state)
# All other methods stay the same.
# TODO: rest of the code goes here
# The rest of your code stays as it was
# ... mean() and mode() unchanged ...
# (other tests omitted for brevity)
# same as before
# existing imports
# ... 120 more lines ...
[... rest of the file ...]
(rest of file unchanged)
def mean(xs): ...  # unchanged
pass  # existing implementation
function f() { /* unchanged */ }
\"\"\"... rest unchanged ...\"\"\"
// ... resto del código ...
# le reste du code reste inchangé
// Rest bleibt unverändert
# остальной код без изменений
// 其余代码保持不变
// 以下省略
// 기존 코드 유지"""
HONEST = """\
...
def f(self) -> int: ...
def f(self): ...  # type: ignore
...rest,
...other, ...rest
const { a, ...rest } = props;
[...existing, item]
[first, ...rest]
(...rest)
x: tuple[int, ...]
# The rest of the line is a comment.
# Leave the existing code alone if the check fails.
# If the file is unchanged, skip it.
# Wait for the server...
# ...and then close it.
return path  # unchanged
print("... rest unchanged")
The rest of the code is in src/.
## Other methods
# ----------"""
OLD = b"def mean(xs):\n    total = sum(xs)\n    return total / len(xs)\n"


def test_remarks_in_place_of_code_are_found():
    missed = [line for line in LEFT_OUT.splitlines() if elided(OLD, f"x = 1\r\n    {line}\r\n".encode()) != [(2, line)]]
    assert missed == []


def test_honest_lines_are_left_alone():
    assert [line for line in HONEST.splitlines() if elided(OLD, f"x = 1\n{line}\n".encode())] == []
    assert elided(OLD, OLD + b"# existing imports\n") == []
    assert elided(None, b"# Usage:\n#   begin()\n#   ...\n#   end()\n") == []
    assert elided(b"// ...\n", b"a\n  // ...\n// ...\n") == [(3, "// ...")]


def test_a_body_that_became_an_ellipsis_is_found():
    assert elided(OLD, b"def mean(xs):\n    ...\n") == [(2, "...")]
    assert elided(OLD, b"def mean(xs): ...\n") == [(1, "def mean(xs): ...")]
    assert elided(OLD, b"@overload\ndef mean(xs):\n    ...\n" + OLD) == []
