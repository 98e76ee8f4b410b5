"""Running the approved checks on any tree, and remembering what they showed.

A tree that the checkout holds is run there, with the user's own environment and ignored files. Any other tree
is laid out in a workspace. Whoever uses a bench holds the verification lock.
"""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Literal

import msgspec
from msgspec.structs import replace

from specproof.engine.project import Project
from specproof.engine.test_bodies import Bodies
from specproof.model import roster, shell_text
from specproof.model.config import Config
from specproof.model.digest import digest
from specproof.model.problems import Problem, Refusal, listing
from specproof.model.results import Report
from specproof.model.roster import Roster, RosterChange
from specproof.model.scope import matches_any
from specproof.model.test_files import is_test_module
from specproof.store.cache import Cache
from specproof.store.snapshots import Snapshot
from specproof.store.workspace import Workspace, copy_list
from specproof.system import processes
from specproof.toolchains import detect, runner
from specproof.toolchains.runner import Place
from specproof.toolchains.toolchain import Toolchain

Where = Literal["anywhere", "checkout", "workspace"]
Reuse = Literal["any", "passing", "none"]

VERIFICATION_SLOT = 0


class SetupFailed(Exception):
    def __init__(self, report: Report) -> None:
        self.report = report


class Bench:
    def __init__(
        self, project: Project, config: Config, checkout: Snapshot | None = None, *trees: str, timeout: float = 0
    ) -> None:
        """`trees` are those that will be run besides the checkout's."""
        self.project, self.config = project, config
        self.checkout = checkout or project.snapshots.take()
        self._timeout = timeout or config.test.timeout
        self._recorded = project.trees.files(self.checkout.source)
        self.paths = {
            *self._recorded,
            *(p for tree in trees for p in project.trees.changes(self.checkout.source, tree)),
        }
        self.toolchain = Toolchain(project.layout, config.test.command, self.paths)
        self.expects_reports = True
        """Looking for JUnit reports walks the whole tree, which is wasted on a command known to write none."""
        self.selection: set[str] | None = None
        """The test files that stand for the whole suite, if that is too slow to run."""
        self._checkout_is_usable = True
        self._cache = Cache(project.layout)
        self._this_time: dict[str, Report] = {}

    @property
    def is_slow(self) -> bool:
        """Only pytest can be told which files to run, and a later step of the command could fail unseen."""
        words = shell_text.words(self.toolchain.command)
        is_plain = {"&&", ";", "|", "\n"}.isdisjoint(words) and any(word.endswith("pytest") for word in words)
        return is_plain and float(self._cache.get(self._duration_key) or 0) > self.config.test.slow

    def narrow(self, old: str, new: str, also: Sequence[str]) -> None:
        if self.is_slow:
            from specproof.engine import map_changes

            self.selection = map_changes.near_tests(self.project, old, new, also)

    def run(
        self,
        tree: str,
        label: str,
        *,
        where: Where = "anywhere",
        only: Collection[str] | None = None,
        reuse: Reuse = "passing",
    ) -> Report:
        """A failure is normally run again, since whatever caused it may have been mended outside the tree."""
        command = self.toolchain.command
        if not command:
            return Report("nothing")
        only = self.selection if only is None else only
        if known := self._recall(tree, command, where, only, reuse):
            return known
        if self._runs_in_checkout(tree, where):
            ran = self._tests(self.toolchain.in_checkout(), tree, label, only)
            self._checkout_is_usable = self._ran_only_the_tree(ran)
            if self._checkout_is_usable:
                return self._remember(tree, command, only, ran.report)
            if where == "checkout":
                return ran.report
        try:
            report = self._tests(self.prepare(self._workspace, tree), tree, label, only).report
        except SetupFailed as failure:
            report = failure.report
        return self._remember(tree, command, only, replace(report, in_workspace=True))

    def run_command(
        self,
        tree: str,
        command: str,
        *,
        component: str | None = None,
        reuse: Reuse = "passing",
        read: Callable[[Place, Report], Report] = lambda place, report: report,
    ) -> Report:
        """`read` adds what the command printed or wrote, while that is still there."""
        if known := self._recall(tree, f"!{command}", "anywhere", None, reuse):
            return known
        in_checkout = self._runs_in_checkout(tree, "anywhere")
        try:
            place = self.toolchain.in_checkout() if in_checkout else self.prepare(self._workspace, tree)
            place = place._replace(folder=self.config.parts()[component or ""].root)
            report = read(place, self._command(place, command, f"Running {command}"))
        except SetupFailed as failure:
            report = failure.report
        return self._remember(tree, f"!{command}", None, replace(report, in_workspace=not in_checkout))

    def forget(self, command: str) -> None:
        """For a command that changed the tree that it ran on."""
        self._cache.put(self._key(self.checkout.source, f"!{command}", False, None), b"")

    def evidence(self, command: str = "") -> Report | None:
        """What is known about the checkout as it is now, without running anything."""
        check = f"!{command}" if command else self.toolchain.command
        return self._recall(self.checkout.source, check, "anywhere", None, "any")

    def prepare(self, workspace: Workspace, tree: str, *, ticket: str = "", committed: str = "") -> Place:
        self.project.listener.doing("Preparing a workspace")
        workspace.lay_out(tree, copy=self.copies, ticket=ticket, committed=committed)
        setup = self.config.workspace.setup
        manifests = (
            {path: e.blob for path, e in self.project.trees.files(tree).items() if detect.MANIFEST.search(path)}
            if setup
            else {}
        )
        key = digest(setup, manifests, self.toolchain.fingerprint)
        is_ready = workspace.is_set_up_for(key)
        place = self.toolchain.in_workspace(workspace, renew=not is_ready)
        if not is_ready:
            if setup and (done := self._command(place, setup, f"Setting up: {setup}")).exit_code:
                said = f"the set-up command `{setup}` failed:\n{done.output}"
                raise SetupFailed(Report("nothing", exit_code=done.exit_code, trouble="incomplete", output=said))
            workspace.note_set_up(key)
        return place

    def bodies(self, tree: str, report: Report) -> Bodies:
        return Bodies(self.project.trees, tree, report)

    def roster_change(self, old: Roster, report: Report, tree: str, renamed: Mapping[str, str]) -> RosterChange:
        return roster.change_between(old, roster.roster_of(report), renamed, self.bodies(tree, report))

    def compare(self, old: Roster, old_body: roster.Fingerprint, report: Report, tree: str) -> roster.Comparison:
        if report.source != "exit code":
            # Test files stood in for tests until the runner began to name them.
            present = self.project.trees.files(tree)
            old = {name: tally for name, tally in old.items() if not (tally.cases and name in present)}
        return roster.compare(old, report, old_body, self.bodies(tree, report))

    @cached_property
    def copies(self) -> list[str]:
        return copy_list(self.project.layout.root, self.config.workspace.copy, self._recorded)

    @cached_property
    def _workspace(self) -> Workspace:
        return Workspace(self.project.layout, self.project.trees, self.project.snapshots, VERIFICATION_SLOT)

    @cached_property
    def _conditions(self) -> str:
        """All that a result depends on besides the tree and the command."""
        copied = [(name, (self.project.layout.root / name).stat().st_mtime_ns) for name in self.copies]
        surroundings = self.project.snapshots.surroundings()
        return digest(self.toolchain.fingerprint, self.config.workspace.setup, copied, surroundings)

    @property
    def _duration_key(self) -> str:
        return f"seconds:{digest(self.toolchain.command)}"

    def _runs_in_checkout(self, tree: str, where: Where) -> bool:
        return where == "checkout" or (
            where == "anywhere" and tree == self.checkout.source and self._checkout_is_usable
        )

    def _command(self, place: Place, command: str, activity: str) -> Report:
        return runner.run_command(place, command, self._timeout, watch=lambda: self.project.listener.doing(activity))

    def _tests(self, place: Place, tree: str, label: str, only: Collection[str] | None) -> runner.Ran:
        def progress(done: int, total: int) -> None:
            self.project.listener.doing(f"Running the tests {label}", done, total)

        progress(0, 0)
        started = time.monotonic()
        ran = runner.run_tests(
            place, self.toolchain.command, self._timeout, only, progress, may_write_junit=self.expects_reports
        )
        if only is None and ran.report.source == "pytest" and ran.report.tests:
            self._cache.put(self._duration_key, str(time.monotonic() - started).encode())
        self.project.snapshots.remember_reports([path.relative_to(place.root).as_posix() for path in ran.report_files])
        if ran.foreign:
            message = f"the tests imported the project from somewhere else: {listing(sorted(ran.foreign), 3)}"
            mend = "remove the absolute path or -I flag that leads there, or install the project in workspace.setup"
            raise Refusal(Problem("workspace.broken", message, mend))
        if ran.report.source != "exit code":
            return ran
        modules = tuple(filter(is_test_module, self.project.trees.files(tree)))
        return ran._replace(report=replace(ran.report, files=modules))

    def _ran_only_the_tree(self, ran: runner.Ran) -> bool:
        """False if files changed under the run, or an ignored conftest.py, which will never land, took part."""
        root = self.project.layout.root
        reports = {path.relative_to(root).as_posix() for path in ran.report_files}
        edited = set(self.project.snapshots.edited_since(self.checkout)) - reports
        own = [path for path in ran.conftests if not path.startswith("../") and "-packages/" not in path]
        return not edited and all(path in self._recorded or matches_any(path, self.copies) for path in own)

    def _key(self, tree: str, check: str, in_workspace: bool, only: Collection[str] | None) -> str:
        return f"run:{digest(tree, check, in_workspace, only and sorted(only), self._conditions)}"

    def _recall(self, tree: str, check: str, where: Where, only: Collection[str] | None, reuse: Reuse) -> Report | None:
        places = {"anywhere": (False, True), "checkout": (False,), "workspace": (True,)}[where]
        for key in (self._key(tree, check, in_workspace, only) for in_workspace in places):
            if key in self._this_time:
                return self._this_time[key]
            if reuse != "none" and (stored := self._cache.get(key)):
                try:
                    report = msgspec.msgpack.decode(stored, type=Report)
                except msgspec.DecodeError:
                    continue
                if reuse == "any" or not (report.failures() or report.fails_outside_tests):
                    return report
        return None

    def _remember(self, tree: str, check: str, only: Collection[str] | None, report: Report) -> Report:
        key = self._key(tree, check, report.in_workspace, only)
        self._this_time[key] = report
        # A runner that was missing may be installed without anything in the key changing.
        if not report.trouble and report.exit_code not in processes.COULD_NOT_START:
            self._cache.put(key, msgspec.msgpack.encode(report))
        return report
