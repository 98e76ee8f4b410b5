"""Small faults in the changed lines."""

import pytest

from specproof.codemap import source
from specproof.codemap.mutants import mutants


def listed(path, old, new):
    return [(m.line, m.before, m.after) for m in mutants(path, old, new)]


def test_each_changed_line_is_visited_before_any_is_visited_twice():
    old = b"def f(a):\n    b = a * 2\n    return b\n"
    new = b"def f(a):\n    b = a * 2\n    if a > 1:\n        log(True)\n    return b\n"
    assert listed("a.py", old, new) == [
        *((3, ">", ">="), (4, "True", "False"), (3, "a > 1", "not (a > 1)"), (4, "log(True)", "pass"), (3, "1", "2"))
    ]


def test_a_new_copy_of_an_old_line_is_changed_and_the_old_one_is_not():
    old = b"def f():\n    return 1\n\n"
    assert listed("a.py", old, old + b"def g():\n    return 1\n") == [(5, "1", "2")]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", b"import a\n# 1 + 2\nb: Literal[1, True] = '1 + 2' + c\nif __name__ == '__main__':\n    main(1)\n"),
        ("a.ts", b"require('a');\ntype A = 1 | true;\nlet b: Array<2> = `${c}`;"),
        ("a.rs", b"#[repr(align(8))] struct A([u8; 4]);\n#[cfg(test)] mod t { fn a() { b(1 + 2); } }"),
        ("a.txt", b"1 + 2"),
    ],
)
def test_only_product_code_is_mutated(path, text):
    assert listed(path, None, text) == []


BRACES = "if (a > 1 && true) { g(a + b); h(); }"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.js", BRACES),
        ("a.ts", BRACES),
        ("a.go", f"package a\nfunc f() {{ {BRACES} }}"),
        ("a.rs", f"fn f() {{ {BRACES} }}"),
        ("A.java", f"class A {{ void f() {{ {BRACES} }} }}"),
        ("a.cs", f"class A {{ void f() {{ {BRACES} }} }}"),
        ("a.kt", f"fun f() {{ {BRACES} }}"),
        ("a.scala", f"def f() = {{ {BRACES} }}"),
        ("a.swift", f"func f() {{ {BRACES} }}"),
        ("a.dart", f"void f() {{ {BRACES} }}"),
        ("a.php", f"<?php {BRACES}"),
        ("a.rb", "if a > 1 && true\n g(a + b)\n h()\nend"),
    ],
)
def test_every_language_has_every_kind_and_still_parses(path, text):
    content = f"{text}\n".encode()
    found = mutants(path, None, content)
    assert {m.before.rstrip(";") for m in found} >= {">", "&&", "true", "1", "+", "g(a + b)"}
    assert any(m.after.startswith("!(") for m in found)
    assert not any(source.read(path, m.apply(content)).root.has_error for m in found)


def test_other_bytes_are_kept():
    text = b"\xef\xbb\xbf# caf\xe9\r\n\r\na = b + c\r\n"
    assert [m.apply(text) for m in mutants("a.py", None, text)] == [text.replace(b"+", b"-")]
