"""PHPUnit, through `injected/specproof_phpunit.php`, which PHP runs before any script."""

import os
from pathlib import Path

from specproof.toolchains.runners.recorder import INJECTED


def additions(folder: Path) -> dict[str, str]:
    (folder / "specproof.ini").write_bytes(os.fsencode(f'auto_prepend_file="{INJECTED / "specproof_phpunit.php"}"\n'))
    # An empty entry stands for PHP's own folder of settings.
    return {"PHP_INI_SCAN_DIR": f"{os.pathsep}{folder}"}
