"""Which git commands write, which throw work away, and which skip the project's checks."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from specproof.guard import options
from specproof.guard.options import Arguments
from specproof.guard.places import ALLOW, ASK, DENY, Context, Finding, is_scratch, resolve
from specproof.guard.values import EVERY, SOME, is_known

GLOBAL_OPTIONS = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_READS = """
    annotate archive blame cat-file check-attr check-ignore check-mailmap check-ref-format cherry clone count-objects
    describe diff diff-files diff-index diff-tree difftool fetch for-each-ref format-patch fsck grep hash-object help
    init log ls-files ls-remote ls-tree merge-base merge-tree name-rev patch-id range-diff rev-list rev-parse shortlog
    show show-branch show-ref status var verify-commit verify-tag version whatchanged
""".split()  # noqa: SIM905
_READING_VERBS = {
    "stash": ("list", "show"),
    "worktree": ("list",),
    "remote": ("", "show", "get-url"),
    "submodule": ("", "status", "summary", "foreach"),
    "notes": ("", "list", "show"),
    "lfs": ("ls-files", "status", "env", "version"),
    "sparse-checkout": ("list",),
    "bisect": ("log", "view", "visualize"),
}
_TAKES_VALUE = {
    "commit": ("-m", "-F", "-C", "-c", "-t", "--message", "--file", "--author", "--date", "--trailer", "--fixup"),
    "merge": ("-m", "-F", "-s", "-X", "--message"),
    "tag": ("-m", "-F", "-u", "--message", "--sort", "--format"),
    "push": ("-o", "--push-option", "--repo"),
    "checkout": ("-b", "-B", "--orphan"),
    "switch": ("-c", "-C", "--create", "--orphan"),
    "restore": ("-s", "--source"),
    "clean": ("-e", "--exclude"),
    "stash": ("-m", "--message"),
    "branch": ("--sort", "--format"),
    "rebase": ("-x", "--exec", "--onto", "-s", "-X"),
    "config": ("-f", "--file", "--type"),
}
_RUNS_HOOKS = ("commit", "push", "merge", "rebase", "am", "pull", "cherry-pick", "revert")
_HOOK_SWITCHES = {
    "HUSKY": "0",
    "HUSKY_SKIP_HOOKS": "1|true",
    "LEFTHOOK": "0|false",
    "OVERCOMMIT_DISABLE": ".+",
    "SKIP": ".+",
}
_HOOK_SWITCHES |= {"LEFTHOOK_EXCLUDE": ".+", "SKIP_SIMPLE_GIT_HOOKS": "1|true", "GIT_CONFIG_KEY_0": "core.hookspath"}
_KEEP_IT = "edit back only the lines that you changed; `specproof undo` takes back a change that has landed"


def findings(words: Sequence[str], cwd: str, variables: Mapping[str, str], context: Context) -> Iterator[Finding]:
    before = options.split(words, GLOBAL_OPTIONS, stop_at_operand=True)
    if not before.operands:
        return
    verb = before.operands[0]
    given = options.split(before.operands[1:], _TAKES_VALUE.get(verb, ()))
    for folder in before.values("-C"):
        cwd = resolve(folder, cwd)
    if not is_known(verb):
        yield Finding(ASK, "the git command is computed, so it cannot be checked", "write the command out")
    if _only_reads(verb, given):
        return
    if skipped := _skipped_checks(verb, before, given, variables):
        yield Finding(
            DENY, f"{skipped} skips the project's own checks", "run it with the hooks on, and fix what they report"
        )
    if lost := _lost_work(verb, given, cwd):
        yield Finding(ASK, f"`git {verb}` would {lost}", _KEEP_IT, destroys=True)
    if verb == "push" and _rewrites_remote(given):
        yield Finding(
            ASK,
            "this push would overwrite or delete history on the remote",
            "add a new commit, or push to a new branch",
        )
    if context.git_writes != ALLOW and not is_scratch(cwd, context):
        instead = "hand in work with `specproof submit`, or ask the user to send: specproof approve git --for 30m"
        yield Finding(ASK if context.git_writes == ASK else DENY, "git writes are locked for agents", instead)
    yield Finding(ALLOW, destroys=verb in ("rm", "rebase", "stash") or given.has("--abort"))


def inner_commands(words: Sequence[str]) -> list[str]:
    """The shell commands that git is asked to run."""
    verb, *rest = options.split(words, GLOBAL_OPTIONS, stop_at_operand=True).operands or [""]
    if verb == "rebase":
        return options.split(rest, _TAKES_VALUE[verb]).values("-x", "--exec")
    for keyword in {"submodule": ["foreach"], "bisect": ["run"]}.get(verb, ()):
        if keyword in rest:
            return [" ".join(options.split(rest[rest.index(keyword) + 1 :], stop_at_operand=True).operands)]
    return []


def _only_reads(verb: str, given: Arguments) -> bool:
    first = given.operands[0] if given.operands else ""
    if verb in _READS or given.has("--help", "--dry-run") or first in _READING_VERBS.get(verb, ()):
        return True
    if verb in ("branch", "tag"):
        lists = given.has("-l", "--list", "--contains", "--merged", "--no-merged", "--points-at", "--verify")
        return lists or not (given.operands or given.has("--unset-upstream", "--set-upstream-to", "--edit-description"))
    if verb == "config":
        changes = given.has("--unset", "--unset-all", "--edit", "-e", "--remove-section") or first in (
            "set",
            "unset",
            "edit",
        )
        return not changes and (
            len(given.operands) < 2 or first in ("get", "list") or given.has("--get", "--get-all", "--get-regexp")
        )
    reads = {
        "reflog": first not in ("expire", "delete", "drop"),
        "apply": not given.has("--index", "--cached", "-3", "--3way"),
        "symbolic-ref": len(given.operands) < 2 and not given.has("-d", "--delete"),
    }
    return reads.get(verb, verb in ("clean", "push", "rm", "mv", "add", "prune") and given.has("-n"))


def _skipped_checks(verb: str, before: Arguments, given: Arguments, variables: Mapping[str, str]) -> str:
    if verb == "config" and any(word.lower() == "core.hookspath" for word in given.operands):
        return (
            "unsetting core.hooksPath" if given.has("--unset") or re.match(r"/dev/|/tmp/|$", given.operands[-1]) else ""
        )
    if verb not in _RUNS_HOOKS:
        return ""
    if any(setting.lower().startswith("core.hookspath") for setting in before.values("-c", "--config-env")):
        return "setting core.hooksPath"
    if any(flag in ("--no-verify", "--no-verif", "--no-veri") for flag in given.flags) or (
        verb == "commit" and given.has("-n")
    ):
        return "--no-verify"
    return next(
        (
            f"setting {name}"
            for name, off in _HOOK_SWITCHES.items()
            if name in variables and re.fullmatch(off, variables[name], re.I)
        ),
        "",
    )


def _lost_work(verb: str, given: Arguments, cwd: str) -> str:
    first = given.operands[0] if given.operands else ""
    forced = given.has("-f", "--force")
    discards = {
        "reset": given.has("--hard", "--merge"),
        "clean": not given.has("-i", "--interactive"),
        "restore": given.has("-W", "--worktree") or not given.has("-S", "--staged"),
        "switch": forced or given.has("--discard-changes"),
        "checkout": verb == "checkout" and (forced or _names_files(given, cwd)),
        "checkout-index": forced,
        "read-tree": given.has("--reset") and given.has("-u"),
        "rm": forced and not given.has("--cached"),
        "worktree": first == "remove" and forced,
        "submodule": first in ("deinit", "update") and forced,
    }
    if discards.get(verb):
        return "throw away uncommitted work, which may be the user's"
    if verb == "stash" and first in ("drop", "clear"):
        return "throw away stashed work, which may be the user's"
    prunes = verb == "prune" or (verb == "gc" and given.values("--prune") in (["now"], ["all"]))
    if prunes or verb in ("reflog", "filter-branch", "filter-repo") or (verb == "update-ref" and given.has("-d")):
        return "remove history for good"
    return ""


def _names_files(given: Arguments, cwd: str) -> bool:
    """`git checkout X` switches branch or overwrites a file, depending on what X is."""
    if given.after_dashes or given.has("--ours", "--theirs", "-p", "--patch", "--pathspec-from-file"):
        return True
    if given.has("-b", "-B", "--orphan", "--detach", "-t", "--track") or given.after_dashes is not None:
        return False
    if len(given.operands) == 1 and any(
        os.path.isfile(f"{cwd}/.git/refs/{kind}/{given.operands[0]}") for kind in ("heads", "remotes/origin")
    ):
        return False
    looks_like_file = re.compile(rf"^[.:]|/$|[*{EVERY}{SOME}]|\.[A-Za-z]{{2,5}}$")
    return len(given.operands) > 1 or any(
        looks_like_file.search(name) or os.path.lexists(f"{cwd}/{name}") for name in given.operands
    )


def _rewrites_remote(given: Arguments) -> bool:
    forced = given.has("-f", "--force", "--force-with-lease", "--mirror", "-d", "--delete", "--prune")
    return forced or any(refspec.startswith(("+", ":")) for refspec in given.all_operands)
