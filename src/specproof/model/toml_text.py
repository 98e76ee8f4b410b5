"""Reading TOML, with the line of any fault."""

import re
import tomllib
from typing import Any

from specproof.model.problems import Malformed


def parse(content: str) -> dict[str, Any]:
    try:
        return tomllib.loads(content.removeprefix("\ufeff"))
    except RecursionError:
        raise Malformed(1, "this is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        reason, _, place = str(error).partition(" (at ")
        line = int(found[1]) if (found := re.match(r"line (\d+)", place)) else len(content.splitlines())
        raise Malformed(line, f"this is not valid TOML ({reason})") from None
