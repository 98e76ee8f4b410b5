"""The `read` command, and how a typed path picks files."""

import re

import pytest

from specproof.model import tokens
from specproof.model.scope import Scope, select
from specproof.model.secret_files import holds_secrets

SECRETS = [".env", ".env.production", "deploy/id_rsa", "deploy/site.pem", ".npmrc", ".env.js"]
ROUTES = ["app/[id]/page.tsx", "app/i/page.tsx", "app/[[...all]]/page.tsx", "a.py", "b.py", "a?.py", "ab.py"]


def shown(reply):
    return [(row["file"], row["first"], row["last"]) for row in reply.data["files"]]


@pytest.mark.parametrize("git", ["none", "untracked", "tracked", "ignored later"])
def test_a_secret_file_is_named_but_never_quoted(folder, git):
    folder.write(dict.fromkeys(SECRETS, "KEY = 'hush'\n") | {".env.example": "KEY=fill me\n"})
    if git != "none":
        folder.git("init", "-q")
    if git in ("tracked", "ignored later"):
        folder.commit_all()
    if git == "ignored later":
        folder.write({".gitignore": ".env\n"})
    named = folder("read", *SECRETS, ".env:1", ".env.js:KEY", exit=1)
    assert named.raw.count("may hold secrets") == len(SECRETS) + 2 and "hush" not in named.raw
    swept = folder("read", "*").raw
    assert "hush" not in swept and "fill me" in swept and "Skipped 6 files (each may hold secrets)" in swept
    assert "deploy/  id_rsa site.pem" in folder.text("read")


def test_secret_files_are_told_from_templates_and_code():
    secret = "a/.ENV .env.local .env~ prod.env .envrc id_ed25519_work tls.key .aws/credentials a.tfstate.backup .pypirc"
    public = (
        ".env.example .env.local.sample example.env id_rsa.pub secrets.py env.ts .env/a.py keys.json credentials/a.go"
        " id_ed25519.go id_rsa_test.go .env.d.ts .env.schema locales/en/credentials.json service-account.schema.json"
    )
    assert [path for path in f"{secret} {public}".split() if holds_secrets(path)] == secret.split()


def test_a_link_to_itself_is_a_link(folder):
    folder.write({"a.py": "x = 1\n"})
    (folder.root / "loop.py").symlink_to("loop.py")
    assert "loop.py is a link" in folder("read", "loop.py", exit=1).about("read.refused")
    assert "there is no" in folder("read", "loop.py/a.py", exit=1).about("read.refused")
    assert "Skipped 1 file (it is a link): loop.py" in folder.text("read", ".", "--ext", "py")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("app/[id]", ["app/[id]/page.tsx"]),
        ("app/[id]/*.tsx", ["app/[id]/page.tsx"]),
        ("**/[id]/*", ["app/[id]/page.tsx"]),
        ("app/[[...all]]/*.tsx", ["app/[[...all]]/page.tsx"]),
        ("app/[id]/*.css", []),
        ("[a-b].py", ["a.py", "b.py"]),
    ],
)
def test_brackets_in_a_route_are_no_set_of_characters(pattern, expected):
    assert select(ROUTES, pattern) == expected
    assert [file for file in ROUTES if Scope(paths=(pattern,)).allows(file)] == expected
    assert [file for file in ROUTES if not Scope(forbid=(pattern,)).allows(file)] == expected


def test_a_path_that_exists_is_not_also_a_glob(folder):
    assert (select(ROUTES, "a?.py"), select(ROUTES, "[ab].py")) == (["a?.py"], ["a.py", "b.py"])
    folder.write(dict.fromkeys(ROUTES[:2], "x\n"))
    for words in (["app/[id]/*.tsx"], ["app/[id]", "--ext", "tsx"]):
        assert shown(folder("read", *words)) == [("app/[id]/page.tsx", 1, 1)]


@pytest.mark.parametrize("end", ["\r", "\r\n", "\n"])
def test_lines_end_at_cr_crlf_or_lf(folder, end):
    folder.write({"a.py": "x = '\f'|def f():|    pass|y = 2|".replace("|", end).encode()})
    assert shown(folder("read", "a.py", "a.py:f", "a.py:1,3-4")) == [
        ("a.py", first, last) for first, last in [(1, 4), (2, 3), (1, 1), (3, 4)]
    ]


@pytest.mark.parametrize(
    ("place", "source", "expected"),
    [
        ("a.py:go", "class A:|  def go(s): ...|  x = 1|class B:|  def go(s): ...", [(2, 2), (5, 5)]),
        ("a.py:go", "@a|def b(): ...|@route(|  ')',|)|# why|@cache|def go(): ...", [(3, 8)]),
        ("a.py:A.go", "@a|class A:|  def go(s): ...", [(3, 3)]),
        ("a.rb:ok?", "class A|  @x = 1|  def ok?|  end|end", [(3, 4)]),
        ("a.rb:A#==", "class A|  def ==(other)|  end|end", [(2, 3)]),
        ("m.rs:P::go", "struct P;|impl P {|  #[inline]|  #[must_use]|  fn go() {}|}|fn go() {}", [(3, 5)]),
        ("m.rs:P", "use a;|#[derive(Debug)]|struct P;", [(2, 3)]),
        ("a.ts:go", "class A {|  @Input() x = 1;|  @Get(|'/')|  go() {}|}", [(3, 5)]),
        ("a.ts:A", "let x;|@Component({})|export class A {}", [(2, 3)]),
        ("a.dart:go", "class A {|  @override|  void go() {}|}", [(2, 3)]),
        ("A.java:go", "class A {|  @Override|  void go() {}|}", [(2, 3)]),
        ("A.cs:Go", "class A {|  [Fact]|  void Go() {}|}", [(2, 3)]),
        ("a.kt:go", "class A {|  @Test|  fun go() {}|}", [(2, 3)]),
        ("a.php:go", "<?php|#[Pure]|function go() {}", [(2, 3)]),
        ("a.swift:go", "let x = 1|@MainActor|func go() {}", [(2, 3)]),
        ("a.scala:go", "class A {|  @inline|  def go() = 1|}", [(2, 3)]),
    ],
)
def test_a_name_gives_each_definition_alone_with_its_decorators(folder, place, source, expected):
    folder.write({place.partition(":")[0]: source.replace("|", "\n") + "\n"})
    assert [row[1:] for row in shown(folder("read", place))] == expected


def test_files_that_a_glob_swept_up_are_counted_and_kept_out_of_the_next_step(folder):
    folder.write({f"p{number}.png": b"\x89\0" for number in range(400)} | {"a.txt": "word\n" * 200})
    [line] = folder.text("read", "*.png").splitlines()
    assert line.startswith("Skipped 400 files (each is binary")
    assert re.fullmatch(r"specproof read a.txt:\d+-200", folder("read", "*", "--tokens", 200).next)


@pytest.mark.parametrize(("after", "step"), [("", ""), ("\nlast\n", "specproof read one.json:2")])
def test_a_line_over_the_limit_is_cut_and_the_next_step_is_in_the_file(folder, after, step):
    folder.write({"one.json": ("字," * 40_000 + after).encode()})
    reply = folder("read", "one.json")
    assert reply.next == step and "Line 1 has 80,000 characters and is cut short" in reply.data["text"]
    assert tokens.at_most(reply.data["text"]) < 12_100


def test_nothing_to_show_is_said_in_plain_words(folder):
    folder.root.mkdir(exist_ok=True)
    folder.git("init", "-q")
    assert folder.text("read") == "There are no files to show.\n"
    refused = folder.shell(*folder.argv("read", "gone.py"))
    assert refused.stdout == "" and refused.stderr.startswith("✗ there is no gone.py")
    folder.write({"empty.py": ""})
    assert folder("read", "empty.py", "--tokens", 1).next == ""
