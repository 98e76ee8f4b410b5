"""Finding the functions that a change touched, and making them do nothing."""

import asyncio

import pytest

from specproof.codemap import source
from specproof.codemap.emptying import changed_functions, changes_a_callback, emptied, left_out


def empty(path, content):
    return emptied(path, content, changed_functions(path, None, content))


def names(path, old, new):
    return [body.qualified for body in changed_functions(path, old.encode(), new.encode())]


def loaded(text):
    module = {}
    exec(empty("a.py", text.encode()), module)
    return module


def test_only_edited_and_new_functions_count_and_only_the_outermost():
    old = b"def same(): return 1\nclass A:\n    def m(self):\n        def inner(): return 1\n"
    new = b"class A:\n    def m(self):\n        def inner(): return 2\ndef same(): return 1\nadded = lambda: 3\n"
    bodies = changed_functions("a.py", old, new)
    assert [(b.name, b.qualified, b.line, b.is_new) for b in bodies] == [("m", "A.m", 2, False), ("added", "added", 5, True)]  # fmt: skip
    assert emptied("a.py", new, bodies[1:]) == new.replace(b": 3", b": None")


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f(a): return g(a, 'x')", 'def f(a):\r\n    """Doc."""\r\n    return (g(\r\n a, # why\r\n "x",\r\n))'),
        ("a.py", "class A:\n  def f(s): return 1", "class B:\n  def f(s): return 1"),
        ("a.js", "const f = a => { return 'x' }", 'const f = (a) => {\n  /* c */ return "x";\n};'),
        ("a.go", "package a\nfunc F() int { return 1 }", "package a\n\nfunc F() int {\n\t// c\n\treturn 1\n}\n"),
    ],
)  # fmt: skip
def test_moving_and_reformatting_change_nothing(path, old, new):
    assert names(path, old, new) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f():\n if a:\n  b()\n  c()", "def f():\n if a:\n  b()\n c()"),
        ("a.py", "def f(): return (a + b) * c", "def f(): return a + b * c"),
        ("a.py", "def f(): return ','", "def f(): return ';'"),
        ("a.py", "def f(): return 'a\\n b'", "def f(): return 'a\\nb'"),
        ("a.py", "def f(a=1): return a", "def f(a=2): return a"),
        ("a.dart", "String f() => 'a';", "String f() => 'b';"),
    ],
)
def test_small_edits_are_seen(path, old, new):
    assert names(path, old, new) == ["f"]


def test_emptied_python_keeps_its_protocols():
    module = loaded(
        "import contextlib\n"
        "class A:\n"
        "    def __new__(cls): return super().__new__(cls)\n"
        "    def __init__(self): 1 / 0\n"
        "    def __len__(self): return 3\n"
        "    def __repr__(self): return 'A'\n"
        "    def __iter__(self): return iter([1])\n"
        "    def __enter__(me): return 1\n"
        "    def __exit__(self, *error): 1 / 0\n"
        "def numbers():\n\tfor n in [1]:\n\t\tyield n\n"
        "def listed() -> list[int]:\n    'Doc.'\n    return [1]\n"
        "async def later(): return 1\n"
        "@contextlib.contextmanager\ndef opened():\n    yield 1\n"
    )
    with module["A"]() as a, module["opened"]() as value:
        assert (len(a), repr(a), list(a), value) == (0, "", [], None)
    assert list(module["numbers"]()) == module["listed"]() == []
    assert module["listed"].__doc__ == "Doc."
    assert asyncio.run(module["later"]()) is None


def test_what_top_level_code_reaches_runs_at_load():
    text = (
        b"def deco(f): return helper(f)\ndef helper(f): return f\n@deco\ndef plain(): pass\n"
        b"class A:\n    def __init__(self): pass\n    def m(self): pass\nONE = A()\n"
        b"def main(): pass\nif __name__ == '__main__':\n    main()\n"
    )
    assert [b.name for b in changed_functions("a.py", None, text) if b.runs_at_load] == ["deco", "helper", "__init__"]


def test_other_bytes_are_kept():
    text = b"\xef\xbb\xbf# caf\xe9\r\ndef f():\r\n    return '\xe9'\r\n"
    assert empty("a.py", text) == text.replace(b"    return", b"    return None\r\n    return")


@pytest.mark.parametrize(
    ("path", "text"), [("a.txt", b"def f(): 1"), ("a.py", b"def f(:\n"), ("a.py", b"def f():\n"), ("a.go", b"\0\xff{{")]
)
def test_what_cannot_be_read_is_left_alone(path, text):
    assert changed_functions(path, None, text) == []
    assert empty(path, text) == text


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.js", "class A extends B { constructor() { super()\n f() } }", "super(); if (!''.length) { return; }"),
        ("a.js", "#!/bin/node\nexports.f = a => a", "node\n// @ts-nocheck\nexports.f = a => !''.length ? undefined : a"),
        ("a.ts", "function f(): Promise<A[]> { return g() }", "return (async () => [])() as never;"),
        ("a.tsx", "const A = memo(() => <b/>)", "undefined as never : <b/>"),
        ("a.go", "package a\nfunc F() (A, error) { return g() }", "(_ A, _ error) { if true { return };"),
        ("a.rs", "fn f() -> io::Result<(u8, &'static str)> { g() }", 'return Ok((0, "", ));'),
        ("a.rs", "struct A { n: u8 } impl A { const fn new() -> Self { g() } }", "return Self { n: 0, };"),
        ("a.rs", "#[derive(Default)] struct A(B); fn f() -> A { g() }", "return Default::default();"),
        ("a.rs", "enum E { A(X), B } impl T for U { type O = E; fn f() -> Self::O { g() } }", "return E::B;"),
        ("a.rs", "impl A { fn f(&mut self) -> &mut Self { g() } }", "return self;"),
        ("a.rs", "fn f() -> impl Iterator<Item = u8> { g() }", "Some({ g() }) }).into_iter().flatten()"),
        ("A.java", "class A { final int n; A() { super(); n = 1; } }", "super(); if (true) { this.n = 0; return; }"),
        ("A.java", "class A { final int n; { n = 1; } A() { f(); } }", "A() { if (true) { return; }"),
        ("A.java", "class A { Predicate<B> p = b -> b.ok(); }", "b -> false;"),
        ("a.kt", "fun f(): List<A> = g()", "= mutableListOf()"),
        ("a.cs", "class A { async Task F(out int n) { G(); } }", "{ n = default; return; }"),
        ("a.scala", "object A { def f: Option[Int] = g() }", "= None }"),
        ("a.swift", "func f() -> [String: Int] { g() }", "{ return [:] }"),
        ("a.dart", "Future<int> f() => g();", "=> Future.value(0);"),
        ("a.rb", "def to_s\n  g\nend", "return('') if true; g"),
        ("a.php", "<?php function f(): A|array { return g(); }", "{ return [];"),
    ],
)  # fmt: skip
def test_each_language_returns_an_empty_value(path, text, expected):
    result = empty(path, f"{text}\n".encode())
    assert expected in result.decode()
    assert not source.read(path, result).root.has_error


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.rs", b"fn f() -> Foreign { g() }"),
        ("a.rs", b"fn f() -> impl Display { 1 }"),
        ("a.kt", b"fun f(): A { return g() }"),
        ("a.dart", b"A f() => g();"),
        ("a.php", b"<?php function f(): never { exit; }"),
    ],
)
def test_a_function_without_an_empty_value_is_left_out(path, text):
    assert changed_functions(path, None, text) == []
    assert [body.name for body in left_out(path, None, text)] == ["f"]


def test_inline_tests_are_never_emptied():
    assert names("a.rs", "", "fn f() {}\n#[test] fn t() {}\n#[cfg(test)] mod m { fn helper() {} }") == ["f"]


def test_a_changed_callback_is_known_to_be_left_out():
    app = b"function add(a) { return [a].map(x => x) }\napp.get('/', (request, reply) => reply.send(1))\n"
    assert changes_a_callback("a.js", app, app.replace(b"send(1)", b"send(2)"))
    assert not changes_a_callback("a.js", app, app.replace(b"x => x", b"x => 2"))
    assert not changes_a_callback("a.js", None, b"(function () { function add(a) { return a } })()")
