"""`dotnet test`, read from the TRX file of each test project."""

import re
from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from specproof.toolchains.runners import junit
from specproof.toolchains.runners.recorder import MAX_TEXT, Fields, Recorder, option, show

_VERDICTS = {"Passed": "passed", "NotExecuted": "skipped", "Inconclusive": "skipped", "NotRunnable": "unloadable"}
_COMPILE_ERROR = re.compile(r"\): error (CS|FS|BC)\d+:")


def runs_tests(args: list[str]) -> bool:
    settings = (folder / "global.json" for folder in (Path.cwd(), *Path.cwd().parents))
    nearest = next((path.read_bytes() for path in settings if path.is_file()), b"")
    # That platform refuses `--logger`, and writes TRX only with an extension.
    is_other_platform = b"Microsoft.Testing.Platform" in nearest
    return args[:1] == ["test"] and not is_other_platform and {"-t", "--list-tests"}.isdisjoint(args)


def run(recorder: Recorder, argv: list[str]) -> int:
    theirs = option(argv, "--results-directory")
    prefix = f"specproof-{recorder.folder.name}"
    ours = [
        "--logger",
        f"trx;LogFilePrefix={prefix}",
        *([] if theirs else ["--results-directory", str(recorder.folder)]),
    ]
    end = argv.index("--") if "--" in argv else len(argv)
    errors = ""
    for line in recorder.lines([*argv[:end], *ours, *argv[end:]]):
        show(line)
        errors += line if _COMPILE_ERROR.search(line) and len(errors) < MAX_TEXT else ""
    reports = sorted(Path(theirs or recorder.folder).glob(f"{prefix}*.trx"))
    if errors and recorder.exit_code:
        recorder.module("", errors)
    elif not reports:
        return recorder.finish(trouble="incomplete") if recorder.exit_code else recorder.withdraw()
    try:
        ran_to_the_end = [_read(recorder, report) for report in reports]
    except (ParseError, ValueError, LookupError):
        return recorder.finish(trouble="cut")
    finally:
        for report in reports:
            report.unlink()
    return recorder.finish(trouble="" if all(ran_to_the_end) else "incomplete")


def _read(recorder: Recorder, report: Path) -> bool:
    results: list[tuple[str, str, Fields]] = []
    methods: dict[str, tuple[str, str]] = {}
    was_aborted = False
    for event, element in junit.elements(report):
        match event, element.tag.rpartition("}")[2]:
            case "end", "UnitTestResult":
                results.append((element.attrib["testName"], element.attrib["testId"], _result(element)))
                element.clear()
            case "end", "UnitTest":
                for named in element.iterfind("{*}TestMethod"):
                    methods[element.attrib["id"]] = named.attrib["className"].partition(",")[0], named.attrib["name"]
                element.clear()
            case "end", "RunInfo":
                was_aborted |= "test run was aborted" in element.findtext("{*}Text", "")
    classes: defaultdict[str, list[Fields]] = defaultdict(list)
    for shown, id, result in sorted(results, key=lambda result: result[:2]):
        owner, method = methods[id]
        case = shown.partition("(")[2].removesuffix(")")
        classes[owner].append(result | {"titles": [method.partition("(")[0].rpartition(".")[2].strip()], "case": case})
    for owner, tests in classes.items():
        recorder.group(owner, tests)
    return not was_aborted


def _result(element: Element) -> Fields:
    verdict = _VERDICTS.get(element.get("outcome", ""), "failed")
    if verdict in ("passed", "skipped"):
        return {"verdict": verdict}
    text = "\n".join(element.findtext(f".//{{*}}{part}", "")[: MAX_TEXT // 2] for part in ("Message", "StackTrace"))
    return {"verdict": verdict, "kind": "failed", "text": text}
