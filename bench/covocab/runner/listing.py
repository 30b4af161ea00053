"""`covocab list`: where each case stands."""

from collections import Counter
from contextlib import nullcontext
from statistics import fmean
from typing import Any

from covocab.base.cache import NotBuilt, cache_is_read_only, only_cached
from covocab.base.errors import duration
from covocab.runner.run import Run
from covocab.runner.slots import Slot
from covocab.runner.slurm import Job, jobs
from covocab.vocabulary.outputs import trusting_last_outputs


def list_rows(run: Run) -> tuple[list[dict[str, Any]], str]:
    """A row for each case, and a summary. Downloads nothing, and leaves the corpora to Slurm where it has the suite."""
    submitted = jobs(run)
    builds = run.needs.data_is_here and not (submitted or cache_is_read_only())
    with trusting_last_outputs(), nullcontext() if builds else only_cached():
        rows = [_row(slot, submitted.get(slot.case.name)) for slot in run.slots]
    summary = ", ".join(f"{n:,} {status}" for status, n in Counter(row["status"] for row in rows).items()) + "."
    if not all(row["id"] for row in rows):
        return rows, f"{summary} A case has its id once `run` has prepared its text."
    done = [slot for slot, row in zip(run.slots, rows, strict=True) if row["status"] == "done"]
    left = [slot.folder.progress for slot, row in zip(run.slots, rows, strict=True) if row["status"] != "done"]
    if left:
        records = filter(None, (slot.record(copy=False) for slot in done))
        times = [record.duration for record in records]
        if estimates := times or [seconds / share for share, seconds in left if share]:
            amount = duration(sum(max(0, fmean(estimates) - seconds) for _, seconds in left))
            summary += f" {'About' if times else 'At most'} {amount} of work are left for one worker."
    return rows, summary


def _row(slot: Slot, job: Job | None) -> dict[str, Any]:
    case_id, status, detail = None, "missing", None
    try:
        case_id, status = slot.case.id, slot.status
        if status == "failed":
            detail = f"{slot.failure} ({slot.folder.log})"
        elif status != "done" and slot.folder.progress[0]:
            detail = f"{slot.folder.progress[0]:.0%} of the updates"
    except NotBuilt:
        pass
    if job and status == "missing":
        log = job.log if job.log.exists() else job.prepare_log
        if job.state:
            status, detail = "running" if job.state == "RUNNING" else "queued", f"Slurm job {job.id}"
            detail += f" ({job.reason})" if status == "queued" and job.reason != "None" else ""
        elif not (case_id and slot.folder.checkpoint.exists()):
            status, detail = "failed", f"Slurm job {job.id} ended with no record ({log})"
    return {"case": slot.case.name, "status": status, "id": case_id, "detail": detail}
