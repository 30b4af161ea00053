"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import errno
import io
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer
from typer import Argument, Option

from covocab import __version__
from covocab.collecting import collect_seldom
from covocab.errors import CaseError, InputError, Interrupted

if TYPE_CHECKING:
    from covocab_leaderboard.table import Table

app = typer.Typer(
    help="How much of cross-lingual transfer comes from shared vocabulary?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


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


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _show(tables: Sequence["Table"], form: Format, data: object = None) -> None:
    from covocab_leaderboard import formats

    if form is Format.json:
        sys.stdout.write(formats.as_json(formats.as_data(tables) if data is None else data))
    else:
        sys.stdout.write({"table": formats.as_text, "csv": formats.as_csv, "latex": formats.as_latex}[form](tables))


def _version(wanted: bool) -> None:
    if wanted:
        print(f"covocab {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command()
def run(
    suite: SuiteName,
    k: Expression = None,
    workers: Annotated[int | None, Option("-n", "--workers", min=1, help="[default: one a core, or one a GPU]")] = None,
    results: Results = RESULTS,
    device: Device = "auto",
    tokenizer: Tokenizers = None,
    exitfirst: Annotated[bool, Option("-x", "--exitfirst", help="Stop after the first case that fails.")] = False,
    site: Annotated[bool, Option("--site", help="Then build the site in ./site.")] = False,
    slurm: Annotated[bool, Option("--slurm", help="Submit the cases to Slurm, and return.")] = False,
    partition: Annotated[str | None, Option(help="Slurm: the partition.")] = None,
    account: Annotated[str | None, Option(help="Slurm: the account.")] = None,
    gpus: Annotated[
        int | None, Option(min=0, max=1, help="Slurm: GPUs a job. [default: 1 if the partition has any]")
    ] = None,
    minutes: Annotated[int, Option("--time", min=1, help="Slurm: minutes until a job saves and is requeued.")] = 240,
    memory: Annotated[str | None, Option("--mem", help="Slurm: memory a job, such as 16G.")] = None,
    parallel: Annotated[int, Option("--max-parallel", min=1, help="Slurm: the most jobs at one time.")] = 64,
) -> None:
    """Train and score the cases that have no record yet, and print the suite's table."""
    from covocab.runner import Run
    from covocab_leaderboard.summary import summary

    job = Run(suite, results, tokenizer or [], k)
    if slurm:
        from covocab.slurm import Resources, submit

        print(submit(job, device, Resources(partition, account, gpus, minutes, memory, parallel)))
        return
    if partition or account or memory or gpus is not None:
        raise InputError("--partition, --account, --gpus and --mem go with --slurm.")
    job.carry_out(workers, device, exitfirst)
    records = [record for slot in job.slots if (record := slot.record())]
    _show(summary(records, brief=True), Format.table)
    if site:
        build_site([results])
    if unfinished := len(job.slots) - len(records):
        raise CaseError(f"{unfinished} of {len(job.slots)} cases have no record. `covocab list` shows why.")


@app.command("list")
def list_cases(
    suite: SuiteName,
    k: Expression = None,
    results: Results = RESULTS,
    tokenizer: Tokenizers = None,
    form: Formats = Format.table,
) -> None:
    """Show a suite's cases, and which are done, running, failed or missing."""
    from covocab.listing import list_rows
    from covocab.runner import Run
    from covocab_leaderboard.table import tabulate, text

    job = Run(suite, results, tokenizer or [], k)
    rows, summary = list_rows(job)
    columns = [text("Case", "case"), text("Status", "status"), text("Id", "id"), text("Detail", "detail")]
    _show([tabulate("cases", job.path.stem, rows, columns, summary)], form)


@app.command()
def fetch(suite: SuiteName, tokenizer: Tokenizers = None) -> None:
    """Download all that a suite needs, for machines that have no network later."""
    from covocab.runner import Run

    job = Run(suite, RESULTS, tokenizer or [])
    job.show_terms()
    _say(f"{job.needs.fetch()} downloads are ready.")


@app.command()
def translate(
    suite: SuiteName,
    case: Annotated[str, Argument(metavar="CASE", help="A name from `covocab list`.")],
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="One sentence a line. [default: stdin]")] = None,
    results: Results = RESULTS,
    device: Device = "auto",
    tokenizer: Tokenizers = None,
) -> None:
    """Translate your text with the best model of a finished case."""
    from covocab.runner import Run
    from covocab.textfiles import read_lines, stream_lines
    from covocab.translation.using import translate_lines

    (slot,) = Run(suite, results, tokenizer or []).only([case]).slots
    lines = list(read_lines(file) if file else stream_lines(sys.stdin.buffer, "standard input"))
    sys.stdout.writelines(f"{line}\n" for line in translate_lines(slot, lines, device))


@app.command()
def report(
    folders: Folders = None,
    form: Formats = Format.table,
    validation: Annotated[
        bool, Option("--validation", help="Show validation scores, for tuning, and no test score.")
    ] = False,
) -> None:
    """Print scores, deltas and other comparisons from records."""
    from covocab_leaderboard.checks import load
    from covocab_leaderboard.formats import as_data
    from covocab_leaderboard.summary import summary

    records = load(folders or [RESULTS]).valid()
    if not records:
        raise InputError(f"no records in {', '.join(map(str, folders or [RESULTS]))}. `covocab run quick` makes some.")
    tables = summary(records, validation=validation)
    _show(tables, form, as_data(tables, always=["scores", "deltas", "contrasts"]))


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
    from covocab.checking import check_suite_or_tokenizer
    from covocab_leaderboard import checks

    if not (Path(path).is_dir() or path.lower().endswith(".jsonl")):
        print(check_suite_or_tokenizer(path, suite))
        return
    findings = checks.check([Path(path)])
    for flag in findings.flags:
        _say(f"warning: {flag}")
    print(f"{len(findings.valid()):,} records are valid.")


@app.command()
def publish(
    folder: Annotated[Path, Argument(metavar="DIR", help="A results folder, or a file of records.")],
    to: Annotated[Path, Option(metavar="DIR", help="The published records.")] = Path("leaderboard/records"),
) -> None:
    """Add records to the published ones. None is dropped or replaced."""
    from covocab_leaderboard import checks

    added, known = checks.publish(folder, to)
    print(f"{added:,} records were added to {to}; {known:,} were there already.")


@app.command()
def overlap(
    files: Annotated[list[Path], Argument(metavar="FILE FILE [FILE]", help="Text, one language a file.")],
    vocabulary_size: Annotated[int, Option(min=1, max=10**6, help="Pieces for each file.")] = 2000,
    character_coverage: Annotated[float, Option(min=0.98, max=1)] = 1.0,
    tokenizer: Annotated[str, Option(metavar="T", help="A name or a path.")] = "bpe",
    form: Formats = Format.table,
) -> None:
    """Count the tokens that two or three texts share, as the paper does."""
    from covocab.vocabulary.comparison import compare_files
    from covocab.vocabulary.submissions import find_tokenizer
    from covocab_leaderboard.overlap import overlap_tables

    if len(files) not in (2, 3):
        raise InputError(f"overlap takes two or three files, not {len(files)}.")
    found = compare_files(files, find_tokenizer(tokenizer), vocabulary_size, character_coverage)
    _show(overlap_tables(found), form, found)


@app.command()
def correlate(
    table: Annotated[Path, Argument(metavar="TABLE", help="CSV, TSV or JSON Lines.")],
    score: Annotated[str, Option(metavar="COLUMN", help="The column to explain.")],
    predictors: Annotated[str, Option(metavar="A,B", help="The columns that may explain it.")],
    controls: Annotated[str, Option(metavar="C,D", help="Columns to hold fixed.")] = "",
    by: Annotated[str, Option(metavar="E,F", help="Analyse each value apart, as for model, task and tokenizer.")] = "",
    lower: Annotated[str, Option(metavar="A,B", help="Columns in which lower is closer or better.")] = "",
    higher: Annotated[
        str, Option(metavar="A,B", help="Columns in which higher is, although named like a distance.")
    ] = "",
    average: Annotated[bool, Option("--average", help="Average the rows of a repeated pair.")] = False,
    centre: Annotated[
        bool, Option("--centre", help="Subtract each pair's mean over the models or tokenizers.")
    ] = False,
    save: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the analysis in this results folder, for the site.")
    ] = None,
    form: Formats = Format.table,
) -> None:
    """Test which columns of your own table predict its score."""
    from covocab_leaderboard import saved
    from covocab_leaderboard.correlation import Correlation, directions
    from covocab_leaderboard.measurements import read_measurements

    def names(listed: str) -> list[str]:
        return list(dict.fromkeys(name.strip() for name in listed.split(",") if name.strip()))

    if not names(predictors) or score in names(f"{predictors},{controls}"):
        raise InputError("--predictors needs at least one column, and neither it nor --controls may hold the score.")
    columns = [score, *names(f"{predictors},{controls}")]
    flipped = directions(columns, names(lower), names(higher))
    sets = read_measurements(table, columns, names(by), average, centre)
    found = [Correlation(data, score, names(predictors), names(controls), flipped) for data in sets]
    _show([result for one in found for result in one.tables()], form)
    if save:
        _say(f"Saved in {saved.save(save, f'{table.stem}-{score}'.replace('/', '_'), found)}")


def main() -> None:
    """Exits with 2 for bad input and with 1 for a failed case."""
    collect_seldom()
    cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    try:
        app(prog_name="covocab")
    except Interrupted as stopped:
        _say("Stopped. The same command goes on from here.")
        sys.exit(128 + stopped.args[0])
    except (InputError, CaseError, OSError) as error:
        _say(f"error: {error}")
        sys.exit(1 if isinstance(error, CaseError) or getattr(error, "errno", None) == errno.ENOSPC else 2)
