"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import errno
import io
import sys
from typing import Annotated, cast

import typer
from typer import Option

from covocab import __version__
from covocab.base.collecting import collect_seldom
from covocab.base.errors import CaseError, InputError, Interrupted
from covocab.cli import advice, afterwards, analysis, plotting, results, running
from covocab.cli.options import say

app = typer.Typer(
    help="How much of cross-lingual transfer comes from shared vocabulary?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (running, advice, results, plotting, afterwards, analysis):
    app.add_typer(commands.app)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"covocab {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    """Exits with 2 for bad input and with 1 for a failed case."""
    collect_seldom()
    cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    try:
        app(prog_name="covocab")
    except Interrupted as stopped:
        say("Stopped. The same command goes on from here.")
        sys.exit(128 + stopped.args[0])
    except (InputError, CaseError, OSError) as error:
        say(f"error: {error}")
        sys.exit(1 if isinstance(error, CaseError) or getattr(error, "errno", None) == errno.ENOSPC else 2)
