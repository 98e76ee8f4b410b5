"""Runs the real entry point in a process of its own, forked from a server that has done the imports.

The suite makes about a thousand calls, and imports were half of its time. `Scratch.text` and `Scratch.spawn`
start a fresh interpreter instead.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_USE_CASES = ("adopt", "approve", "doctor", "run", "setup", "ship", "show", "submit", "tickets", "undo")
_CONTEXT.set_forkserver_preload(
    [
        "tomlkit",
        "runpy",
        "pkgutil",
        "specproof.cli.main",
        "specproof.hook.main",
        *(f"specproof.engine.{name}" for name in _USE_CASES),
    ]
)


def specproof(args, cwd, env, stdin):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        streams[0].write_text(stdin, encoding="utf-8")
        process = _CONTEXT.Process(target=_main, args=(args, cwd, env, streams))
        process.start()
        process.join(600)
        process.kill()
        return subprocess.CompletedProcess(args, process.exitcode, *(path.read_text("utf-8") for path in streams[1:]))


def _main(args, cwd, env, streams):
    from specproof.entry import main

    for descriptor, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), descriptor)
    sys.stdin = os.fdopen(0, closefd=False)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    sys.argv = ["specproof", *args]
    sys.exit(main())
