"""The files in the package's `data` folder. Plain paths, because `importlib.resources` is slow to import."""

from pathlib import Path

FOLDER = Path(__file__).parents[1] / "data"


def text(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")
