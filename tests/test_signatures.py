"""Which edits break a locked signature or route, and which no caller can see."""

import pytest

from specproof.codemap import signatures
from specproof.model import route_text

SAVE = "def save(a): ...\n"
SIZE = "class save:\n    @property\n    @logged(\n        1,\n    )\n    def size(self): ...\n"
OVERLOADS = "@overload\ndef save(a: int): ...\n@typing.overload\ndef save(a: str): ...\n"
UNSEEN = [
    (
        "go",
        "package a\nfunc save(a, b, c int) (int, error) {}",
        "package a\nfunc save(a int, b, c int) (n int, err error) {}",
    ),
    ("go", "package a\nfunc save() error {}", "package a\nfunc save() (err error) {}"),
    ("ts", "function save(o: { a: number, b: string }) {}", "function save(o: {\n a: number;\n b: string;\n}) {}"),
    ("ts", "function save(o: { a: number; b: string }) {}", "function save(o: {\n a: number\n b: string\n}) {}"),
    ("ts", "type save = 'a' | 'it\\'s'", 'type save =\n | "a"\n | "it\'s";'),
    ("ts", "function save(a: A | B) {}", "function save(\n a:\n | A\n | B,\n) {}"),
    ("ts", "export const save = x => 1", "export const save = (x) => 1"),
    ("js", "const save = async x => 1", "const save = async (x) => 1"),
    ("js", "function save(f = x => x) {}", "function save(f = (x) => x) {}"),
    ("ts", "export function save() {}", "function save() {}\nexport { save }"),
    ("ts", "function save() {}", "export function save() {}"),
    ("js", "class save { a() {} }", "class save { a() {}\n static a(b) {} }"),
    ("ts", "function save(a) {}", "function save(a: A);\nfunction save(a: B);\nfunction save(a) {}"),
    ("go", "package a\ntype save int\nfunc (s *save) Put() {}", "package a\ntype save int\nfunc (it *save) Put() {}"),
    ("go", "package a\ntype save int\nfunc (s save) Put() {}", "package a\ntype save int\nfunc (save) Put() {}"),
    ("rs", "fn save<'a>(a: &'a u32) {}", "fn save<'a>(\n mut a: &'a u32,\n) {}"),
    ("rs", "fn save<T>(a: T) where T: Copy {}", "fn save<T>(a: T)\nwhere\n T: Copy,\n{}"),
    ("java", "class save { void a(int b) {} }", "class save { void a(final int b) {} void a() {} }"),
    ("py", "def save(a: A | B = 0XF) -> A | B: ...", "def save(a: (\n A | B\n) = 0xF) -> (\n A | B\n): ..."),
    ("py", "class save(): ...", "class save: ..."),
    ("py", SAVE, OVERLOADS + SAVE),
    ("py", SAVE, f"@cache\n{SAVE}save = wrap(save)\n"),
    ("py", f"{SAVE}def b():\n    def save(c): ...", f"{SAVE}def b():\n    def save(c, d): ..."),
    ("py", SIZE, f"{SIZE}    @size.setter\n    def size(self, to): ...\n"),
    ("py", SIZE, SIZE.replace("@property", "@functools.cached_property")),
    ("rb", "class Save\n  def a; end\nend", "class Save\n  def a; end\n  def self.a(b); end\nend"),
]
BREAKING = [
    ("ts", "export function save() {}", "function save() {}"),
    ("js", "function save() {}\nmodule.exports = { save }", "function save() {}"),
    ("js", "function save(a) {}", "function save(a) {}\nfunction save(a, b) {}"),
    ("js", "const save = x => 1", "const save = async x => 1"),
    ("ts", "type save = A | B", "type save = A & B"),
    ("go", "package a\ntype save int\nfunc (s save) Put() {}", "package a\ntype save int\nfunc (s *save) Put() {}"),
    ("rs", "fn save(a: &u32) {}", "fn save(a: &mut u32) {}"),
    ("py", SIZE, SIZE.replace("    @property\n", "")),
    ("py", SIZE, SIZE.replace("@property", "@staticmethod")),
    ("py", SAVE, f"def outer():\n    {SAVE}"),
    ("py", SAVE, f"{SAVE}def save(a, b): ..."),
    ("py", OVERLOADS + SAVE, f"{OVERLOADS}{SAVE}def save(a, b): ..."),
    ("py", 'def save(sep=" "): ...', 'def save(sep=""): ...'),
    ("py", 'def save(sep=",)"): ...', 'def save(sep=")"): ...'),
    ("py", "def save(a=(1,)): ...", "def save(a=(1)): ..."),
]


def lost(suffix, old, new, approved=""):
    path, name = f"a.{suffix}", "Save" if suffix == "rb" else "save"
    before, after = (signatures.shape(path, text.encode(), name) for text in (old, new))
    assert before and after
    return list(signatures.lost(path, before, after, (name, approved)))


@pytest.mark.parametrize(("suffix", "old", "new"), UNSEEN)
def test_an_edit_that_no_caller_can_see_keeps_the_signature(suffix, old, new):
    assert lost(suffix, old, new) == []


@pytest.mark.parametrize(("suffix", "old", "new"), BREAKING)
def test_an_edit_that_a_caller_can_see_loses_it_and_the_two_read_differently(suffix, old, new):
    found = lost(suffix, old, new)
    assert found and all(was != now for was, now in found)


@pytest.mark.parametrize("approved", ["def save(a) -> int:", "save(a) -> int", "(a)->int", "save(a)"])
def test_a_signature_may_change_into_the_approved_one_and_no_other(approved):
    right, earlier = "def save(a) -> int: ...", "def save(a, b) -> int: ..."
    assert lost("py", earlier, right, approved) == []
    for wrong in (f"async {right}", right.replace("int", "int | None"), right.replace("int", "integer")):
        assert lost("py", right, wrong, approved) and lost("py", earlier, wrong, approved)


@pytest.mark.parametrize(
    ("path", "code", "name", "approved"),
    [
        ("a.py", "class S:\n    def save(self, a) -> int: ...", "S.save", "S.save(a) -> int"),
        ("a.py", "def a(a): ...", "a", "(a)"),
        ("a.ts", "export const save = async (a: A): B => 1", "save", "export async function save(a: A): B"),
        ("a.rs", "pub fn save(a: u8) -> u8 { a }", "save", "fn save(a: u8) -> u8"),
        ("a.go", "package a\nfunc (s *S) Save(a int) error {}", "S.Save", "Save(a int) error"),
        ("A.java", "class S { public int save(int a) {} }", "S.save", "int save(int a)"),
    ],
)
def test_a_person_may_write_a_signature_in_short(path, code, name, approved):
    found = signatures.shape(path, code.encode(), name)
    assert signatures.has(path, found, name, approved)
    assert not signatures.has(path, found, name, approved.replace("(", "(b, "))


@pytest.mark.parametrize(
    ("new", "is_taken_out"),
    [
        ('@app.get("/v2/purchases", tags=["orders"])', True),
        ('@app.get("/shops/{id}/orders")', True),
        ('@app.post("/users/{id}/orders")', True),
        ("@app.get(\n    '/users/{user_id}/orders/',\n)", False),
        ('@app.route("/api/users/<int:id>/orders")', False),
        ('users = APIRouter(prefix="/users")\n@users.get("/{id}/orders")', False),
        ('@app.get(f"{USERS}/{{id}}/orders")', False),
    ],
)
def test_a_route_is_followed_by_its_quoted_path(new, is_taken_out):
    rest = '\ndef of_user(id): return db.orders(id)\n@app.get("/orders")\ndef every(): ...\n'
    old = '@app.get("/users/{id}/orders")'
    assert (
        route_text.is_taken_out("GET /users/{id}/orders", (old + rest).encode(), (new + rest).encode()) == is_taken_out
    )


def test_drift_watches_a_method(make):
    callers = {f"use_{name}.py": "from store import Store\n\nStore().save(1)\n" for name in "abc"}
    project = make(base={"store.py": "class Store:\n    @classmethod\n    def save(self, a): ...\n"} | callers)
    project("map", "index")
    project.replace("store.py", "...", "pass")
    assert project("map", "drift").data["drift"] == []
    project.replace("store.py", "(self, a)", "(self, a, b)")
    [drift] = project("map", "drift").data["drift"]
    assert drift == {"kind": "symbol", "message": "Store.save in store.py is now `@classmethod def save(self, a, b)`"}
