"""`covocab plan`: how much of a suite is left, and how long that will take."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from statistics import fmean

from covocab.base.cache import NotBuilt, only_cached
from covocab.base.suites import Forecast
from covocab.records.common import Record
from covocab.runner.placement import place
from covocab.runner.run import Run
from covocab.vocabulary.outputs import trusting_last_outputs


@dataclass(frozen=True)
class Plan:
    """records: those of the finished cases. read: whether the suite's text was at hand."""

    cases: int
    records: list[Record]
    forecast: Forecast
    device: str
    workers: int
    read: bool

    @property
    def seconds(self) -> float | None:
        """On the clock, with all the workers."""
        left = self.cases - len(self.records)
        return self.forecast.seconds and self.forecast.seconds / min(self.workers, left)


def plan(run: Run, device: str, workers: int | None) -> Plan:
    """Downloads nothing. A kind that cannot time its cases ahead goes by those that have finished."""
    placement, read = place(device, workers), run.needs.data_is_here
    records, pending = [], []
    with trusting_last_outputs(), nullcontext() if read else only_cached():
        for slot in run.slots:
            record = None
            with suppress(NotBuilt):
                record = slot.record(copy=False) if run.results.exists() else None
            records += [record] if record else []
            pending += [] if record else [slot.case]
        forecast = run.kind.forecast([slot.case for slot in run.slots], pending, placement.device)
    if forecast.seconds is None and records:
        forecast = replace(forecast, seconds=len(pending) * fmean(record.duration for record in records))
    return Plan(len(run.slots), records, forecast, placement.device, placement.workers, read)
