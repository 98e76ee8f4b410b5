"""What runs in place of `go`, `cargo` and the like, so that they report behind `make` and scripts too."""

import importlib
import json
import os
import signal
import sys
from pathlib import Path

from specproof.toolchains.runners import SHIMS
from specproof.toolchains.runners.recorder import VARIABLE, Recorder


def main() -> int:
    folder, program, *args = sys.argv[1:]
    # A version manager's own shim looks along PATH too, and must not find us again.
    os.environ["PATH"] = os.pathsep.join(place for place in os.get_exec_path() if place != folder)
    adapter = importlib.import_module(f"{__package__}.{SHIMS[program]}")
    if VARIABLE not in os.environ or {"-h", "--help"}.intersection(args) or not adapter.runs_tests(args):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvp(program, [program, *args])
    # A runner that a test starts is that test's own business.
    settings = json.loads(Path(os.environ.pop(VARIABLE)).read_bytes())
    for name, text in settings["added"].items():
        if rest := os.environ.pop(name, "").replace(text, ""):
            os.environ[name] = rest
    return int(adapter.run(Recorder(program, settings), [program, *args]))
