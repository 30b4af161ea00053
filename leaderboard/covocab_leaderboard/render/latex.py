"""Tables as LaTeX that pdflatex compiles with no package, whatever script their names are in."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from anyascii import anyascii

from covocab_leaderboard.render.formats import printable
from covocab_leaderboard.render.table import Table

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*-`'"}  # braces stop ligatures, and an argument to the row's `\\` before
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_SYMBOLS = {"−": "$-$", "–": "--", "±": r"$\pm$", "↓": r"$\downarrow$", "↑": r"$\uparrow$", "·": r"$\cdot$"}
_SYMBOLS |= {"→": r"$\rightarrow$", "▁": r"\_", "Δ": r"$\Delta$", "ρ": r"$\rho$", "Δρ": r"$\Delta\rho$"}
_LETTERS = {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ı": "i"}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
"""These letters and accents are all that LaTeX's default font encoding has."""
_PARTS = re.compile(r"[\u0370-\u03ff]+|.")
"""A Greek word is one part, so that a ρ in it is not taken for the symbol."""


def _exact(part: str) -> str | None:
    """None where the default fonts cannot show it."""
    if part.isascii():
        return part.translate(_ESCAPES)
    decomposed = unicodedata.normalize("NFD", part)
    base, mark = decomposed[0], decomposed[1:]
    if base.isascii() and base.isalpha() and mark in _ACCENTS:
        return rf"\{_ACCENTS[mark]}{{{base}}}"
    return rf"\{_LETTERS[part]}{{}}" if part in _LETTERS else _SYMBOLS.get(part)


@lru_cache(maxsize=10_000)
def _spelt(text: str) -> tuple[str, bool]:
    """The text in ASCII LaTeX, and whether any of it had to be transliterated."""
    parts = _PARTS.findall(unicodedata.normalize("NFC", printable(text)))
    exact = [_exact(part) for part in parts]
    spelt = "".join(known or anyascii(part).translate(_ESCAPES) for part, known in zip(parts, exact, strict=True))
    return re.sub(r"\{-\}(?=\w)", "-", spelt), None in exact


def _line(texts: Sequence[str]) -> str:
    """A comment keeps the original of whatever was transliterated, for those who use XeLaTeX."""
    originals = [printable(text) for text in texts if _spelt(text)[1]]
    return " & ".join(_spelt(text)[0] for text in texts) + r" \\" + f" % {'; '.join(originals)}" * bool(originals)


def tabular(table: Table) -> list[str]:
    """Its opening, a line for each row, and its closing."""
    alignment = "".join("r" if table.numeric(column) else "l" for column in range(len(table.headers)))
    opening = [f"% {printable(table.title)}. {printable(table.note)}", rf"\begin{{tabular}}{{{alignment}}}"]
    opening += [r"\hline", _line(table.headers), r"\hline"]
    rows = (_line([cell.text for cell in row]) for row in table.cells)
    return ["\n".join(opening), *rows, "\\hline\n\\end{tabular}"]


def as_latex(tables: Sequence[Table]) -> str:
    return "\n".join("\n".join(tabular(table)) + "\n" for table in tables if table.cells)
