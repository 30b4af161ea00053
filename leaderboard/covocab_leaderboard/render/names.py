"""Languages by their English names, and lists as a sentence has them."""

import re
from collections.abc import Iterable
from functools import cache

from covocab.base.languages import canonical

_CODE = re.compile(r"(?<![\w=-])[a-z]{2,3}(?:[-_][A-Z]\w+)*(?![\w=-])")


@cache
def _name(code: str) -> str | None:
    from babel import Locale

    names = Locale("en").languages
    return names.get(code) or names.get(canonical(code).split("_")[0])


def named(text: str, codes: bool = False) -> str:
    """Name each language code in a label, such as `sv` or `sv+nl`. A word that is no known code stays as it is.

    The code follows in brackets if `codes`, and whenever it says more than the name, as `pt-BR` does.
    """

    def spelt(found: re.Match[str]) -> str:
        code, name = found[0], _name(found[0])
        return code if not name else f"{name} ({code})" if codes or len(code) > 2 else name

    return _CODE.sub(spelt, text)


def listed(items: Iterable[str], word: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {word} {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def spread(values: Iterable[float], form: str = ",") -> str:
    """All that a setting was: `64`, `32 or 64`, or `32 to 256`."""
    distinct = list(dict.fromkeys(format(value, form) for value in sorted(values)))
    return listed(distinct, "or") if len(distinct) < 3 else f"{distinct[0]} to {distinct[-1]}"
