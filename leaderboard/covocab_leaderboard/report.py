"""What any records show. This is the one place that asks a record for its kind."""

from collections.abc import Sequence

from covocab.records.common import Record
from covocab.records.experiment import ExperimentRecord
from covocab.records.transfer import TransferRecord
from covocab_leaderboard.experiments.report import Report
from covocab_leaderboard.grouping import PUBLISHED, YOURS, group
from covocab_leaderboard.render.table import Table
from covocab_leaderboard.transfer.grids import Grid, grids, overview


def analyse(
    own: Sequence[Record], published: Sequence[Record] = (), validation: bool = False
) -> tuple[list[Report], list[Grid]]:
    """A report for each translation suite, and the grids: first the published ones, then the user's.

    The published ones are made before the user's records are looked at.
    """
    if validation:
        own, published = _validated(own), _validated(published)
    suites, transfers = _by_kind(published)
    known = {name: Report(records, validation, PUBLISHED) for name, records in suites}
    known_grids = grids(transfers, PUBLISHED)
    suites, transfers = _by_kind(own)
    reports = [Report(records, validation, YOURS, known.get(name), bool(published)) for name, records in suites]
    return [*known.values(), *reports], known_grids + grids(transfers, YOURS, known_grids)


def summary(
    own: Sequence[Record], published: Sequence[Record] = (), brief: bool = False, validation: bool = False
) -> list[Table]:
    """The tables that the command line prints."""
    return tables_of(*analyse(own, published, validation), bool(published), brief)


def tables_of(reports: Sequence[Report], found: Sequence[Grid], marked: bool, brief: bool = False) -> list[Table]:
    """marked: a user's rows stand beside published ones, and say so."""
    tables = [table for report in reports for table in report.tables(brief)]
    alike = group(found, lambda grid: (grid.suite, grid.mode, grid.origin)).values()
    return tables + [overview(some, marked=marked and some[0].origin == YOURS) for some in alike]


def _validated(records: Sequence[Record]) -> list[Record]:
    """Transfer records have no validation scores, and nor have those of another trainer."""
    return [record for record in records if isinstance(record, ExperimentRecord) and record.validation]


def _by_kind(records: Sequence[Record]) -> tuple[list[tuple[str, list[ExperimentRecord]]], list[TransferRecord]]:
    suites = group((record for record in records if isinstance(record, ExperimentRecord)), lambda r: r.suite)
    return sorted(suites.items()), [record for record in records if isinstance(record, TransferRecord)]
