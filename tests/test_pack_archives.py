"""Replies as ZIP files and folders. Every archive is made here."""

import io
import json
import os
import random
import stat
import struct
import tracemalloc
import unicodedata
import warnings
import zipfile
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from specproof.model.problems import Refusal
from specproof.model.scope import clashes, writable_path
from specproof.packs import exports, limits, replies, results

ITEM = "RESULT_PACK/WORK_ITEMS/t-abc123"
FILES = f"{ITEM}/files"
GOOD = (f"{FILES}/a.py", "a = 1\n")


def archive(*entries, method=zipfile.ZIP_DEFLATED, buffer=None):
    buffer = buffer or io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as made, warnings.catch_warnings(action="ignore"):
        for name, content in entries:
            made.writestr(name, content)
    return buffer.getvalue()


def of_kind(name, kind):
    member = zipfile.ZipInfo(name)
    member.external_attr = (kind | 0o644) << 16
    return member


def claiming(data, offset, layout, value):
    """With one field of the last entry in the central directory changed."""
    data = bytearray(data)
    struct.pack_into(layout, data, data.rindex(b"PK\x01\x02") + offset, value)
    return bytes(data)


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "download").write_bytes(data)
        return replies.read(tmp_path / "download")

    return read


def codes(reply):
    return sorted(problem.code for problem in reply.problems)


@pytest.mark.parametrize("root", ["RESULT_PACK/", "result (1)/RESULT_PACK/", "./RESULT_PACK/", "", "RESULT_PACK 2/"])
def test_a_result_is_found_under_one_wrapper_and_among_metadata(read, root):
    item = f"{root}WORK_ITEMS/t-abc123"
    result = '\ufeff{"pack": "001", "outcome": "Done", "deleted": ["old\\\\b.py"], "notes": null,}'
    junk = [
        f"__MACOSX/{item}/files/._a.py",
        *(f"{item}/files/{name}" for name in (".DS_Store", "._a.py", "Thumbs.db", "desktop.ini")),
    ]
    remarks = ["README.md", f"{root}README.txt", f"{item}/NOTES.md", f"{item}/", f"{item}/files/"]
    inner = archive(("x", "y"))
    reply = read(
        archive(
            (f"{item}/files/a.py", "a\r\n"),
            (f"{item}/files/data.zip", inner),
            (f"{item}/result.json", result),
            *((name, "") for name in junk + remarks),
        )
    )
    assert (reply.problems, reply.form) == ([], "zip")
    assert reply.items == [
        ("t-abc123", {"a.py": b"a\r\n", "data.zip": inner}, ["old/b.py"], '{"outcome": "done"}', "001")
    ]


@pytest.mark.parametrize("encoding", ["cp437", "utf-8"])
def test_as_windows_makes_it(read, encoding):
    name = "é".encode(encoding)
    data = archive((f"{FILES}/caf{'Q' * len(name)}.py".replace("/", "\\"), "x"), method=zipfile.ZIP_STORED)
    reply = read(data.replace(b"caf" + b"Q" * len(name), b"caf" + name))
    assert (reply.problems, reply.items[0].files) == ([], {"café.py": b"x"})


def test_as_macos_makes_it(read):
    class Stream(io.BytesIO):
        def seek(self, *_):
            raise OSError

    data = archive((unicodedata.normalize("NFD", f"{FILES}/café.py"), "x"), buffer=Stream())
    assert b"PK\x07\x08" in data
    assert read(data).items[0].files == {"café.py": b"x"}


def test_a_folder_is_read_like_its_archive_and_links_are_not_followed(tmp_path):
    zipfile.ZipFile(io.BytesIO(archive(GOOD))).extractall(tmp_path / "result")
    for folder in ("result", "result/RESULT_PACK"):
        reply = replies.read(tmp_path / folder)
        assert (reply.problems, reply.items[0].files) == ([], {"a.py": b"a = 1\n"})
    (tmp_path / "result" / FILES / "link").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "result" / FILES / "pipe")
    changed = replies.read(tmp_path / "result/RESULT_PACK")
    assert codes(changed) == ["pack.entry"] * 2
    assert changed.sha256 != reply.sha256


def test_only_a_lone_wrapping_archive_is_opened(read):
    inner = archive(GOOD)
    assert read(archive(("result.zip", inner), ("README.md", "hello"))).items == read(inner).items
    for entries in (
        [("a.zip", inner), ("b.zip", inner)],
        [GOOD, ("b.zip", inner)],
        [("a.zip", archive(("b.zip", inner)))],
    ):
        assert codes(read(archive(*entries))) == ["pack.nested"]


UNSAFE = [
    *("../x", "a/../b", "..\\x", "/etc/x", "C:/x", "C:x", "\\\\host\\share\\x", "~/x"),
    *(
        "NUL",
        "a/con.txt",
        "aux .py",
        "COM¹",
        "CONIN$",
        "a?",
        "a*",
        "a:b",
        "a./b",
        "a ",
        "a\tb",
        "a\u202eb",
        "x" * 256,
        "a/" * 50 + "b",
    ),
    *(".git/config", "a/.GIT/x", ".git", "GIT~1/x", ".g\u200cit/x", ".git./x", ".git::$INDEX_ALLOCATION/x"),
]


@pytest.mark.parametrize("path", UNSAFE)
def test_an_unsafe_path_is_refused_as_a_file_a_deletion_and_in_text(read, path):
    for data in (
        archive((f"{FILES}/{path}", "x")),
        archive((f"{ITEM}/result.json", json.dumps({"deletions": [path]}))),
        f"=== REPLY t-abc123 ===\n=== FILE `{path}` ===\nx\n=== END FILE ===\n=== END REPLY ===".encode(),
    ):
        reply = read(data)
        assert codes(reply) == ["pack.path"]
        assert reply.items == [("t-abc123", {}, [], "", "")]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        *((name, "pack.path") for name in ("/x", "../README.md", "C:\\x", "__MACOSX/../../x", "../folder/")),
        *((f"{FILES}/{name}", "pack.collision") for name in ("a.py", "./a.py", "A.py", "a.py/b")),
        *(
            (name, "pack.stray")
            for name in ("b.py", f"{ITEM}/src/b.py", f"{ITEM}/docs/README.md", "RESULT_PACK/result.json")
        ),
        (of_kind(f"{FILES}/link", stat.S_IFLNK), "pack.entry"),
        (of_kind(f"{FILES}/pipe", stat.S_IFIFO), "pack.entry"),
        (f"other/{FILES}/b.py", "pack.layout"),
    ],
)
def test_a_bad_entry_is_a_problem_and_the_ticket_is_still_named(read, name, code):
    reply = read(archive(GOOD, (name, "x")))
    assert (codes(reply), reply.items[0].ticket) == ([code], "t-abc123")


def test_all_faults_come_together(read):
    names = ["é", "e\u0301", "Src/a", "src/b", "nul", "gone", "d"]
    entries = [
        *((f"{FILES}/{name}", "x") for name in names),
        (f"{FILES}/d/", ""),
        (f"{ITEM}/result.json", '{"delete": "gone"}'),
    ]
    assert codes(read(archive(*entries, ("b.py", "x")))) == [*["pack.collision"] * 4, "pack.path", "pack.stray"]
    assert codes(read(archive((f"a/b/{FILES}/a.py", "x")))) == codes(read(archive())) == ["pack.layout"]
    assert codes(read(archive((f"{FILES}/aQb", "x")).replace(b"aQb", b"a\0b"))) == ["pack.path"]


def test_encrypted_damaged_and_oddly_compressed_entries(read):
    for data, words in (
        (claiming(archive(GOOD), 8, "<H", 1), "encrypted"),
        (claiming(archive(GOOD), 16, "<I", 1), "checksum"),
        (claiming(archive(GOOD), 24, "<I", 99), "size"),
        (claiming(archive(GOOD), 10, "<H", zipfile.ZIP_BZIP2), "deflate"),
    ):
        reply = read(data)
        assert (codes(reply), reply.items[0].files) == (["pack.entry"], {})
        assert words in reply.problems[0].message


def test_limits_hold_in_bounded_memory_whatever_the_headers_claim(tmp_path):
    def peak_of(data, size=0):
        (tmp_path / "r").write_bytes(data)
        os.truncate(tmp_path / "r", size or len(data))
        tracemalloc.start()
        try:
            problems = replies.read(tmp_path / "r").problems
        except Refusal as refusal:
            problems = refusal.problems
        finally:
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert peak < 8 * limits.MIB
        return problems[0].message

    bomb = archive((f"{FILES}/zeros", bytes(16 * limits.MIB)))
    directory = bytes(16 * limits.MIB)
    assert "200 times" in peak_of(bomb)
    assert "200 times" in peak_of(archive(("inner.zip", bomb)))
    assert "damaged" in peak_of(claiming(bomb, 24, "<I", 10))
    assert "more data" in peak_of(claiming(archive(GOOD), 20, "<I", 2**30))
    assert "200 MiB" in peak_of(claiming(archive(GOOD), 24, "<I", 2**31))
    assert "100 MiB" in peak_of(archive(GOOD), limits.ARCHIVE + 1)
    assert "10 MiB" in peak_of(b"text", limits.TEXT + 1)
    assert "list of entries" in peak_of(
        b"PK\x03\x04" + directory + struct.pack("<4s4H2IH", b"PK\x05\x06", 0, 0, 1, 1, len(directory), 4, 0)
    )
    assert "10,000" in peak_of(archive(*((str(n), "") for n in range(limits.ENTRIES + 1)), method=zipfile.ZIP_STORED))


def test_a_corrupted_archive_never_crashes_or_yields_other_content(read):
    chance, data = random.Random(1), archive(GOOD)
    for _ in range(400):
        broken = bytearray(data)
        for _ in range(chance.randint(1, 3)):
            broken[chance.randrange(len(data))] = chance.randrange(256)
        try:
            reply = read(broken)
        except Refusal:
            continue
        assert reply.problems or reply.items[0].files == {"a.py": b"a = 1\n"}


def test_blank_results_are_ignored_and_half_filled_ones_are_not(read):
    template = results.template("001")
    for text in ("", " \r\n", "{}", '{"outcome": "", "summary": ""}', template):
        reply = read(archive(GOOD, (f"{ITEM}/result.json", text)))
        assert (reply.problems, reply.items[0].result) == ([], "")
    partly = [
        template.replace("<one sentence>", "Did it"),
        template.replace("[]", '["a"]'),
        '{"outcome": "", "summary": "x"}',
    ]
    malformed = [
        '{"outcome": "do',
        "[]",
        "done",
        b"\xff",
        '{"outcome": "ok"}',
        '{"deletions": [1]}',
        '{"removed": ["a"]}',
        '{"summary": "\\ud800"}',
    ]
    for text in partly + malformed:
        assert codes(read(archive(GOOD, (f"{ITEM}/result.json", text)))) == ["pack.result"], text


def test_an_export_is_no_reply_until_an_answer_is_added(read):
    large = "".join(f"line {n}\n" + "\n" * (n % 50 == 0) for n in range(12_000)).encode()
    export = zipfile.ZipFile(
        io.BytesIO(exports.zipped("001", "t-abc123", "# Do $it", {"a.py": b"old", "big.py": large}))
    )
    entries = {name: export.read(name) for name in export.namelist()}
    chunks = [name for name in entries if name.startswith("CHUNKS/")]
    assert len(chunks) > 1
    assert b"".join(map(entries.get, chunks)) == entries["SOURCES/big.py"] == large
    assert all(text in entries["START_HERE.md"].decode() for text in ("# Do $it", FILES, *chunks))
    for wrapper in ("", "pack/"):
        with pytest.raises(Refusal, match="not the chat's reply"):
            read(archive(*((wrapper + name, content) for name, content in entries.items())))
    answered = read(archive(*entries.items(), GOOD))
    assert (answered.problems, answered.items[0].pack) == ([], "001")
    assert codes(read(archive(*(entries | {"SOURCES/a.py": b"new"}).items()))) == ["pack.stray"]


def test_what_cannot_be_read_is_refused(tmp_path, read):
    for data, words in (
        (b"", "neither"),
        (b"%PDF\0", "neither"),
        (archive(GOOD)[:-30], "incomplete"),
        ("hi".encode("utf-16"), "UTF-16"),
        (b"caf\xe9", "not UTF-8"),
    ):
        with pytest.raises(Refusal, match=words):
            read(data)
    for path, words in ((tmp_path / "missing", "cannot be read"), (tmp_path, "holds no")):
        with pytest.raises(Refusal, match=words):
            replies.read(path)


PIECES = [
    "a",
    "B",
    "é",
    "e\u0301",
    ".",
    "..",
    "/",
    "/",
    "\\",
    " ",
    ":",
    "C:",
    "~",
    ".git",
    ".GIT",
    "nul",
    "\u200c",
    "\0",
    "*",
]
NAMES = st.lists(st.sampled_from(["a", "A", "b", "é", "É", "ss", "ß"]), min_size=1, max_size=3).map("/".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_an_accepted_path_stays_inside_on_every_system(typed):
    try:
        path = writable_path(typed)
    except ValueError:
        return
    assert writable_path(path) == path
    assert PureWindowsPath(path).parts == PurePosixPath(path).parts == tuple(path.split("/"))
    assert not PureWindowsPath(path).anchor
    assert all(name.lower().replace("\u200c", "").rstrip(". ") not in ("", ".git", "nul") for name in path.split("/"))


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(NAMES, NAMES)
def test_two_paths_clash_unless_they_part_at_names_that_really_differ(one, other):
    parting = [(a, b) for a, b in zip(one.split("/"), other.split("/"), strict=False) if a != b]
    assert bool(clashes([one, other])) == (not parting or parting[0][0].casefold() == parting[0][1].casefold())
