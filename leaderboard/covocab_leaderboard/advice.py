"""What the published records can tell a user who has trained nothing yet."""

from collections.abc import Iterator, Sequence

from covocab.base.errors import InputError, duration
from covocab.base.storage import bundled
from covocab.base.suites import Forecast
from covocab.records.common import Record
from covocab.records.metrics import METRICS
from covocab.records.store import read_records
from covocab_leaderboard.experiments.noise import noise
from covocab_leaderboard.experiments.suggestion import Suggester
from covocab_leaderboard.render.names import counted
from covocab_leaderboard.render.table import Row, Table, tabulate, text
from covocab_leaderboard.report import analyse
from covocab_leaderboard.stats.power import MOST_SEEDS, POWER

ATLAS, TYPICAL = "languages", "low-resource"


def _published(suite: str) -> list[Record]:
    return read_records(bundled("leaderboard/records") / f"{suite}.jsonl")


def published_suggester() -> Suggester:
    (report,), _ = analyse([], _published(ATLAS))
    return Suggester(*report.atlases)


def power(records: Sequence[Record], forecast: Forecast, metric: str | None, effect: float | None) -> Row:
    """From a suite's own finished cases, or else from those of a published suite."""
    if not forecast.deltas:
        return {}
    metric = metric or ("chrf" if forecast.translates else "bpc")
    if METRICS[metric].translates and not forecast.translates:
        raise InputError(f"--metric: a language model has no {metric}.")
    found = own = noise(records, metric, forecast.test_pairs)
    if not own and forecast.translates:
        found = noise(_published(TYPICAL), metric, forecast.test_pairs)
    if not found and effect:
        raise InputError("--effect needs the noise of this suite's deltas. Run three seeds of one first.")
    if not found:
        return {}
    row: Row = {"metric": metric, "deltas": forecast.deltas, "seeds": forecast.seeds}
    row |= {"seed_sd": found.seeds**0.5, "noise_from": "own" if own else TYPICAL}
    row["least_effect"] = found.least_effect(forecast.seeds, forecast.deltas) if forecast.seeds > 1 else None
    return row | {"effect": effect, "seeds_needed": effect and found.seeds_for(effect, forecast.deltas)}


def plan_table(row: Row) -> Table:
    notes = ["The time is an estimate, and assumes that no run stops early."]
    if not row["text_read"]:
        notes.append("It leaves out scoring, since the text is not here yet: `covocab fetch` gets it.")
    if "metric" in row:
        notes.append(
            f"To show an effect is to give it a verdict {POWER:.0%} of the time, after Holm's correction for "
            f"{counted(row['deltas'], 'delta')}."
        )
        if row["noise_from"] == TYPICAL:
            notes.append(f"The noise is that of the published {TYPICAL}; once three seeds have run, it is your own.")
    lines = [{"question": question, "answer": answer} for question, answer in _answers(row)]
    return tabulate(
        "plan", row["suite"], lines, [text("Question", "question"), text("Answer", "answer")], " ".join(notes), [row]
    )


def _answers(row: Row) -> Iterator[tuple[str, str]]:
    yield "Cases", f"{row['cases']:,}, of which {row['done']:,} are done"
    where = f"{counted(row['workers'], 'worker')} on the {'CPU' if row['device'] == 'cpu' else 'GPU'}"
    yield (
        "Time left",
        f"{duration(row['seconds'])} with {where}" if row["seconds"] is not None else "unknown until a case has run",
    )
    if "metric" not in row:
        return
    title, least = METRICS[row["metric"]].title, row["least_effect"]
    yield "SD of one seed's delta", f"{row['seed_sd']:.2g} {title}"
    yield f"Least effect shown by {counted(row['seeds'], 'seed')}", f"{least:.2g} {title}" if least else "none"
    if row["effect"]:
        never = f"over {MOST_SEEDS}; a larger test set is needed"
        yield f"Seeds needed to show {row['effect']:g} {title}", str(row["seeds_needed"] or never)
