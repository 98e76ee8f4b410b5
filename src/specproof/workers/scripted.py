"""The demo's worker. It has no model: it replays the tries in the demo's script, through the real worker contract."""

import json
import os
import sys
import tomllib
from pathlib import Path


def main() -> None:
    tries = tomllib.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["tries"]
    attempt = tries[int(os.environ["SPECPROOF_TRY"]) - 1]
    for name, content in attempt["files"].items():
        Path(name).write_text(content, encoding="utf-8")
    Path(os.environ["SPECPROOF_RESULT"]).write_text(json.dumps(attempt["result"]), encoding="utf-8")


if __name__ == "__main__":
    main()
