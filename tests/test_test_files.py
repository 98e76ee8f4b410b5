"""Which files are tests, and which part of a mixed file steers them."""

import json
import tomllib

import pytest

from specproof.model import mixed_files, test_files

MODULES = """
    testimonials/test_views.py lib/testing/tests/test_a.py test/z.js a.spec.ts index.test-d.ts test.js web/test.js
    web/test/api.js pkg/a_test.go crates/a/tests/cli.rs src/stats/tests.rs core/src/test/java/a/ATest.java
    app/src/androidTest/kotlin/ATest.kt src/test/scala/ASpec.scala A.Tests/MathTests.cs Tests/ATests/ATests.swift
    shop/spec/models/a_spec.rb app/test/a_test.dart src/Bundle/Tests/ATest.php test/test_a.rb
"""
SUPPORT = """
    lib/testing/tests/data.bin web/test/data/a.json src/__snapshots__/a.snap src/snapshots/a.snap pkg/testdata/a.go
    core/src/test/resources/a.xml lib/src/testFixtures/java/Fake.java A.Tests/A.Tests.csproj A.Tests/Fake.cs
    Checks/ShopTests.csproj Checks/Fake.cs shop/spec/spec_helper.rb shop/spec/support/a.rb Tests/ATests/a.txt
    web/src/test-utils.tsx web/vitest.config.ts app/dart_test.yaml .config/nextest.toml phpunit.dist.xml
"""
PRODUCT = """
    testimonials/views.py api_spec.py lib/testing/helpers.py django/test/client.py contest.py web/package.json
    shop/Gemfile src/commands/test.js src/main/java/a/SpeedTest.java src/main/java/a/TypeSpec.java src/it/words.json
    app/Models/LabTest.php Clinic/BloodTest.cs Sources/A/LoadTest.swift shop/app/models/ab_test.rb src/cargo_test.rs
    packages/bloc_test/pubspec.yaml packages/bloc_test/lib/bloc_test.dart openapi.spec.yaml docs/fail-test.png
    packages/test/package.json packages/test/src/runner.ts manage.py
"""


def test_tests_are_told_from_product_code_in_every_language():
    modules = [*MODULES.split(), "packages/bloc_test/test/a_test.dart", "packages/test/src/runner.test.ts"]
    paths = [*modules, *SUPPORT.split(), *PRODUCT.split()]
    kinds = test_files.TestFiles(paths, (), "python manage.py test", ())
    assert list(filter(kinds.is_module, paths)) == modules
    assert [path for path in paths if path not in kinds] == PRODUCT.split()


def test_a_components_test_script_is_found_from_its_own_folder():
    kinds = test_files.TestFiles((), (), "./run.sh && make test", (), "api/")
    paths = ["api/run.sh", "api/Makefile", "api/pytest.py", "run.sh", "Makefile"]
    assert list(filter(kinds.is_setup, paths)) == paths[:3]


SUREFIRE = "<plugin><artifactId>maven-surefire-plugin</artifactId><version>PRODUCT</version><configuration>TESTS</configuration></plugin>"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Cargo.toml", '[dependencies]\na = "PRODUCT"\n[[test]]\nname = "TESTS"\n'),
        ("Cargo.toml", '[[bin]]\nname = "PRODUCT"\ntest = "TESTS"\n'),
        ("config.toml", '[build]\njobs = "PRODUCT"\n[target.x]\nrunner = "TESTS"\n'),
        ("package.json", '{"scripts": {"test": "TESTS", "get-latest": "PRODUCT"}}'),
        ("composer.json", '{"require": {"a": "PRODUCT"}, "autoload-dev": {"files": ["TESTS"]}}'),
        ("pom.xml", SUREFIRE),
        ("pom.xml", "<!-- <skipTests>PRODUCT</skipTests> --><maven.test.skip>TESTS</maven.test.skip>"),
        ("build.gradle", "test {\n  exclude 'TESTS'\n}\ndependencies {\n  testImplementation 'PRODUCT'\n}\n"),
        ("build.gradle.kts", 'tasks.withType<Test> {\n  exclude("TESTS")\n}\nversion = "PRODUCT"\n'),
        ("build.sbt", 'version := "PRODUCT"\nTest / testOptions += TESTS\n'),
        ("Rakefile", "Rake::TestTask.new do |t|\n  t.pattern = 'TESTS'\nend\ntask :PRODUCT\n"),
        ("vite.config.ts", "export default {\n  test: {\n    exclude: ['TESTS'],\n  },\n  base: 'PRODUCT',\n}\n"),
    ],
)
def test_only_the_test_settings_of_a_mixed_file_count(name, text):
    def settings(text):
        return mixed_files.runner_settings(name, text.encode())

    assert name in mixed_files.MIXED
    assert settings(text) == settings("\ufeff" + text.replace("PRODUCT", "other").replace("\n", "\r\n"))
    assert settings(text) != settings(text.replace("TESTS", "other"))
    assert settings("") == settings("{}" if name.endswith(".json") else "\n")


def test_old_test_settings_keep_the_new_dependencies():
    old = b'{"scripts": {"test": "jest"}}'
    new = b'{"scripts": {"test": "jest a", "start": "a"}, "jest": {}, "dependencies": {"b": "1"}}'
    mixed = json.loads(mixed_files.with_runner_settings("package.json", new, old))
    assert mixed == {"scripts": {"test": "jest", "start": "a"}, "dependencies": {"b": "1"}}
    old, new = b'[[test]]\nname = "a"\n', b'[package]\nautotests = false\n[dependencies]\nb = { version = "1" }\n'
    mixed = tomllib.loads(mixed_files.with_runner_settings("Cargo.toml", new, old).decode())
    assert mixed == {"package": {}, "dependencies": {"b": {"version": "1"}}, "test": [{"name": "a"}]}


@pytest.mark.parametrize(("name", "code"), [("package.json", b"{"), ("package.json", b""), ("pom.xml", b"<a/>")])
def test_settings_that_cannot_be_moved_bring_their_whole_file(name, code):
    assert mixed_files.with_runner_settings(name, code, b'{"jest": {}}') == b'{"jest": {}}'
