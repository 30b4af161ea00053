"""The project's terms, for a page to explain where it first uses one. They are in terms.toml."""

import re
import tomllib
from pathlib import Path

_TERMS: dict[str, str] = tomllib.loads(Path(__file__).with_name("terms.toml").read_text(encoding="utf-8"))
_BY_FOLDED = {term.casefold(): term for term in _TERMS}
_ANY = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, _BY_FOLDED))})s?(?![\w-])")


def terms_in(text: str) -> dict[str, str]:
    """With their meanings, in the order of the text."""
    return {_BY_FOLDED[found]: _TERMS[_BY_FOLDED[found]] for found in _ANY.findall(text.casefold())}
