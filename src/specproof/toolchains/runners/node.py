"""node --test, jest, vitest and mocha, through `injected/node/preload.cjs`, which every node process loads."""

import json
import re
import shlex
from pathlib import Path

from specproof.toolchains.runners.recorder import INJECTED

_PRELOAD = f" --require {json.dumps(str(INJECTED / 'node/preload.cjs'), ensure_ascii=False)} "


def additions(folder: Path) -> dict[str, str]:
    return {"NODE_OPTIONS": _PRELOAD}


def rewritten(command: str) -> str:
    """Keeps the preload in a command that sets NODE_OPTIONS itself. The preload does the same for npm's scripts."""
    pieces = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|(\bNODE_OPTIONS=)"""
    return re.sub(pieces, lambda found: found[0] + (shlex.quote(_PRELOAD) if found[1] else ""), command)
