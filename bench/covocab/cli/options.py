"""The options that several commands take, and how commands print."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from covocab_leaderboard.render.table import Table


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    latex = "latex"


SuiteName = Annotated[str, Argument(metavar="SUITE", help="A path, or a name in ./suites or in the package.")]
Results = Annotated[Path, Option(metavar="DIR", help="The results folder.")]
Folders = Annotated[
    list[Path] | None, Argument(metavar="[DIR]...", help="Folders or files of records. [default: results]")
]
Formats = Annotated[Format, Option("--format", help="How to print the results.")]
Expression = Annotated[str | None, Option("-k", metavar="EXPR", help="Only the cases whose names match, as in pytest.")]
Tokenizers = Annotated[
    list[str] | None, Option("--tokenizer", metavar="T", help="Use T, a name or a path, not the suite's own.")
]
Device = Annotated[str, Option(metavar="D", help="auto, cpu, cuda or cuda:N.")]
RESULTS = Path("results")


def say(message: str) -> None:
    print(message, file=sys.stderr)


def show(tables: Sequence["Table"], form: Format, data: object = None) -> None:
    from covocab_leaderboard.render import formats
    from covocab_leaderboard.render.latex import as_latex

    if form is Format.json:
        sys.stdout.write(formats.as_json(formats.as_data(tables) if data is None else data))
    else:
        sys.stdout.write({"table": formats.as_text, "csv": formats.as_csv, "latex": as_latex}[form](tables))
