"""Commands that take records."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option, Typer

from covocab import api
from covocab.base.errors import CaseError, InputError
from covocab.cli.options import RESULTS, Folders, Format, Formats, say, show

if TYPE_CHECKING:
    from covocab.experiment.cases import Case

app = Typer()


@app.command()
def report(
    folders: Folders = None,
    form: Formats = Format.table,
    validation: Annotated[
        bool, Option("--validation", help="Show validation scores, for tuning, and no test score.")
    ] = False,
) -> None:
    """Print scores, deltas and other comparisons from records."""
    from covocab_leaderboard.render.formats import as_data

    tables = api.load(*folders or (), validation=validation).tables()
    show(tables, form, as_data(tables, always=["scores", "deltas", "contrasts"]))


@app.command("site")
def build_site(
    folders: Folders = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where the site goes.")] = Path("site"),
    gap: Annotated[float, Option(min=0, max=100, help="The least difference in chrF for an example sentence.")] = 50,
    show_text: Annotated[
        bool, Option("--show-text", help="Show example sentences from corpora that allow it. Keep that site local.")
    ] = False,
    public: Annotated[bool, Option("--public", help="Only the published records, and no corpus text.")] = False,
) -> None:
    """Build the manual and the leaderboard, from the published records and your own."""
    from covocab_leaderboard.site.build import build

    if public and folders:
        raise InputError("--public builds from the published records alone, so it takes no folders.")
    own = folders or ([RESULTS] if RESULTS.is_dir() and not public else [])
    print(f"Open {build(own, out, gap, show_text)}")


@app.command()
def check(
    path: Annotated[str, Argument(metavar="PATH", help="A suite, a tokenizer, or a file or folder of records.")],
    suite: Annotated[str, Option(help="The suite on whose text and budget a tokenizer is tried.")] = "quick",
) -> None:
    """Validate a suite, a tokenizer or records, without training."""
    from covocab.vocabulary.submissions import saved_in
    from covocab_leaderboard import publishing

    if saved_in(Path(path)) or not (Path(path).is_dir() or path.lower().endswith(".jsonl")):
        print(_check_suite_or_tokenizer(path, suite))
        return
    findings = publishing.check([Path(path)])
    for flag in findings.flags:
        say(f"warning: {flag}")
    if not (records := findings.valid()):
        raise InputError(f"{path} holds no records, and no tokenizer.json or SentencePiece model.")
    print(f"{len(records):,} records are valid.")


def _check_suite_or_tokenizer(name: str, suite: str) -> str:
    from covocab.experiment.trial import check_tokenizer
    from covocab.runner.run import Run
    from covocab.vocabulary.submissions import is_tokenizer

    try:
        if not is_tokenizer(name):
            return Run(name, RESULTS).check()
        return check_tokenizer([cast("Case", slot.case) for slot in Run(suite, RESULTS, [name]).slots])
    except CaseError as error:
        raise InputError(str(error)) from None


@app.command()
def publish(
    folder: Annotated[Path, Argument(metavar="DIR", help="A results folder, or a file of records.")],
    to: Annotated[Path, Option(metavar="DIR", help="The published records.")] = Path("leaderboard/records"),
) -> None:
    """Add records to the published ones. None is dropped or replaced."""
    from covocab_leaderboard import publishing

    added, known = publishing.publish(folder, to)
    print(f"{added:,} records were added to {to}; {known:,} were there already.")
