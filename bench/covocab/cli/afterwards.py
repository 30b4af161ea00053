"""Commands that take a translation suite to other trainers and metrics."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from covocab import api
from covocab.base.errors import CaseError
from covocab.cli.options import RESULTS, Expression, Format, Results, SuiteName, Tokenizers, show

app = Typer()


@app.command()
def export(
    suite: SuiteName,
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder, or an earlier export.")],
    k: Expression = None,
    tokenizer: Tokenizers = None,
) -> None:
    """Write each case's text, token ids and vocabulary, for another trainer."""
    print(f"{len(api.export(suite, out, k=k, tokenizers=tokenizer or ())):,} cases are in {out}.")


@app.command("import")
def import_translations(
    suite: SuiteName,
    folder: Annotated[Path, Argument(metavar="DIR", help="The export, with translations in its cases' folders.")],
    trainer: Annotated[str, Option(metavar="NAME", help="What trained the models, such as marian.")],
    k: Expression = None,
    results: Results = RESULTS,
    tokenizer: Tokenizers = None,
) -> None:
    """Score the translations that another trainer made for exported cases."""
    found = api.import_translations(suite, folder, trainer=trainer, results=results, k=k, tokenizers=tokenizer or ())
    show(found.tables(brief=True), Format.table)


@app.command()
def score(
    suite: SuiteName,
    metric: Annotated[Path, Option(metavar="FILE.py", help="Defines score(sources, translations, references).")],
    k: Expression = None,
    results: Results = RESULTS,
    tokenizer: Tokenizers = None,
    python: Annotated[Path | None, Option(metavar="PATH", help="Run the metric with this Python.")] = None,
) -> None:
    """Add a metric to finished cases, from their stored translations."""
    found = api.score(suite, metric, results=results, k=k, tokenizers=tokenizer or (), python=python, check=False)
    show(found.tables(brief=True), Format.table)
    if found.failures:
        raise CaseError(api.failure_message(found.failures))
