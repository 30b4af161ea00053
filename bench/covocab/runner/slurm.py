"""Run a suite on a Slurm cluster: one job prepares the data, and an array job after it trains the missing cases."""

import json
import os
import shlex
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from covocab.base.cache import NotBuilt, cache_folder, only_cached
from covocab.base.errors import InputError, Interrupted
from covocab.base.interruption import Stop
from covocab.base.storage import digest, write_atomically
from covocab.runner.execution import execute
from covocab.runner.run import Run
from covocab.runner.workers import WORKER_ENVIRONMENT
from covocab.vocabulary.outputs import trusting_last_outputs

MAX_REQUEUES = 100


@dataclass(frozen=True)
class Resources:
    """What each job asks for. minutes: until it saves and is requeued. parallel: the most cases at one time."""

    partition: str | None
    account: str | None
    gpus: int | None
    minutes: int
    memory: str | None
    parallel: int


@dataclass(frozen=True)
class Job:
    """state: as squeue has it, or None once the job has left the queue. prepare: the job that it waited for."""

    id: str
    state: str | None
    log: Path
    prepare_log: Path


@dataclass(frozen=True)
class Task:
    """What a job does: train one case, or with `prepare`, build what all of its cases need."""

    suite: Path
    results: Path
    tokenizers: list[str]
    names: list[str]
    device: str
    prepare: bool = False

    def __call__(self) -> None:
        run = Run(str(self.suite), self.results, self.tokenizers).only(self.names)
        if self.prepare:
            run.prepare()
            return
        stop = Stop()
        try:
            with trusting_last_outputs():
                execute(run.slots[0], self.device, stop)
        except Interrupted:
            if stop.signal == signal.SIGUSR2:
                signal.raise_signal(signal.SIGUSR2)  # now that the state is saved, submitit may requeue the job
            raise SystemExit("stopped; the state is saved.") from None

    def checkpoint(self) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def _ledger(run: Run) -> Path:
    return run.results / "slurm" / f"{run.path.stem}-{digest(str(run.path.resolve()))[:8]}.json"


def jobs(run: Run) -> dict[str, Job]:
    """The latest job of each case that was ever submitted, by the case's name."""
    ledger = _ledger(run)
    if not ledger.exists():
        return {}
    states = _queue() if shutil.which("squeue") else {}
    return {
        name: Job(job, states.get(job), *(ledger.with_name(f"{one}_0_log.err") for one in (job, prepare)))
        for name, (job, prepare) in json.loads(ledger.read_bytes()).items()
    }


def _queue() -> dict[str, str]:
    """From squeue, since sacct needs an accounting database."""
    return dict(map(str.split, _ask("squeue", "--noheader", "--array", "--format=%i %T")))


def _ask(*command: str) -> list[str]:
    found = subprocess.run(command, capture_output=True, text=True)
    if found.returncode:
        raise InputError(f"Slurm does not answer {command[0]}: {found.stderr.strip()}")
    return found.stdout.splitlines()


def _has_gpus(partition: str | None) -> bool:
    """In the partition, or in the default one, which sinfo marks with a star."""
    rows = map(str.split, _ask("sinfo", "--noheader", "--format=%P %G"))
    return any("gpu" in gres for name, gres in rows if (name.rstrip("*") == partition if partition else "*" in name))


def submit(run: Run, device: str, resources: Resources) -> str:
    """Submit the cases that are not done, queued or running. Returns what to tell the user."""
    if not shutil.which("sbatch"):
        raise InputError("--slurm needs Slurm, and sbatch is not on the PATH.")
    ledger = _ledger(run)
    ledger.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(ledger.with_suffix(".lock")):
        queued = {name for name, job in jobs(run).items() if job.state}
        names = []
        for slot in run.slots:
            try:
                with only_cached():  # reading a corpus is no work for a login node
                    if slot.case.name in queued or slot.record() or slot.status == "running":
                        continue
                slot.folder.log.unlink(missing_ok=True)
            except NotBuilt:
                pass
            names.append(slot.case.name)
        if not names:
            return f"Nothing to submit: all {len(run.slots):,} cases are done, queued or running."
        prepare, ids = _submit(run, names, device, resources, ledger.parent.absolute())
        known = json.loads(ledger.read_bytes()) if ledger.exists() else {}
        write_atomically(
            ledger, json.dumps(known | {name: [job, prepare] for name, job in zip(names, ids, strict=True)})
        )
    return (
        f"Submitted {len(names):,} of {len(run.slots):,} cases as job {ids[0].partition('_')[0]}, after job {prepare}, "
        "which prepares the data. `covocab list` shows how far they are."
    )


def _submit(run: Run, names: list[str], device: str, resources: Resources, folder: Path) -> tuple[str, list[str]]:
    import submitit

    def executor(role: str, **more: Any) -> Any:
        environment = WORKER_ENVIRONMENT | {"COVOCAB_CACHE": os.fspath(cache_folder())}
        wanted = {
            "job_name": f"covocab-{role}",
            "partition": resources.partition,
            "account": resources.account,
            "time": resources.minutes,
            "mem": resources.memory,
            "signal_delay_s": min(300, 15 * resources.minutes),
            "setup": [f"export {key}={shlex.quote(value)}" for key, value in environment.items()],
        }
        made = submitit.SlurmExecutor(folder, max_num_timeout=MAX_REQUEUES)
        made.update_parameters(**{key: value for key, value in (wanted | more).items() if value})
        return made

    def task(chosen: list[str], prepare: bool = False) -> Task:
        return Task(run.path.absolute(), run.results.absolute(), list(run.tokenizers), chosen, device, prepare)

    gpus = int(device != "cpu" and _has_gpus(resources.partition)) if resources.gpus is None else resources.gpus
    first = None
    try:
        first = executor("prepare").submit(task(names, prepare=True))
        array = executor(
            "train",
            gpus_per_node=gpus,
            array_parallelism=resources.parallel,
            dependency=f"afterok:{first.job_id}",
            additional_parameters={"kill_on_invalid_dep": "yes"},
        ).submit_array([task([name]) for name in names])
    except submitit.core.utils.FailedJobError as error:
        if first:
            first.cancel()
        raise InputError(f"Slurm refused the job: {str(error).strip()}") from None
    return first.job_id, [job.job_id for job in array]
