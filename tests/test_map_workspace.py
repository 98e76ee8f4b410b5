"""Components, the contracts between them, the build order and the blast radius."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_onboarding import rows

from specproof.codemap.survey import ordering


def package(name, *needs, dev=()):
    return json.dumps({"name": name, "dependencies": dict.fromkeys(needs, "*"), "devDependencies": dict.fromkeys(dev, "*")}, indent=1)  # fmt: skip


def contracts(reply):
    return {
        (kind, name, f"{file}:{line}"): [f"{each['file']}:{each['line']}" for each in consumers]
        for kind, name, file, line, consumers in rows(reply, "contracts", "kind", "name", "file", "line", "consumers")
    }


POM = '<project xmlns="http://maven.apache.org/POM/4.0.0"><groupId>g</groupId><artifactId>{}</artifactId>\n{}</project>'
# Each holds an app that depends on a core, at line 2 of the last file.
ECOSYSTEMS = {
    "npm": {"core/package.json": package("@a/core"), "app/package.json": '{"description": "@a/core",\n"dependencies": {"@a/core": "workspace:*"}}'},
    "python": {"core/pyproject.toml": '[tool.poetry]\nname = "A_Core"', "app/pyproject.toml": '[project]\ndependencies = ["a-core>=1"]'},
    "cargo": {"core/Cargo.toml": '[package]\nname = "a-core"', "app/Cargo.toml": '[dependencies]\na-core.workspace = true\n[package]\nname = "app"'},
    "go": {"core/go.mod": "module a.dev/core\n", "app/go.mod": "require (\n\ta.dev/core v0.0.0\n)\nmodule a.dev/app\n"},
    "maven": {"core/pom.xml": POM.format("a-core", ""), "app/pom.xml": POM.format("b", "<dependencies><dependency><groupId>${project.groupId}</groupId><artifactId>a-core</artifactId></dependency></dependencies>")},
    "gradle": {"core/build.gradle": "plugins {}", "app/build.gradle.kts": '// api(project(":other"))\nimplementation(project(":core"))'},
    "dotnet": {"core/Core.csproj": "<Project/>", "app/App.csproj": '<Project><ItemGroup>\n<ProjectReference Include="..\\core\\Core.csproj"/></ItemGroup></Project>'},
    "composer": {"core/composer.json": '{"name": "a/core"}', "app/composer.json": '{"require": {"php": "8",\n"a/core": "*"}}'},
    "pub": {"core/pubspec.yaml": "name: dart_core", "app/pubspec.yaml": "dependencies:\n  dart_core:\n    path: ../core\n"},
    "ruby": {"core/c.gemspec": 's.name = "gem_core"', "app/Gemfile": "gem 'rails'\ngem 'gem_core', path: '../core'"},
    "swift": {"core/Package.swift": 'Package(name: "Kit")', "app/Package.swift": 'Package(name: "SwiftApp", dependencies: [\n.package(path: "../core")])'},
    "sbt": {"build.sbt": 'lazy val base = project.in(file("core"))\nlazy val site = (project in file("app"))\n  .dependsOn(base % "test")'},
}  # fmt: skip
SERVICES = {
    "shared/pyproject.toml": '[project]\nname = "shared"',
    "shared/shared/__init__.py": "from .money import Price\n",
    "shared/shared/money.py": "\nclass Price: ...\n",
    "api/pyproject.toml": '[project]\nname = "api"\ndependencies = ["shared"]',
    "api/orders.py": "import fastapi\nfrom shared import Price\n@app.get('/orders/{id}')\ndef one(id): ...\n",
    "api/users.py": "import fastapi\n@app.post('/users')\ndef add(): ...\n",
    "web/package.json": package("web"),
    "web/orders.ts": "fetch(`${base}/api/v1/orders/${id}?full=1`)\nfetch('https://elsewhere.example/orders/1')\nfetch('/users')\n// fetch('/orders/1')\n",
    "admin/package.json": package("admin"),
    "admin/users.ts": "\nfetch('/users', {method: 'POST'})\naxios.post('/users', user)\n",
}


def test_the_manifests_of_every_ecosystem(folder):
    folder.write({f"{top}/{name}": text for top, files in ECOSYSTEMS.items() for name, text in files.items()})
    reply = folder("map", "workspace", "-n", 99)
    folders = dict(rows(reply, "components", "name", "folder"))
    links = [(folders[a], folders[b], *at) for a, b, *at in rows(reply, "dependencies", "from", "to", "file", "line")]
    wanted = [(f"{top}/app", f"{top}/core", f"{top}/{list(files)[-1]}", 2) for top, files in ECOSYSTEMS.items()]
    assert sorted(links) == sorted(wanted)
    assert not reply.problems


def test_malformed_manifests_are_named_and_the_rest_is_shown(folder):
    broken = {
        "a/package.json": "{",
        "b/package.json": '{"name": 3}',
        "c/package.json": "[" * 100_000,
        "d/pyproject.toml": "project = 1",
        "e/pom.xml": b"\xff<a",
        "f/pubspec.yaml": "- [",
        "g/openapi.yaml": "openapi: 3.0.0\npaths: " + "[" * 500,
    }
    folder.write(broken | {"ok/package.json": package("ok")})
    reply = folder("map", "workspace")
    assert rows(reply, "components", "name") == [("ok",)]
    assert [problem["message"].split()[0] for problem in reply.problems] == list(broken)


def test_types_and_routes_are_matched_to_their_consumers(folder):
    folder.write(SERVICES)
    assert contracts(folder("map", "workspace")) == {
        ("type", "Price", "shared/shared/money.py:2"): ["api/orders.py:2"],
        ("REST", "GET /orders/{id}", "api/orders.py:3"): ["web/orders.ts:1"],
        ("REST", "POST /users", "api/users.py:2"): ["admin/users.ts:2", "admin/users.ts:3"],
    }
    folder.write({"other/package.json": package("other"), "other/s.js": "express()\napp.post('/users', h)"})
    assert "POST /users" not in [name for _, name, _ in contracts(folder("map", "workspace"))]


def test_an_undeclared_import_is_a_dependency_unless_it_is_of_a_library(folder):
    folder.write({"a/requirements.txt": "redis", "a/run.py": "import redis\nimport tasks"})
    folder.write({"b/requirements.txt": "x", "b/redis.py": "", "c/requirements.txt": "x", "c/tasks.py": ""})
    assert rows(folder("map", "workspace"), "dependencies", "from", "to", "kind", "line") == [("a", "c", "import", 2)]


def test_openapi_trpc_graphql_and_grpc(folder):
    files = {
        "server/package.json": package("server"),
        "server/openapi.json": '{"openapi": "3.1.0", "paths": {\n"/pets/{id}": {"delete": {}}}}',
        "server/post.ts": "export const postRouter = router({\n  all: publicProcedure.query(f),\n})",
        "server/schema.graphql": 'type Query {\n  "a: b"\n  pet(\n    name: ID): Pet\n  name: String\n}',
        "server/main.go": "func f() { pb.RegisterCartServer(s, c) }",
        "protos/cart.proto": "service Cart {}",
        "client/package.json": package("client"),
        "client/a.ts": "api.delete(`/pets/${id}`)\ntrpc.post.all.useQuery()\ngql`query Q($n: ID) {\n  name: pet(name: $n) { name }\n}`",
        "client/b.py": "cart = pb.CartStub(channel)\nother = MailStub(channel)",
    }
    folder.write(files)
    assert contracts(folder("map", "workspace")) == {
        ("OpenAPI", "DELETE /pets/{id}", "server/openapi.json:2"): ["client/a.ts:1"],
        ("tRPC", "post.all", "server/post.ts:2"): ["client/a.ts:2"],
        ("GraphQL", "Query.pet", "server/schema.graphql:3"): ["client/a.ts:4"],
        ("gRPC", "Cart", "server/main.go:1"): ["client/b.py:1"],
    }
    assert rows(folder("map", "workspace", "protos/cart.proto"), "affected", "component") == [("server",), ("client",)]


@pytest.mark.parametrize(
    ("name", "reached"),
    [
        ("shared", {"api": 1, "web": 2, "admin": 2}),
        ("api/", {"web": 1, "admin": 1}),
        ("api/users.py", {"admin": 1}),
        ("web", {}),
    ],
)
def test_the_blast_radius(folder, name, reached):
    folder.write(SERVICES)
    assert dict(rows(folder("map", "workspace", name), "affected", "component", "steps")) == reached


def test_the_build_order_names_cycles_but_not_those_for_development(folder):
    texts = [package("a", "b"), package("b", "a", "core"), package("core", dev=["kit"]), package("kit", "core")]
    folder.write({f"{number}/package.json": text for number, text in enumerate([*texts, package("top", dev=["a"])])})
    reply = folder("map", "workspace")
    assert rows(reply, "build_order", "components") == [(["core"],), (["a", "b", "kit"],), (["top"],)]
    assert rows(reply, "cycles", "components") == [(["a", "b"],)]
    assert "core, kit" in folder("map", "workspace", "nope", exit=1).about("map.unknown")


def test_siblings_are_read_and_never_written(make):
    project = make(base={name[4:]: text for name, text in SERVICES.items() if name.startswith("api/")})
    sibling = project.at("../shared")
    sibling.write({name[7:]: text for name, text in SERVICES.items() if name.startswith("shared/")})
    sibling.git("init", "-q")
    sibling("init", "--yes", "--host", "none")

    def everything():
        return {path: path.stat().st_mtime_ns for path in sibling.root.rglob("*")}

    before = everything()
    wanted = {("type", "Price", "../shared/shared/money.py:2"): ["orders.py:2"]}
    assert contracts(project("map", "workspace", "--with", "../shared")) == wanted
    project("config", "map.siblings=../shared,../absent")
    reply = project("map", "workspace", "../shared/shared/money.py")
    assert rows(reply, "affected", "component", "through") == [("api", "type Price")]
    assert "absent" in reply.about("map.sibling")
    assert "used by api  orders.py:2" in project.text("map", "workspace")
    assert everything() == before
    project("map", "workspace", "--with", "../absent", exit=1)
    project("map", "workspace", "--with", "..", exit=2)


@given(st.fixed_dictionaries(dict.fromkeys("abcdef", st.sets(st.sampled_from("abcdef"), max_size=3))))
def test_a_need_is_in_an_earlier_wave_unless_it_leads_back(needs):
    def reachable(node):
        found = [node]
        for each in found:
            found += needs[each] - set(found)
        return found

    waves = {node: number for number, wave in enumerate(ordering.waves(needs)) for node in wave}
    assert waves.keys() == needs.keys()
    for node, other in ((user, need) for user in needs for need in needs[user]):
        assert waves[other] == waves[node] if node in reachable(other) else waves[other] < waves[node]


def links(reply):
    return rows(reply, "dependencies", "from", "to")


def test_cargo_links_only_what_a_path_leads_to(make):
    files = {
        "Cargo.toml": '[workspace.dependencies]\ncore2 = {package = "x-core", path = "a"}\nrand = "1"\n[patch.crates-io]\nfork = {path = "fork"}',
        "a/Cargo.toml": '[package]\nname = "x-core"',
        "a/src/lib.rs": "pub struct Id;",
        "in/b/Cargo.toml": '[package]\nname = "b"\n[dependencies]\ncore2.workspace = true\nrand.workspace = true\nlog = "0.4"\nfork = "1"\nkit = "1"',
        "in/b/src/main.rs": "use core2::Id;\nuse log::Level;",
        "log/src/lib.rs": "pub struct Level;",
    } | {f"{name}/Cargo.toml": f'[package]\nname = "{name}"' for name in ("log", "rand", "fork")}
    project = make(base=files)
    project.at("../kit").write({"Cargo.toml": '[package]\nname = "kit"'})
    reply = project("map", "workspace", "--with", "../kit")
    assert links(reply) == [("b", "fork"), ("b", "kit"), ("b", "x-core")]
    assert contracts(reply) == {("type", "Id", "a/src/lib.rs:1"): ["in/b/src/main.rs:1"]}


def test_aliases_and_other_spellings_of_a_name(folder):
    wanted = {"ui": "workspace:@x/ui@*", "near": "workspace:../kit", "log": "npm:pino@9"}
    folder.write({f"{name.rpartition('/')[2]}/package.json": package(name) for name in ("@x/ui", "kit", "log")})
    folder.write({"web/package.json": json.dumps({"name": "web", "dependencies": wanted}), "web/a.js": "import 'log'"})
    folder.write({"lib/pyproject.toml": '[project]\nname = "x-common"', "job/requirements.txt": "X._common==1"})
    assert links(folder("map", "workspace")) == [("job", "x-common"), ("web", "@x/ui"), ("web", "kit")]


def test_an_import_of_a_package_leads_to_the_files_that_are_used(folder):
    folder.write({f"{name}/{name}.csproj": "<Project/>" for name in ("A", "B", "Global", "Plain")})
    folder.write({f"{name}/{name}.cs": f"namespace Shared;\npublic class Of{name} {{}}" for name in "AB"})
    use = "class C { void F() { new OfB(); } }"
    folder.write({"Global/Usings.cs": "global using Shared;", "Global/C.cs": f"namespace G;\n{use}"})
    folder.write({"Plain/C.cs": f"using Shared;\nnamespace P;\n{use}"})
    assert links(folder("map", "workspace")) == [("Global", "B"), ("Plain", "B")]


def test_a_file_that_is_left_out_has_its_cause_named(folder):
    causes = {
        "a/requirements.txt": ("flask".encode("utf-16"), "it is UTF-16 or binary; save it as UTF-8"),
        "b/package.json": ("{}".encode("utf-16"), "it is UTF-16 or binary; save it as UTF-8"),
        "c/package.json": ("", "it is empty"),
        "d/go.mod": ("\n", "it is empty"),
        "e/pubspec.yaml": ("name: e\ntoken: a: secret", "it is malformed near line 2"),
        "f/Gemfile": ("#" * 2**21, "it is over 1 MiB"),
        "g/openapi.yaml": ("openapi: 3.0.0".encode("utf-16"), "it is UTF-16 or binary; save it as UTF-8"),
    }
    folder.write({name: text for name, (text, _) in causes.items()} | {"fine/requirements.txt": ""})
    messages = [problem["message"] for problem in folder("map", "workspace").problems]
    assert messages == [f"{name} was left out: {cause}" for name, (_, cause) in causes.items()]


def test_joined_addresses_and_anonymous_queries(folder):
    paths = [("get", "/users"), ("get", "/users/:id"), ("delete", "/users/:id"), ("put", "/users/:id/tags")]
    files = {
        "api/package.json": package("api"),
        "api/s.js": "".join(f"app.{verb}('{path}', express)\n" for verb, path in paths),
        "api/s.graphql": "type Query { posts: [Post] }",
        "web/package.json": package("web"),
        "web/a.js": "fetch('/users/' + id)\nfetch('/users/'+encode(u.id), {method: 'DELETE'})\naxios.put(base + '/users/' + id + '/tags', t)\ngql`{ posts { id } }`",
        "web/b.graphql": "# all\n{ posts { id } }",
    }
    folder.write(files)
    assert contracts(folder("map", "workspace")) == {
        ("REST", "GET /users/:id", "api/s.js:2"): ["web/a.js:1"],
        ("REST", "DELETE /users/:id", "api/s.js:3"): ["web/a.js:2"],
        ("REST", "PUT /users/:id/tags", "api/s.js:4"): ["web/a.js:3"],
        ("GraphQL", "Query.posts", "api/s.graphql:1"): ["web/a.js:4", "web/b.graphql:2"],
    }


def test_openapi_operations_are_under_their_servers(folder):
    late = {"info": "x" * 3000, "paths": {"/dogs": {"get": {}}}, "basePath": "/zoo", "swagger": "2.0"}
    servers = "servers:\n- url: https://me:pw@h.example/{top}/\n  variables: {top: {default: shop}}\n- url: /beta\n"
    files = {
        "api/package.json": package("api"),
        "api/late.json": json.dumps(late),
        "api/other.json": json.dumps({"tools": {"swagger": "2"}, "paths": {"/no": {"get": {}}}}),
        "api/a.yaml": f"openapi: 3.0.0\npaths:\n  /cats: {{get: {{}}}}\n  /own: {{servers: [{{url: /x}}], get: {{}}}}\n  /fish: {{get: {{}}}}\n{servers}",
        "api/s.js": "app.get('/fish', express)",
        "web/package.json": package("web"),
        "web/a.js": "".join(f"fetch('/{path}')\n" for path in ("zoo/dogs", "shop/cats", "beta/cats", "cats", "x/own", "shop/fish", "no")),
    }  # fmt: skip
    folder.write(files)
    assert contracts(folder("map", "workspace")) == {
        ("OpenAPI", "GET /zoo/dogs", "api/late.json:1"): ["web/a.js:1"],
        ("OpenAPI", "GET /shop/cats", "api/a.yaml:3"): ["web/a.js:2", "web/a.js:3", "web/a.js:4"],
        ("OpenAPI", "GET /x/own", "api/a.yaml:4"): ["web/a.js:5"],
        ("REST", "GET /fish", "api/s.js:1"): ["web/a.js:6"],
    }


def test_empty_sections_are_named_in_plain_words(folder):
    folder.write({"package.json": package("a")})
    assert "contracts with no known consumer; dependency cycles" in folder.text("map", "workspace")
    assert "None found: affected components; contracts at stake;" in folder.text("map", "workspace", "a")
