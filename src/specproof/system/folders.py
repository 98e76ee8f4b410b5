"""The user's own folders."""

import os
import sys
from pathlib import Path


def config() -> Path:
    # The guard needs this before every tool call, and importing platformdirs would be a quarter of its time.
    if sys.platform == "linux":
        return Path(os.environ.get("XDG_CONFIG_HOME", "").strip() or Path.home() / ".config", "specproof")
    import platformdirs

    return platformdirs.user_config_path("specproof")


def cache() -> Path:
    if sys.platform == "linux":
        return Path(os.environ.get("XDG_CACHE_HOME", "").strip() or Path.home() / ".cache", "specproof").resolve()
    import platformdirs

    return platformdirs.user_cache_path("specproof").resolve()
