"""Records with their statistics: as the tables that commands print, and as DataFrames."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from covocab.records.common import Record
from covocab.records.experiment import ExperimentRecord
from covocab.records.transfer import TransferRecord
from covocab_leaderboard.experiments.report import Report
from covocab_leaderboard.experiments.studies import Configuration
from covocab_leaderboard.grouping import PUBLISHED, YOURS, group, replication_order
from covocab_leaderboard.render.formats import as_data, as_text
from covocab_leaderboard.render.table import Row, Table
from covocab_leaderboard.report import analyse, tables_of
from covocab_leaderboard.transfer.grids import Grid

if TYPE_CHECKING:
    from pandas import DataFrame

_STUDY = ["suite", "source", "target", "trainer", "variant", "tokenizer", "auxiliary"]
_RUN = [*_STUDY, "regime", "seed", "id"]
_TEST = ["metric", "mean", "low", "high", "p", "p_holm"]
_COLUMNS = {
    "scores": [*_STUDY, "regime", "metric", "mean", "sd", "n"],
    "deltas": [*_STUDY, *_TEST, "n", "better"],
    "contrasts": [*_STUDY, "kind", "first", "second", *_TEST, "n", "better"],
    "rankings": ["suite", "variant", "tokenizer", "metric", "best_rank", "worst_rank", "mean", "low", "high"],
    "claims": ["suite", "variant", "tokenizer", "claim", *_TEST, "verdict"],
    "auxiliaries": [*_STUDY, "metric", "best_rank", "worst_rank", "mean"],
    "warnings": ["suite", "source", "variant", "bleu", "chrf", "advice"],
    "vocabularies": [*_STUDY, "regime"],
    "transfers": ["model", "task", "source", "target", "score"],
}
"""The columns that come first, and that a frame has even with no rows."""
_NUMBERS = {"mean", "sd", "low", "high", "p", "p_holm", "best_rank", "worst_rank"}
"""These are numeric even where every value is missing, as with one seed."""


class Results:
    """docs/python.md describes each DataFrame. Each is made when it is first asked for.

    own, published: the records. validation: scores are those on the validation set, and no test score is shown.
    failures: by case, why a command left it without a record or a score.
    """

    def __init__(
        self,
        own: Sequence[Record],
        published: Sequence[Record] = (),
        validation: bool = False,
        failures: dict[str, str] | None = None,
    ) -> None:
        self.own, self.published, self.validation, self.failures = own, published, validation, failures or {}

    def tables(self, brief: bool = False) -> list[Table]:
        return tables_of(*self._analysed, bool(self.published), brief)

    def __repr__(self) -> str:
        return f"<covocab.Results of {len(self.own) + len(self.published):,} records>"

    def __str__(self) -> str:
        return as_text(self.tables(brief=True))

    @cached_property
    def runs(self) -> "DataFrame":
        rows = [_translation_row(report, config, record) for report, config, record in self._translation_runs()]
        for origin, records in ({} if self.validation else {PUBLISHED: self.published, YOURS: self.own}).items():
            transfers = (record for record in records if isinstance(record, TransferRecord))
            for copies in group(transfers, lambda record: (record.names, record.id)).values():
                counted = min(copies, key=replication_order)
                rows += [_transfer_row(one) | {"origin": origin, "replication": one is not counted} for one in copies]
        return _frame(rows, _RUN)

    @cached_property
    def curves(self) -> "DataFrame":
        rows = []
        for _, config, record in self._translation_runs():
            labels = _labels(config, record)
            rows += [labels | {"update": update, "bpc": bpc} for update, bpc in _curve(record)]
        return _frame(rows, [*_RUN, "update", "bpc"])

    @cached_property
    def scores(self) -> "DataFrame":
        return self._table("scores")

    @cached_property
    def deltas(self) -> "DataFrame":
        return self._table("deltas")

    @cached_property
    def contrasts(self) -> "DataFrame":
        return self._table("contrasts")

    @cached_property
    def rankings(self) -> "DataFrame":
        return self._table("rankings")

    @cached_property
    def auxiliaries(self) -> "DataFrame":
        return self._table("auxiliaries")

    @cached_property
    def warnings(self) -> "DataFrame":
        return self._table("warnings")

    @cached_property
    def claims(self) -> "DataFrame":
        return self._table("claims")

    @cached_property
    def vocabularies(self) -> "DataFrame":
        return self._table("vocabularies")

    @cached_property
    def transfers(self) -> "DataFrame":
        return self._table("transfers")

    @cached_property
    def _analysed(self) -> tuple[list[Report], list[Grid]]:
        return analyse(self.own, self.published, self.validation)

    @cached_property
    def _data(self) -> dict[str, list[Row]]:
        return as_data(self.tables(), always=list(_COLUMNS))

    def _table(self, name: str) -> "DataFrame":
        return _frame(self._data[name], _COLUMNS[name]).drop(columns="records", errors="ignore")  # the site's anchors

    def _translation_runs(self) -> Iterable[tuple[Report, Configuration, ExperimentRecord]]:
        reports, _ = self._analysed
        return ((report, config, record) for report in reports for config in report.configs for record in config.runs)


def _frame(rows: Sequence[Row], first: Sequence[str]) -> "DataFrame":
    from pandas import DataFrame

    columns = list(dict.fromkeys([*first, *(key for row in rows for key in row)]))
    return DataFrame(rows, columns=columns).astype(dict.fromkeys(_NUMBERS.intersection(first), float))


def _curve(record: ExperimentRecord) -> Sequence[tuple[int, float]]:
    return record.training.curve if record.training else ()


def _labels(config: Configuration, record: ExperimentRecord) -> Row:
    row = config.labels() | {"regime": config.regime, "seed": record.definition.seed, "id": record.id}
    return row | {"origin": config.origin, "replication": all(record is not other for other in config.records)}


def _common(record: Record) -> Row:
    row: Row = {"kind": record.kind, "seconds": record.duration or None, "device": record.machine.device}
    return row | {"date": str(record.date)}


def _translation_row(report: Report, config: Configuration, record: ExperimentRecord) -> Row:
    """A user's metric may have any name, so one that is taken gets a suffix."""
    row = _labels(config, record) | (record.validation if report.validation else record.scores) | _common(record)
    row |= {key: getattr(record.training, key, None) for key in ("parameters", "updates", "best_update")}
    added = {} if report.validation else {title: one.score for title, one in config.added(record).items()}
    return row | {name + "_score" * (name in row): score for name, score in added.items()}


def _transfer_row(record: TransferRecord) -> Row:
    definition = record.definition
    row: Row = {"suite": record.suite, "source": definition.source.language, "target": definition.target.language}
    row |= {"seed": definition.seed, "id": record.id, "model": record.model, "task": record.task}
    return row | {"metric": record.metric, "score": record.score} | _common(record)
