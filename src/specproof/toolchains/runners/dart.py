"""`dart test` and `flutter test`, read from the JSON reporter of package:test."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from specproof.toolchains.runners.recorder import MAX_TEXT, Fields, Recorder, option, show

_MAX_LINE = 16 * 1024 * 1024


def runs_tests(args: list[str]) -> bool:
    starts = args[:1] == ["test"] or args[:2] == ["run", "test"] or args[:3] == ["pub", "run", "test"]
    # There is room for one file reporter. If the user's is in another format, it stays.
    return starts and "--version" not in args and (option(args, "--file-reporter") or "json:").startswith("json:")


def run(recorder: Recorder, argv: list[str]) -> int:
    argv = [arg for arg in argv if arg not in ("--fail-fast", "--update-goldens")]
    report = Path(option(argv, "--file-reporter").removeprefix("json:") or recorder.folder / "report.json")
    report.unlink(missing_ok=True)
    if report.parent == recorder.folder:
        argv.insert(argv.index("test") + 1, f"--file-reporter=json:{report}")
    for line in recorder.lines(argv):
        show(line)
    if not report.is_file():
        return recorder.finish(trouble="incomplete")
    try:
        with open(report, encoding="utf-8", errors="replace") as file:
            is_done = _read(recorder, map(json.loads, iter(lambda: file.readline(_MAX_LINE), "")))
    except (ValueError, LookupError):
        return recorder.finish(trouble="cut")
    return recorder.finish(trouble="" if is_done else "incomplete")


def _read(recorder: Recorder, events: Iterable[Fields]) -> bool:
    suites: dict[int, Path] = {}
    groups: dict[int, str] = {}
    tests: dict[int, Fields] = {}
    is_done = False
    for event in events:
        match event["type"]:
            case "suite":
                suites[event["suite"]["id"]] = Path(event["suite"]["path"] or "").resolve()
            case "group":
                groups[event["group"]["id"]] = event["group"]["name"] or ""
            case "testStart":
                tests[event["test"]["id"]] = event["test"] | {"verdict": "unfinished", "text": "", "retried": False}
            case "print" if event["message"].startswith("Retry: "):
                tests[event["testID"]]["retried"] = True
            case "error":
                test = tests[event["testID"]]
                test["text"] = f"{test['text']}{event['error']}\n{event['stackTrace']}"[:MAX_TEXT]
                # An error can arrive after its test has been reported as passed.
                test["verdict"] = "unfinished" if test["verdict"] == "unfinished" else "failed"
            case "testDone":
                passed = "skipped" if event["skipped"] else "passed"
                tests[event["testID"]] |= {"verdict": passed if event["result"] == "success" else "failed"}
                tests[event["testID"]]["hidden"] = event["hidden"]
            case "done":
                is_done = event["success"] is not None
    files: defaultdict[Path, list[Fields]] = defaultdict(list)
    for test in sorted(tests.values(), key=lambda test: test.get("root_line") or test.get("line") or 0):
        path = suites[test["suiteID"]]
        # Loading a file, `setUpAll` and `tearDownAll` are reported as tests, hidden unless they fail.
        is_loading = not test["groupIDs"]
        if not (is_loading or test.get("hidden") or test["name"].endswith(("(setUpAll)", "(tearDownAll)"))):
            files[path].append(_result(test, [groups[id] for id in test["groupIDs"]]))
        elif test["verdict"] == "failed":
            verdict = "failed" if test["name"].endswith("(tearDownAll)") else "unloadable"
            recorder.module(path, test["text"], verdict=verdict, kind="load" if is_loading else "hook")
    for path, results in files.items():
        recorder.group(path, results)
    return is_done


def _result(test: Fields, groups: list[str]) -> Fields:
    # Each name begins with that of the group around it.
    names = [*filter(None, groups), test["name"]]
    titles = [name.removeprefix(outer).strip() for outer, name in zip(["", *names], names, strict=False)]
    result = {"titles": titles, "verdict": test["verdict"], "retried": test["retried"]}
    url = urlsplit(test.get("root_url") or test.get("url") or "")
    if url.scheme == "file":
        result |= {"defined_in": unquote(url.path), "line": test.get("root_line") or test.get("line") or 0}
    return result | ({"kind": "failed", "text": test["text"]} if test["verdict"] == "failed" else {})
