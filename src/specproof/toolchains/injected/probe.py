"""Describes the interpreter that runs it, and where it finds each name given as an argument."""

import importlib.util
import os
import site
import sys
import sysconfig


def origin(name: str) -> str:
    try:
        spec = importlib.util.find_spec(name)
    except Exception:
        return ""
    places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
    return next((os.path.realpath(place) if os.path.isabs(place) else place for place in places if place), "")


if __name__ == "__main__":
    sys.path[:] = [place for place in sys.path if os.path.abspath(place) != os.path.dirname(__file__)]
    user_site = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    description = {
        "executable": sys.executable,
        "version": list(sys.version_info[:3]),
        "prefix": sys.prefix,
        "standard_library": os.path.realpath(os.path.dirname(os.__file__)),
        "is_virtual": sys.prefix != sys.base_prefix,
        "scripts": sysconfig.get_path("scripts"),
        "sites": [folder for folder in [*user_site, *site.getsitepackages()] if os.path.isdir(folder)],
        "origins": {name: origin(name) for name in sys.argv[1:]},
    }
    # A Python literal, because importing `json` would be a third of this program's time.
    sys.stdout.write("\n" + ascii(description))
