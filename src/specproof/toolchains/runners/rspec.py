"""RSpec, through `injected/specproof_rspec.rb`."""

import shlex
from pathlib import Path

from specproof.toolchains.runners.recorder import INJECTED


def additions(folder: Path) -> dict[str, str]:
    return {"SPEC_OPTS": f" --require {shlex.quote(str(INJECTED / 'specproof_rspec.rb'))}"}
