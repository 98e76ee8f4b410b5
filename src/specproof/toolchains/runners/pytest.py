"""pytest, through the plugin `injected/specproof_pytest.py`."""

import re
from pathlib import Path


def additions(folder: Path) -> dict[str, str]:
    return {"PYTEST_ADDOPTS": " -p specproof_pytest"}


def is_named_in(command: str) -> bool:
    return bool(re.search(r"(^|[\s/])py\.?test(\s|$)", command))


def is_all_of(command: str) -> bool:
    return is_named_in(command) and not re.search(r"[;&|\n]", command)
