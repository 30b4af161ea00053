"""Commands that advise before any training."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from covocab.base.errors import InputError, unknown
from covocab.cli.options import RESULTS, Device, Expression, Format, Formats, Results, SuiteName, Tokenizers, show

if TYPE_CHECKING:
    from covocab_leaderboard.render.table import Row

app = Typer()


@app.command()
def suggest(
    mine: Annotated[Path, Argument(metavar="MINE", help="Plain text in your language, a sentence a line.")],
    candidates: Annotated[list[Path], Argument(metavar="CANDIDATE...", help="Plain text, one language a file.")],
    form: Formats = Format.table,
) -> None:
    """Say which auxiliary should help most, and by about how much, from text alone."""
    from covocab.vocabulary.likeness import profile_of
    from covocab_leaderboard.advice import published_suggester
    from covocab_leaderboard.experiments.suggestion import suggestions

    own = profile_of(mine)
    if any(path.exists() and path.samefile(mine) for path in candidates):
        raise InputError(f"{mine} is your own text, so it cannot be a candidate too.")
    measures = {str(path): own.covered_by(profile_of(path)) for path in candidates}
    rows = published_suggester().suggest(measures)
    show([suggestions(rows)], form, rows)


@app.command()
def plan(
    suite: SuiteName,
    effect: Annotated[float | None, Option(metavar="X", help="The least joint minus disjoint that matters.")] = None,
    metric: Annotated[str | None, Option(metavar="M", help="chrf, bleu or bpc. [default: the headline metric]")] = None,
    k: Expression = None,
    workers: Annotated[int | None, Option("-n", "--workers", min=1, help="[default: as for run]")] = None,
    results: Results = RESULTS,
    device: Device = "auto",
    tokenizer: Tokenizers = None,
    form: Formats = Format.table,
) -> None:
    """Say how long a suite will take, and how many seeds an effect needs."""
    from covocab.records.metrics import METRICS
    from covocab.runner import planning
    from covocab.runner.run import Run
    from covocab_leaderboard.advice import plan_table, power

    if metric and metric.lower() not in METRICS:
        raise InputError(f"--metric: {unknown('metric', metric, METRICS)}")
    if effect is not None and not 0 < abs(effect) < math.inf:
        raise InputError("--effect is the size of a difference in scores, such as 1 for chrF. It cannot be 0.")
    job = Run(suite, results, tokenizer or [], k)
    found = planning.plan(job, device, workers)
    if effect and not found.forecast.deltas:
        raise InputError(f"--effect is about joint minus disjoint, and {job.path} has no such cases.")
    row: Row = {"suite": job.path.stem, "cases": found.cases, "done": len(found.records), "device": found.device}
    row |= {"workers": found.workers, "seconds": found.seconds, "text_read": found.read}
    row |= power(found.records, found.forecast, metric and metric.lower(), effect and abs(effect))
    show([plan_table(row)], form, row)
