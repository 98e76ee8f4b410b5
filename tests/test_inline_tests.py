"""Pairing one version's product code with another's tests, where both are in one file."""

import pytest

from specproof.codemap import inline_tests
from specproof.codemap.inline_tests import has_tests, with_tests_of

LIB = "src/lib.rs"


def version(code, test):
    return f"//! Sums.\npub fn f() -> i32 {{ {code} }}\n\n#[cfg(test)]\nmod tests {{ #[test] fn {test}() {{}} }}\n".encode()


def words(content):
    return b" ".join(content.split()).decode()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#[cfg(test)] mod tests;", True),
        ("#[cfg(all(unix, test))] use a::b;", True),
        ("mod a { mod b { #[tokio::test(flavor = \"x\")] async fn t() {} } }", True),
        ("impl A { #[cfg(test)] fn fake() {} }", True),
        ("#![cfg(test)]\nfn helper() {}", True),
        ("mod t { #![cfg(test)] }", True),
        ("#[cfg(not(test))] fn a() {}", False),
        ("#[cfg(any(test, unix))] fn a() {}", False),
        ("#[cfg(feature = \"test\")] fn a() {}", False),
        ("#[cfg_attr(test, derive(Debug))] struct A;", False),
        ("// #[test]\nconst A: &str = \"#[test] fn a() {}\";", False),
    ],
)  # fmt: skip
def test_test_code_is_found_by_syntax(text, expected):
    assert has_tests(LIB, text.encode()) is expected


def test_code_comes_from_one_side_and_tests_from_the_other():
    assert words(with_tests_of(LIB, version(1, "a"), version(2, "b"))) == words(version(1, "b"))


def test_a_side_is_given_exactly_when_the_other_adds_nothing():
    assert with_tests_of(LIB, version(1, "a"), version(2, "a")) == version(1, "a")
    assert with_tests_of(LIB, version(1, "a"), version(1, "b")) == version(1, "b")
    assert with_tests_of("a.py", b"old", b"new") == b"old"


def test_a_file_may_be_missing_on_either_side():
    assert with_tests_of(LIB, None, b"fn a() {}") is None
    assert words(with_tests_of(LIB, version(1, "a"), None)) == "//! Sums. pub fn f() -> i32 { 1 }"
    assert words(with_tests_of(LIB, None, version(1, "a"))) == "#[cfg(test)] mod tests { #[test] fn a() {} }"
    assert with_tests_of(LIB, b"#![cfg(test)]\nfn a() {}", None) is None
    assert with_tests_of(LIB, None, b"#![cfg(test)]\nfn a() {}") == b"#![cfg(test)]\nfn a() {}"


def test_tests_go_into_their_own_module_and_keep_their_place():
    old = b"#![no_std]\nmod a { fn f() { 1 } #[test] fn gone() {} }\n"
    new = b"#![no_std]\n#[cfg(test)] #[macro_use] mod m;\nmod a { fn f() { 2 } #[test] fn t() {} }\nmod b { fn g() {} #[test] fn u() {} }\n"
    assert words(with_tests_of(LIB, old, new)) == (
        "#![no_std] #[cfg(test)] #[macro_use] mod m; mod a { fn f() { 1 } #[test] fn t() {} } mod b { #[test] fn u() {} }"
    )


def test_an_import_that_one_side_keeps_for_tests_is_there_once():
    for_tests, for_all = b"#[cfg(test)] use a::B;\nfn f() {}\n#[test] fn t() {}", b"use a::B;\nfn f() { B }\n#[test] fn u() {}"  # fmt: skip
    assert with_tests_of(LIB, for_tests, for_all).count(b"use a::B") == 1
    assert with_tests_of(LIB, for_all, for_tests).count(b"use a::B") == 1


def test_the_bytes_of_the_product_code_are_kept():
    old = b"\xef\xbb\xbf// caf\xe9\r\nfn f() {}\r\n#[test]\r\nfn a() {}\r\n"
    merged = with_tests_of(LIB, old, b"fn g() {}\n#[test]\nfn b() {}\n")
    assert merged == b"\xef\xbb\xbf// caf\xe9\r\nfn f() {}\r\n\r\n\r\n#[test]\r\nfn b() {}\r\n"


def test_vitest_blocks_are_tests_too():
    old, new = (f"export const a = {n}\nif (import.meta.vitest) {{ it('{n}') }}\n".encode() for n in (1, 2))
    assert words(with_tests_of("a.ts", old, new)) == "export const a = 1 if (import.meta.vitest) { it('2') }"


def test_the_files_of_test_modules_are_listed():
    text = b'mod product;\n#[cfg(test)] mod t;\n#[cfg(test)] #[path = "../x.rs"] mod x;\n#[cfg(test)] mod a { mod b; }'
    assert inline_tests.test_files_declared("src/m.rs", text) == [
        *("src/m/t.rs", "src/m/t/mod.rs", "x.rs", "src/m/a/b.rs", "src/m/a/b/mod.rs")
    ]
    assert inline_tests.test_files_declared(LIB, b"#[cfg(test)] mod t;") == ["src/t.rs", "src/t/mod.rs"]
