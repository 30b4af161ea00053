"""The tables that the command line prints for any records."""

from collections.abc import Sequence

from covocab.records.common import Record
from covocab_leaderboard.grids import grids, overview
from covocab_leaderboard.report import reports
from covocab_leaderboard.studies import group, studies
from covocab_leaderboard.table import Table


def summary(records: Sequence[Record], brief: bool = False, validation: bool = False) -> list[Table]:
    """Transfer records hold test scores alone, so `validation` leaves them out."""
    tables = [table for report in reports(studies(records), validation) for table in report.tables(brief)]
    alike = group([] if validation else grids(records), lambda grid: (grid.suite, grid.mode))
    return tables + [overview(own) for own in alike.values()]
