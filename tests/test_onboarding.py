"""The five lenses, and their export."""

import json
import re
import time

import pytest
from markdown_it import MarkdownIt

from specproof.codemap.survey import catalogue

SECRET = "hunter2hunter2"
SHOP = {
    "pyproject.toml": f'[project]\nname = "shop"\ndescription = "not a flask clone"\ndependencies = [\n  "flask>=3",\n  "stripe @ https://me:{SECRET}@example.invalid/s.zip",\n  "PyJWT",\n  "psycopg[binary]",\n]\n[project.scripts]\nshop = "web.app:main"\n[dependency-groups]\ndev = ["pytest"]\n',
    "web/app.py": f'''import os
from flask import Blueprint
from store.models import Order
orders = Blueprint("orders", __name__, url_prefix="/orders")
KEY = os.environ.get("API_KEY", "{SECRET}")

@orders.route("/<id>", methods=["GET", "POST"])
@login_required
def show_order(id):
    """Never eval(id), nor @orders.get("/imagined")."""
    # TODO: drop {SECRET}, and os.system("x")
    model.eval()
    wsgi = environ["REQUEST_METHOD"], "TODO", "eval(x)"
    return eval(id)
''',
    "store/models.py": "from django.db import models\nimport web.app\n\nclass Order(models.Model):\n    pass\n",
    "store/migrations/0001_initial.py": "",
    "store/schema.sql": "-- CREATE TABLE old (id int);\nCREATE TABLE orders (id int);\n",
    "jobs/nightly.py": "def run_all():\n" + "    x = 1\n" * 90 + 'if __name__ == "__main__":\n    run_all()\n',
    "tests/test_app.py": "import web.app\neval('1')\n",
    "vendor/lib.js": "eval(x)\n",
    "web/made.js": "// @generated\neval(x)\n",
    "web/ui.js": "navigator.serviceWorker.register('/sw.js')\n",
    ".env": f"PRIVATE={SECRET}\n",
    ".env.example": f"DATABASE_URL={SECRET}\n",
}


def rows(reply, section, *keys):
    return [tuple(row[key] for key in keys) for row in reply.data["sections"][section]["rows"]]


@pytest.fixture
def shop(folder):
    folder.write(SHOP)
    return folder


def test_architecture(shop):
    reply = shop("map", "onboard", "architecture")
    assert rows(reply, "frameworks", "name", "file", "line") == [("Flask", "pyproject.toml", 5)]
    assert rows(reply, "integrations", "name") == [("Stripe",)]
    assert rows(reply, "entry_points", "file", "line") == [("pyproject.toml", 11), ("jobs/nightly.py", 92)]
    assert rows(reply, "graph", "from", "to", "line") == [("store", "web", 2), ("web", "store", 3)]
    assert rows(reply, "cycles", "folders") == [(["store", "web"],)]
    assert rows(reply, "dependencies", "name", "use")[-2:] == [("stripe", "run"), ("pytest", "dev")]


def test_quality(shop):
    reply = shop("map", "onboard", "quality")
    assert rows(reply, "tests", "folder", "files") == [("tests", 1)]
    assert rows(reply, "untested", "file") == [("jobs/nightly.py",)]
    assert rows(reply, "long_functions", "name", "lines") == [("run_all", 91)]
    assert rows(reply, "todos", "file", "line") == [("web/app.py", 11)]
    assert ("Python functions", "snake_case") in rows(reply, "naming", "names", "style")


def test_security_counts_only_the_projects_own_code(shop):
    reply = shop("map", "onboard", "security")
    assert rows(reply, "risky_calls", "name", "file", "line") == [("eval", "web/app.py", 14)]
    assert rows(reply, "environment", "name") == [("API_KEY",), ("DATABASE_URL",)]
    assert rows(reply, "auth", "name", "line") == [("login_required", 8)]
    assert rows(reply, "inputs", "name") == [("GET /orders/<id>",), ("POST /orders/<id>",)]


def test_data(shop):
    reply = shop("map", "onboard", "data")
    assert rows(reply, "stores", "name") == [("PostgreSQL",)]
    assert rows(reply, "models", "name", "line") == [("Order", 4)]
    assert rows(reply, "schemas", "name", "line") == [("orders", 2)]
    assert rows(reply, "migrations", "folder") == [("store/migrations",)]


def test_routes_pages_and_commands_of_many_frameworks(folder):
    served = {
        "a.py": ("from fastapi import APIRouter\nr = APIRouter(prefix='/a')\n@r.put('/{id}')\n@mock.patch('os.x')", "PUT /a/{id}"),
        "urls.py": ("import django.urls\nu = [path('b/', view), path('x/', include('y'))]", "ANY /b/"),
        "c.ts": ("import e from 'express'\napp.get('/c', h)\napp.get('port')\ncache.get('/x', 1)", "GET /c"),
        "d.ts": ("@Controller('d')\nclass D {\n@Post(':id') f() {} }", "POST /d/:id"),
        "app/(shop)/e/route.ts": ("export async function DELETE() {}", "DELETE /e"),
        "f.go": ('import "net/http"\nfunc f() { mux.HandleFunc("GET /f", h) }', "GET /f"),
        "g.rs": ("use axum;\nfn f<'a>() { r.route(\"/g\", post(h)) }", "POST /g"),
        "src/com/example/H.java": ('@RestController\n@RequestMapping("/h")\nclass H { @GetMapping void f() {} }', "GET /h"),
        "I.cs": ('app.MapPost("/i", h);', "POST /i"),
        "config/routes.rb": ("routes.draw do\n  get 'j', to: 'a#b'\nend", "GET /j"),
        "k.php": ("<?php Route::patch('/k', $h);", "PATCH /k"),
        "api.yaml": ("openapi: 3.0.0\npaths:\n  /l:\n    parameters: [a]\n    get: {tags: [post]}\n", "GET /l"),
    }  # fmt: skip
    folder.write({name: text for name, (text, _) in served.items()})
    folder.write({"package.json": '{"dependencies": {"next": "1"}}', "app/cart/page.tsx": "", "app/page.tsx": ""})
    folder.write({"cli.py": "@cli.command('sync-all')\ndef a(): ...\n@cli.command()\ndef push(): ...\n"})
    reply = folder("map", "onboard", "features", "-n", 50)
    found = [(file, f"{method} {path}") for file, method, path in rows(reply, "routes", "file", "method", "path")]
    assert sorted(found) == sorted((name, route) for name, (_, route) in served.items())
    assert rows(reply, "pages", "name") == [("/cart",), ("/",)]
    assert rows(reply, "commands", "name") == [("sync-all",), ("push",)]


def test_every_form_of_localisation(folder):
    catalogs = {
        "gettext": "locale/de/LC_MESSAGES/app.po",
        "Rails": "config/locales/devise.de.yml",
        "Laravel": "lang/de/auth.php",
        "JSON or YAML catalog": "public/locales/de/common.json",
        "Java properties": "res/messages_de.properties",
        "resx": "Strings.de.resx",
        "ARB": "lib/l10n/app_de.arb",
        "iOS strings": "de.lproj/Localizable.strings",
        "Android strings": "res/values-de/strings.xml",
        "Translated docs": "docs/de/index.md",
    }
    code = {
        "ResourceBundle": ("A.java", 'class A { Object a = ResourceBundle.getBundle("m"); }'),
        "MessageSource": ("B.java", "import org.springframework.context.MessageSource;"),
        "x/text": ("c.go", 'import "golang.org/x/text/message"'),
        "gettext": ("d.py", "import gettext"),
        "Babel": ("e.py", "from flask_babel import _"),
        "Rails I18n": ("f.rb", "I18n.t(:a)"),
    }
    folder.write(dict.fromkeys([*catalogs.values(), "docs/ci/index.md", "app_db.properties"], "") | dict(code.values()))
    reply = folder("map", "onboard", "features", "-n", 50)
    assert sorted(rows(reply, "translations", "name", "files", "locales")) == sorted((k, 1, ["de"]) for k in catalogs)
    assert dict(rows(reply, "localisation", "name", "file")) == {name: file for name, (file, _) in code.items()}


def test_the_overview_points_to_the_lenses_and_output_is_bounded(shop):
    before = shop.contents()
    assert len(re.findall(r"(?m)^  specproof map onboard \w+", shop.text("map", "onboard"))) == 5
    assert "… 4 more: -n 5" in shop.text("map", "onboard", "architecture", "-n", 1)
    assert "features" in shop("map", "onboard", "nope", exit=2).about("usage")
    assert shop.contents() == before


def test_an_export_holds_everything_but_secrets_and_keeps_text_as_text(shop):
    odd = 'a"]<b>|`*c*'
    shop.write({f"{odd}/x.py": "import web.app\n"})
    shop("map", "onboard", "--export", "out")
    texts = {path.name: path.read_text() for path in (shop.root / "out").iterdir()}
    assert len(texts) == 7 and not any(SECRET in text or "PRIVATE" in text for text in texts.values())
    offline = json.loads(texts["index.json"])["lenses"]["features"]["sections"]["offline"]
    assert offline["rows"] == [{"name": "Service worker", "files": 1, "file": "web/ui.js", "line": 1}]
    html = MarkdownIt().enable("table").render(texts["architecture.md"])
    assert "<td>a&quot;]&lt;b&gt;|`*c*</td>" in html
    assert '["a#34;#93;#60;b#62;#124;#96;#42;c#42;"]' in texts["architecture.md"]


def test_an_export_replaces_only_what_it_wrote(shop):
    shop.write({"out/data.md": "mine\n"})
    assert "data.md" in shop("map", "onboard", "--export", "out", exit=1).about("map.export")
    assert [path.name for path in (shop.root / "out").iterdir()] == ["data.md"]
    shop.write({"out/data.md": None})
    shop("map", "onboard", "--export", "out")
    shop.write({"more.sql": "create table refunds (id int);"})
    shop("map", "onboard", "--export", "out")
    shop.replace("out/data.md", "refunds", "my note")
    shop("map", "onboard", "--export", "out", exit=1)
    assert "my note" in shop.read("out/data.md")


def test_no_pattern_slows_down_on_repetitive_text():
    patterns = [each for kind in catalogue.tables()["patterns"].values() for each in kind if "match" in each]
    for pattern in patterns:
        expression, started = catalogue.compiled(pattern["match"]), time.process_time()
        for unit in ("a", " ", "\n", pattern["needs"].split()[0]):
            expression.findall(unit * (20_000 // len(unit)))
        assert time.process_time() - started < 0.5, pattern
