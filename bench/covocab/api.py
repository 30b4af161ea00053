"""The Python interface, over which the command line is a thin door. docs/python.md is its manual.

Each function imports what it needs, so that `import covocab` is instant.
"""

from collections.abc import Iterable, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

from covocab.base.errors import CaseError, InputError

if TYPE_CHECKING:
    from covocab.runner.run import Run
    from covocab.runner.slots import Slot
    from covocab_leaderboard.results import Results

Place = str | PathLike[str]
Tokenizers = Place | Sequence[Place]


def load(*folders: Place, validation: bool = False, published: bool = False) -> "Results":
    """The records in these folders or files (default: results), with their statistics.

    validation: give validation scores in place of test scores, for tuning.
    published: add the published records. With no folder, they are all that is loaded.
    """
    from covocab_leaderboard import publishing
    from covocab_leaderboard.results import Results

    paths = [_path(folder) for folder in folders or ([] if published else ["results"])]
    if published:
        own, theirs = publishing.gather(paths)
    else:
        found = publishing.load(paths)
        own, theirs = publishing.by_origin(found.valid(), found.parsed)
    if not own and not theirs:
        raise InputError(f"no records in {', '.join(map(str, paths))}. `covocab run quick` makes some.")
    return Results(own, theirs, validation)


def run(
    suite: Place,
    *,
    results: Place = "results",
    k: str | None = None,
    tokenizers: Tokenizers = (),
    workers: int | None = None,
    device: str = "auto",
    exitfirst: bool = False,
    check: bool = True,
) -> "Results":
    """Train and score the suite's cases that have no record yet. Returns the results of all the chosen cases.

    k: only the cases whose names match, as in pytest. exitfirst: stop after the first case that fails.
    check: raise CaseError if any case fails. Otherwise `.failures` of the results says which did, and why.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}.")
    job = _job(suite, results, tokenizers, k)
    job.carry_out(workers, device, exitfirst)
    failures = {
        slot.case.name: slot.failure if status == "failed" else "not trained"
        for slot in job.slots
        if (status := slot.status) != "done"
    }
    return _results(job.slots, failures, check)


def export(suite: Place, out: Place, *, k: str | None = None, tokenizers: Tokenizers = ()) -> list[Path]:
    """Write each case's text, token ids, vocabularies and recipe for another trainer. Returns a folder a case."""
    from covocab.runner.afterwards import export_run

    return export_run(_job(suite, "results", tokenizers, k), _path(out))


def import_translations(
    suite: Place,
    folder: Place,
    *,
    trainer: str,
    results: Place = "results",
    k: str | None = None,
    tokenizers: Tokenizers = (),
) -> "Results":
    """Make records of the translations that `trainer` left in the folders of exported cases."""
    from covocab.runner.afterwards import import_run

    return _results(import_run(_job(suite, results, tokenizers, k), _path(folder), trainer), {}, check=False)


def score(
    suite: Place,
    metric: Place,
    *,
    results: Place = "results",
    k: str | None = None,
    tokenizers: Tokenizers = (),
    python: Place | None = None,
    check: bool = True,
) -> "Results":
    """Add the metric in a Python file to the suite's finished cases, from their stored translations.

    python: the Python of another environment, in which the metric runs. check: as for `run`.
    """
    from covocab.runner.afterwards import score_run

    job = _job(suite, results, tokenizers, k)
    return _results(*score_run(job, _path(metric), _path(python) if python else None), check)


def _path(place: Place) -> Path:
    return Path(place).expanduser()


def _job(suite: Place, results: Place, tokenizers: Tokenizers, k: str | None) -> "Run":
    from covocab.runner.run import Run

    names = [tokenizers] if isinstance(tokenizers, str | PathLike) else tokenizers
    return Run(str(_path(suite)), _path(results), [fspath(name) for name in names], k)


def _results(slots: Iterable["Slot"], failures: dict[str, str], check: bool) -> "Results":
    from covocab_leaderboard.results import Results

    found = Results([record for slot in slots if (record := slot.record())], failures=failures)
    if check and failures:
        raise CaseError(failure_message(failures))
    return found


def failure_message(failures: dict[str, str]) -> str:
    """The first few causes, each with one of the cases that it stopped."""
    causes = {cause: name for name, cause in reversed(failures.items())}
    listed = (f"\n{name}: {cause}" for cause, name in list(reversed(causes.items()))[:5])
    return f"{len(failures):,} of the cases failed.{''.join(listed)}"
