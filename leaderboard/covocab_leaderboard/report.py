"""What any records show. This is the one place that asks a record for its kind."""

from collections.abc import Sequence

from covocab.records.common import Record
from covocab.records.transfer import TransferRecord
from covocab.records.translation import TranslationRecord
from covocab_leaderboard.experiments.report import Report
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render.table import Table
from covocab_leaderboard.transfer.grids import Grid, grids, overview


def analyse(records: Sequence[Record], validation: bool = False) -> tuple[list[Report], list[Grid]]:
    """A report for each translation suite, and the grids. Transfer records have no validation scores."""
    suites = group((record for record in records if isinstance(record, TranslationRecord)), lambda r: r.suite)
    transfers = [record for record in records if isinstance(record, TransferRecord) and not validation]
    return [Report(suites[name], validation) for name in sorted(suites)], grids(transfers)


def summary(records: Sequence[Record], brief: bool = False, validation: bool = False) -> list[Table]:
    """The tables that the command line prints."""
    reports, found = analyse(records, validation)
    tables = [table for report in reports for table in report.tables(brief)]
    return tables + [overview(alike) for alike in group(found, lambda grid: (grid.suite, grid.mode)).values()]
