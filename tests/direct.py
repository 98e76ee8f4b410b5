"""Runs a test command in a scratch folder through `runner.run_tests` alone, without the command line."""

from specproof.toolchains import runner


def report_of(folder, command, *, only=None, component="", timeout=240):
    place = runner.Place(folder.root, folder.outside / "the scratch", folder.env, str, False, component)
    return runner.run_tests(place, command, timeout, only, lambda done, total: None, may_write_junit=True).report


def verdicts(report):
    return {test: result.verdict for test, result in report.everything().items()}
