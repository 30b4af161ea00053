"""Commands that take a suite."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from covocab import api
from covocab.base.errors import CaseError, InputError
from covocab.cli.options import (
    RESULTS,
    Device,
    Expression,
    Format,
    Formats,
    Results,
    SuiteName,
    Tokenizers,
    say,
    show,
)
from covocab.cli.results import build_site

app = Typer()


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
    partition: Annotated[str | None, Option(help="Slurm: the partition, or several with commas.")] = None,
    prepare_partition: Annotated[
        str | None, Option(help="Slurm: a partition that prepares the data without a GPU.")
    ] = None,
    account: Annotated[str | None, Option(help="Slurm: the account.")] = None,
    gpus: Annotated[
        int | None, Option(min=0, max=1, help="Slurm: GPUs a job. [default: 1 if the partition has any]")
    ] = None,
    minutes: Annotated[
        int | None,
        Option("--time", min=1, help="Slurm: minutes until a job is requeued. [default: up to 240]"),
    ] = None,
    memory: Annotated[str | None, Option("--mem", help="Slurm: memory a job, such as 16G.")] = None,
    parallel: Annotated[int, Option("--max-parallel", min=1, help="Slurm: the most jobs at one time.")] = 64,
) -> None:
    """Train and score the cases that have no record yet, and print the suite's table."""
    if slurm:
        from covocab.runner.cluster import Options
        from covocab.runner.run import Run
        from covocab.runner.slurm import submit

        job = Run(suite, results, tokenizer or [], k)
        print(submit(job, device, Options(partition, prepare_partition, account, gpus, minutes, memory, parallel)))
        return
    if partition or prepare_partition or account or minutes or memory or gpus is not None:
        raise InputError("--partition, --prepare-partition, --account, --gpus, --time and --mem go with --slurm.")
    found = api.run(
        suite,
        results=results,
        k=k,
        tokenizers=tokenizer or (),
        workers=workers,
        device=device,
        exitfirst=exitfirst,
        check=False,
    )
    show(found.tables(brief=True), Format.table)
    if site:
        build_site([results])
    if unfinished := len(found.failures):
        raise CaseError(
            f"{unfinished} of {unfinished + len(found.own)} cases have no record. `covocab list` shows why."
        )


@app.command("list")
def list_cases(
    suite: SuiteName,
    k: Expression = None,
    results: Results = RESULTS,
    tokenizer: Tokenizers = None,
    form: Formats = Format.table,
) -> None:
    """Show a suite's cases, and which are done, running, failed or missing."""
    from covocab.runner.listing import list_rows
    from covocab.runner.run import Run
    from covocab_leaderboard.render.table import tabulate, text

    job = Run(suite, results, tokenizer or [], k)
    rows, summary = list_rows(job)
    columns = [text("Case", "case"), text("Status", "status"), text("Id", "id"), text("Detail", "detail")]
    show([tabulate("cases", job.path.stem, rows, columns, summary)], form)


@app.command()
def fetch(suite: SuiteName, tokenizer: Tokenizers = None) -> None:
    """Download all that a suite needs, for machines that have no network later."""
    from covocab.runner.run import Run

    job = Run(suite, RESULTS, tokenizer or [])
    job.show_terms()
    say(f"{job.needs.fetch()} downloads are ready.")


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
    from covocab.base.files import read_lines, stream_lines
    from covocab.runner.run import Run
    from covocab.translation.using import translate_lines

    (slot,) = Run(suite, results, tokenizer or []).only([case]).slots
    lines = list(read_lines(file) if file else stream_lines(sys.stdin.buffer, "standard input"))
    sys.stdout.writelines(
        f"{line}\n" for line in translate_lines(slot.case, slot.record(copy=False), slot.folder, lines, device)
    )
