"""`go test`, read from its `-json` events."""

import json
import os
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from specproof.toolchains.runners.recorder import MAX_TEXT, Fields, Recorder, option, show

_VERDICTS = {"pass": "passed", "fail": "failed", "skip": "skipped"}
# The flags of `go help build` and `go help testflag` that take no value. Any other might take the next word.
_SWITCHES = re.compile(r"--?(a|v|x|race|msan|asan|cover|short|json|benchmem|trimpath|fullpath|work|modcacherw)|-.*=.*")
_BUILD_FLAGS = ("-tags", "-mod", "-modfile")
_NOT_BUILT = re.compile(r"FAIL\s+(\S+) \[(build|setup) failed\]")
_DEFINITION = re.compile(r"func ((?:Test|Example|Fuzz)\w*)\(")
_PLACE = re.compile(r"[\w.-]{1,100}\.go:\d+")


@dataclass
class _Package:
    tests: dict[str, Fields] = field(default_factory=dict)
    output: defaultdict[str, str] = field(default_factory=lambda: defaultdict(str))
    """By test. What the package printed outside any test is under ""."""
    paused: set[str] = field(default_factory=set)
    ending: str = ""
    ran_to_its_end: bool = False
    failed_build: str = ""


def runs_tests(args: list[str]) -> bool:
    args = args[2:] if args[:1] == ["-C"] else args
    return args[:1] == ["test"] and {"-c", "-n", "-list", "-fuzz"}.isdisjoint(arg.partition("=")[0] for arg in args)


def run(recorder: Recorder, argv: list[str]) -> int:
    args = [arg for arg in argv[1:] if not re.fullmatch(r"--?failfast(=.*)?", arg)]
    args.remove("test")
    if args and args[0].partition("=")[0] == "-C":
        os.chdir(option(args, "-C"))
        del args[: 1 if "=" in args[0] else 2]
    go = _Go(recorder, args)
    chosen = go.narrowed()
    if chosen != []:
        go.test(go.with_packages(chosen) if chosen else args)
    for name in list(go.packages):
        go.resume(name)
        go.record(name)
    if recorder.exit_code and not go.packages:
        if not _PLACE.search(go.messages[""]):
            return recorder.finish(trouble="incomplete")
        recorder.module("", go.messages[""])
    # Older versions give a package that has no tests no verdict when it does not compile.
    blamed = {package.failed_build for package in go.packages.values()}
    unblamed = not any(blamed) and any(name and _PLACE.search(text) for name, text in go.messages.items())
    return recorder.finish(partial=chosen is not None, fails_outside_tests=unblamed and bool(recorder.exit_code))


class _Go:
    def __init__(self, recorder: Recorder, args: list[str]) -> None:
        self.recorder, self.args = recorder, args
        self.packages: defaultdict[str, _Package] = defaultdict(_Package)
        self.messages: defaultdict[str, str] = defaultdict(str)
        """What the compiler said about each package."""
        self._building = ""
        self._patterns = _package_arguments(args)
        self._build_flags = [f"{flag}={value}" for flag in _BUILD_FLAGS if (value := option(args, flag))]
        modules = (line.split("\t") for line in self._ask("list", "-m", "-f", "{{.Path}}\t{{.Dir}}"))
        self._modules = sorted(modules, key=lambda module: -len(module[0]))

    def with_packages(self, packages: list[str], *flags: str) -> list[str]:
        end = self.args.index("-args") if "-args" in self.args else len(self.args)
        kept = [arg for index, arg in enumerate(self.args[:end]) if index not in self._patterns]
        return [*packages, *kept, *flags, *self.args[end:]]

    def narrowed(self) -> list[str] | None:
        """The packages to test, or None for all that the command names."""
        patterns = [self.args[index] for index in self._patterns]
        if self.recorder.only is None or not patterns or any(pattern.endswith(".go") for pattern in patterns):
            return None
        paths = (self.recorder.root / entry.partition("/testdata/")[0] for entry in self.recorder.only)
        wanted = {path.parent if path.suffix == ".go" else path for path in paths}
        found = self._ask("list", "-e", *self._build_flags, *patterns)
        return [name for name in found if self.folder(name) in wanted] if found else None

    def test(self, args: list[str]) -> None:
        wants_json = any(re.fullmatch(r"--?json(=true)?", arg) for arg in self.args)
        for line in self.recorder.lines(["go", "test", "-json", "-count=1", "-failfast=false", *args]):
            try:
                event = json.loads(line) if line.startswith('{"') else {}
            except ValueError:
                event = {}
            if "Action" in event:
                self._take(event)
            else:
                self._take_text(line)
            show(event.get("Output", "") if "Action" in event and not wants_json else line)

    def resume(self, name: str) -> None:
        """A panic ends its whole package, so the tests that it kept from running are started again."""
        package = self.packages[name]
        listed: list[str] | None = None
        while package.ending == "fail" and package.tests and not (package.ran_to_its_end or package.failed_build):
            for test in package.paused:
                package.tests.pop(test, None)
            package.paused.clear()
            for result in package.tests.values():
                result["verdict"] = result["verdict"] or "failed"
            pattern, slash, subtests = (option(self.args, "-run") or ".").partition("/")
            if listed is None:
                listed = self._ask("test", *self.with_packages([name], "-json=false", f"-list={pattern}"))
            rest = [test for test in listed if _DEFINITION.fullmatch(f"func {test}(") and test not in package.tests]
            if rest == listed or not rest:
                package.ran_to_its_end = bool(listed) and not rest
                return
            listed = rest
            self.test(self.with_packages([name], f"-run=^({'|'.join(rest)})${slash}{subtests}"))

    def record(self, name: str) -> None:
        package, folder = self.packages[name], self.folder(name)
        if package.failed_build:
            said = self.messages.get(package.failed_build) or "".join(self.messages.values())
            return self.recorder.module(folder, said)
        places = _definitions(folder) if package.tests else {}
        for test, result in package.tests.items():
            function, _, case = test.partition("/")
            result |= {"titles": [function], "case": case, "verdict": result["verdict"] or "unfinished"}
            result |= places.get(function, {})
            if result["verdict"] == "failed":
                text = package.output[test]
                place = _PLACE.search(text)
                result |= {"kind": "panic" if "panic: " in text else place[0] if place else "failed", "text": text}
        self.recorder.group(folder, list(package.tests.values()))
        explained = package.ran_to_its_end and any(test["verdict"] == "failed" for test in package.tests.values())
        if package.ending == "fail" and not explained:
            verdict = "failed" if package.tests else "unloadable"
            self.recorder.module(folder, package.output[""], verdict=verdict, kind="package")
        return None

    def folder(self, name: str) -> Path:
        for module, folder in self._modules:
            if folder and (name == module or name.startswith(f"{module}/")):
                return Path(folder + name.removeprefix(module)).resolve()
        files = [arg for arg in self.args if arg.endswith(".go")]
        return Path(files[0]).resolve().parent if files else Path(name.removeprefix("_"))

    def _take(self, event: Fields) -> None:
        action, test, output = event["Action"], event.get("Test", ""), event.get("Output", "")
        if action == "build-output":
            self._note(event["ImportPath"], output)
        if "Package" not in event:
            return
        package = self.packages[event["Package"]]
        if action == "output":
            package.ran_to_its_end |= output in ("PASS\n", "FAIL\n")
            if not output.startswith("=== ") and len(package.output[test]) < MAX_TEXT:
                package.output[test] += output
            self._take_verdict_line(output)
        elif not test:
            package.ending = action if action in _VERDICTS and package.ending != "fail" else package.ending
            package.failed_build = event.get("FailedBuild", package.failed_build)
        elif action in ("pause", "cont"):
            (package.paused.add if action == "pause" else package.paused.discard)(test)
        elif test.startswith("Benchmark") and action != "fail":
            package.output.pop(test, None)
        elif package.tests.setdefault(test, {"verdict": ""})["verdict"] != "failed":
            package.tests[test]["verdict"] = _VERDICTS.get(action, "")
            if action in ("pass", "skip"):
                package.output.pop(test, None)

    def _take_text(self, line: str) -> None:
        """Before Go 1.24, build failures are not events."""
        if line.startswith("# "):
            self._building = line[2:].partition(" ")[0].strip()
        elif not self._take_verdict_line(line):
            self._note(self._building, line)

    def _take_verdict_line(self, line: str) -> bool:
        if found := _NOT_BUILT.match(line):
            self.packages[found[1]].failed_build = found[1]
        return bool(found)

    def _note(self, package: str, line: str) -> None:
        if len(self.messages[package]) < MAX_TEXT:
            self.messages[package] += line

    def _ask(self, *args: str) -> list[str]:
        done = subprocess.run(["go", *args], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        return [] if done.returncode else os.fsdecode(done.stdout).splitlines()


def _package_arguments(args: list[str]) -> list[int]:
    places = []
    for index, arg in enumerate(args):
        if arg == "-args":
            break
        before = args[index - 1] if index else ""
        if not arg.startswith("-") and (not before.startswith("-") or _SWITCHES.fullmatch(before)):
            places.append(index)
    return places


def _definitions(folder: Path) -> dict[str, Fields]:
    places = {}
    for path in sorted(folder.glob("*_test.go")):
        with open(path, encoding="utf-8", errors="replace") as file:
            for number, line in enumerate(file, 1):
                if found := _DEFINITION.match(line):
                    places[found[1]] = {"defined_in": str(path), "line": number}
    return places
