"""`cargo test`, read from its text, since stable Rust offers nothing else."""

import json
import re
import zlib
from collections import Counter
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path

from specproof.toolchains.runners.recorder import MAX_TEXT, Fields, Recorder, show

# They would hide the lines that we read, mix the tests' own output into them, or stop the run early.
_DROPPED = re.compile(r"-q|--quiet|-v+|--verbose|--no-?capture|--(no-)?fail-fast|--(color|format|message-format)=.*")
_DROPPED_WITH_VALUE = ("--color", "--format", "--message-format")
_PLAIN = {
    "CARGO_TERM_COLOR": "never",
    "CARGO_TERM_QUIET": "false",
    "CARGO_TERM_VERBOSE": "false",
    "RUST_TEST_NOCAPTURE": "0",
    "INSTA_UPDATE": "no",
}
_RUNNING = re.compile(r" +(?:Running .*[/\\]([^/\\]+)\)|Doc-tests (\S+))$")
_TEST = re.compile(r"test (\S+|\S.{0,500}? - .{0,500}?\(line \d+\))(?: - [a-z ]{1,20})? {1,200}\.\.\. (ignored)?")
_SUMMARY = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")
_DOCTEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
_PANIC = re.compile(r"panicked at (?:'.{0,500}', )?([^:\n]{1,300}:\d+)")
_THREAD_ID = re.compile(r"(?<=') \(\d+\)(?= panicked)")


def runs_tests(args: list[str]) -> bool:
    command = next((arg for arg in args if not arg.startswith(("-", "+"))), "")
    return command in ("test", "t") and {"--no-run", "--list"}.isdisjoint(args)


def run(recorder: Recorder, argv: list[str]) -> int:
    kept = [
        arg
        for before, arg in zip(["", *argv], argv, strict=False)
        if not (_DROPPED.fullmatch(arg) or arg in _DROPPED_WITH_VALUE or before in _DROPPED_WITH_VALUE)
    ]
    after = next(index for index, arg in enumerate(kept) if arg in ("test", "t")) + 1
    kept[after:after] = ["--no-fail-fast", "--message-format=json"]
    roots: dict[str, str] = {}
    target: _Target | None = None
    errors, is_built, troubles = "", None, []
    for line in recorder.lines(kept, _PLAIN):
        if is_built is None and line.startswith('{"reason":'):
            with suppress(ValueError):
                message = json.loads(line)
                is_built = message.get("success") if message["reason"] == "build-finished" else None
                roots |= _roots(message)
                if message["reason"] == "compiler-message":
                    show(said := message["message"]["rendered"] or "")
                    errors += said if message["message"]["level"] == "error" and len(errors) < MAX_TEXT else ""
            continue
        show(line)
        if (found := _RUNNING.match(line.rstrip())) and (root := roots.get(found[1] or found[2])):
            troubles += [target.record(recorder)] if target else []
            target = _Target(root)
        elif target:
            target.take(line)
    troubles += [target.record(recorder)] if target else []
    if is_built is False and errors:
        recorder.module("", errors)
    elif not is_built:
        troubles.append("incomplete")
    return recorder.finish(trouble=next(filter(None, troubles), ""))


def _roots(message: Fields) -> dict[str, str]:
    """The root file of a target, under the names by which cargo announces its tests."""
    if message["reason"] != "compiler-artifact":
        return {}
    target = message["target"]
    if message["executable"]:
        return {Path(message["executable"]).name: target["src_path"]}
    is_local_library = target["doctest"] and "path+" in message["package_id"]
    return (
        dict.fromkeys((target["name"], target["name"].replace("-", "_")), target["src_path"])
        if is_local_library
        else {}
    )


class _Target:
    """One test program's output.

    A child process of a test can print between a name and its `ok`. So failures are taken from the list at the end,
    and everything is checked against the totals.
    """

    def __init__(self, root: str) -> None:
        self.root = root
        self.verdicts: dict[str, str] = {}
        self.output: dict[str, str] = {}
        self.totals: Counter[str] = Counter()
        self.section = "before"
        self.about = ""
        self.listed: list[str] = []
        self.program_failed = False

    def take(self, line: str) -> None:
        text = line.rstrip()
        if self.section in ("before", "after"):
            self.section = "tests" if re.fullmatch(r"running \d+ tests?", text) else self.section
            self.program_failed |= text.startswith(("error: test failed", "error: doctest failed"))
            self._note("", line)
        elif (summary := _SUMMARY.match(text)) and (self.section == "tests" or self.listed or summary[2] == "0"):
            self.totals.update(dict(zip(("passed", "failed", "skipped"), map(int, summary.groups()), strict=True)))
            failed = self.listed if int(summary[2]) else []
            self.verdicts |= {name: "failed" for name in failed if name in self.verdicts}
            self.section, self.about, self.listed = "after", "", []
        elif text in ("failures:", "successes:"):
            self.section, self.about, self.listed = "details", "", []
        elif self.section == "tests":
            for found in _TEST.finditer(line) if " ... " in line else ():
                self.verdicts[found[1]] = "skipped" if found[2] else "passed"
        elif text.startswith("---- ") and text.endswith(" stdout ----"):
            self.about = text[5:-12]
        elif self.about:
            self._note(self.about, line)
        elif text.startswith("    "):
            self.listed.append(re.sub(r"(?<=\)) - [a-z ]+$", "", text.strip()))

    def record(self, recorder: Recorder) -> str:
        """Gives the trouble, if there is any."""
        if self.section == "before":
            # With `harness = false`, the program is the test.
            failure = {"verdict": "failed", "kind": "exit", "text": self.output.get("", "")}
            recorder.group(
                self.root, [{"titles": ["main"], **(failure if self.program_failed else {"verdict": "passed"})}]
            )
            return ""
        if self.section != "after":
            return "incomplete"
        if Counter(self.verdicts.values()) != self.totals:
            # trybuild prints a line like a test's for each file that it compiles.
            self.verdicts = {name: verdict for name, verdict in self.verdicts.items() if not name.endswith(".rs")}
        if Counter(self.verdicts.values()) != self.totals:
            return "cut"
        # By line, so that the second doctest of an item is the same one in every run.
        names = sorted(
            self.verdicts,
            key=lambda name: (found[1], int(found[3])) if (found := _DOCTEST.fullmatch(name)) else (name, 0),
        )
        recorder.group(self.root, [self._result(name) for name in names])
        if self.program_failed and not self.totals["failed"]:
            recorder.module(self.root, self.output.get("", ""), verdict="failed", kind="exit")
        return ""

    def _result(self, name: str) -> Fields:
        result: Fields = {"titles": [name], "verdict": self.verdicts[name]}
        if doctest := _DOCTEST.fullmatch(name):
            result["titles"] = [*filter(None, [doctest[2]]), "(doc)"]
            result["examples"] = self._example(doctest[1], int(doctest[3]))
        if result["verdict"] == "failed":
            text = _THREAD_ID.sub("", self.output.get(name, ""))
            panic = None if doctest else _PANIC.search(text)
            result |= {"kind": f"panic {panic[1]}" if panic else "failed", "text": text}
        return result

    def _example(self, file: str, line: int) -> list[int]:
        """A doctest lives in the code, so only its text can show that it was loosened."""
        # The path starts at the workspace's root, which is somewhere above.
        for path in (folder / file for folder in Path(self.root).parents):
            if path.is_file():
                with open(path, "rb") as source:
                    lines = takewhile(lambda text: b"```" not in text, islice(source, line, line + 200))
                    if path.suffix == ".rs":
                        lines = takewhile(lambda text: text.lstrip().startswith(b"//"), lines)
                    code = (text.strip().lstrip(b"/! ") for text in lines)
                    return [zlib.crc32(text) for text in code if text]
        return []

    def _note(self, name: str, line: str) -> None:
        if len(self.output.setdefault(name, "")) < MAX_TEXT:
            self.output[name] += line[:MAX_TEXT]
