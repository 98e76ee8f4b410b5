"""Starts the redirect in any interpreter that the tests call, then runs the `sitecustomize` that it shadows."""

import importlib.machinery
import importlib.util
import os
import sys

importlib.import_module("specproof_redirect").install()

_others = [place for place in sys.path if os.path.abspath(place) != os.path.dirname(__file__)]
_shadowed = importlib.machinery.PathFinder.find_spec("sitecustomize", _others)
if _shadowed and _shadowed.loader:
    _shadowed.loader.exec_module(importlib.util.module_from_spec(_shadowed))
