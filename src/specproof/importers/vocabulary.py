"""The words that tell what a status or a heading means, where structure cannot."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache

from specproof.system import shipped


@lru_cache(maxsize=1024)
def means(meaning: str, text: str) -> bool:
    """Whether all of the text is one of the words."""
    return bool(_pattern(meaning).fullmatch(_bare(text)))


def mentions(meaning: str, text: str) -> bool:
    return bool(_pattern(meaning).search(_bare(text)))


def opens_with(meaning: str, text: str) -> bool:
    return bool(_pattern(meaning).match(_bare(text)))


def without(meaning: str, text: str) -> str:
    return _pattern(meaning).sub("", _bare(text)).strip()


@lru_cache(maxsize=64)
def _bare(text: str) -> str:
    """Without case, punctuation or leading numbers."""
    return re.sub(r"[\W_]+", " ", _folded(text)).lstrip("0123456789 ").rstrip()


def _folded(text: str) -> str:
    letters = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", letters)


@cache
def _words() -> dict[str, dict[str, str]]:
    return tomllib.loads(shipped.text("import_words.toml"))


@cache
def _pattern(meaning: str) -> re.Pattern[str]:
    words = [word.strip() for line in _words()[meaning].values() for word in _folded(line).split(",")]
    spaced: list[str] = []
    unspaced: list[str] = []
    for word in sorted(words, key=len, reverse=True):
        pattern = word.replace(" ", " ?").replace("*", r"\w*").replace("#", r"(?:\d+|[ivx]+\b|[一二三四五六七八九十])")
        (unspaced if max(word) > "\u2e80" else spaced).append(pattern)
    return re.compile(rf"\b(?:{'|'.join(spaced)})\b|{'|'.join(unspaced)}")
