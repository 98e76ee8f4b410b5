"""`swift test`, read from the xUnit files of XCTest and of Swift Testing."""

import re

from specproof.toolchains.runners import junit
from specproof.toolchains.runners.recorder import MAX_TEXT, Recorder, option, show

_COMPILE_ERROR = re.compile(r"\.swift:\d+:\d+: error: ")


def runs_tests(args: list[str]) -> bool:
    lists = not {"list", "-l", "--list-tests", "--show-codecov-path"}.isdisjoint(args)
    # A report that the user asks for is found in the project, like any other JUnit file.
    return args[:1] == ["test"] and not lists and not option(args, "--xunit-output")


def run(recorder: Recorder, argv: list[str]) -> int:
    # XCTest writes its report only in parallel mode. One worker keeps the tests in turn, as they were.
    in_turn = [] if "--parallel" in argv else ["--parallel", "--num-workers", "1"]
    kept = [arg for arg in argv if arg != "--no-parallel"]
    errors = ""
    for line in recorder.lines([*kept, *in_turn, "--xunit-output", str(recorder.folder / "report.xml")]):
        show(line)
        errors += line if _COMPILE_ERROR.search(line) and len(errors) < MAX_TEXT else ""
    reports = sorted(recorder.folder.glob("*.xml"))
    if not reports:
        if errors:
            recorder.module("", errors)
        return recorder.finish(trouble="" if errors else "incomplete")
    if not (cases := junit.read(reports, recorder.root)):
        return recorder.finish(trouble="cut")
    for id, result in cases.results.items():
        owner, _, name = id.partition("::")
        title, _, case = name.removesuffix("]").partition("[")
        fields = {"verdict": result.verdict, "cause": result.cause, "detail": result.detail}
        recorder.group(owner, [{"titles": [title], "case": case, **fields}])
    return recorder.finish()
