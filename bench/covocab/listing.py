"""`covocab list`: where each case stands."""

from collections import Counter
from statistics import fmean
from typing import Any

from covocab.results import Slot
from covocab.runner import Run


def list_rows(run: Run) -> tuple[list[dict[str, Any]], str]:
    """A row for each case, and a summary. Downloads nothing."""
    if not run.fetched:
        rows = [{"case": slot.case.name, "status": "missing", "id": None, "detail": None} for slot in run.slots]
        return rows, f"{len(rows):,} cases. Their ids need the data: `covocab fetch` downloads it."
    states = [(slot, slot.status) for slot in run.slots]
    rows = [
        {"case": s.case.name, "status": status, "id": s.case.id, "detail": _detail(s, status)} for s, status in states
    ]
    summary = ", ".join(f"{n:,} {status}" for status, n in Counter(status for _, status in states).items()) + "."
    left = [slot.progress for slot, status in states if status != "done"]
    if left:
        records = [record for slot, status in states if status == "done" and (record := slot.record(copy=False))]
        times = [record.training.train_seconds + record.training.score_seconds for record in records]
        if times := times or [seconds / share for share, seconds in left if share]:
            minutes = sum(max(0, fmean(times) - seconds) for _, seconds in left) / 60
            amount = f"{minutes / 60:,.1f} hours" if minutes > 90 else f"{minutes:.1f} minutes"
            summary += f" About {amount} of work are left for one worker."
    return rows, summary


def _detail(slot: Slot, status: str) -> str | None:
    if status == "failed":
        return f"{slot.failure} ({slot.log})"
    return f"{slot.progress[0]:.0%} of the updates" if status != "done" and slot.progress[0] else None
