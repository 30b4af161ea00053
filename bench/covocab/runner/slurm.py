"""Run a suite on a Slurm cluster: one job prepares the data, and an array job after it trains the missing cases."""

import json
import os
import shlex
import shutil
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from covocab.base.cache import NotBuilt, cache_folder, only_cached
from covocab.base.errors import CaseError, InputError, Interrupted
from covocab.base.interruption import Stop
from covocab.base.storage import digest, write_atomically
from covocab.model.gpus import check_device_name
from covocab.runner import cluster
from covocab.runner.execution import execute
from covocab.runner.placement import place
from covocab.runner.run import Run
from covocab.runner.workers import WORKER_ENVIRONMENT
from covocab.vocabulary.outputs import trusting_last_outputs

MAX_REQUEUES = 100
TRAINING_JOB = "covocab-train"


@dataclass(frozen=True)
class Job:
    """state, reason: as squeue has them, or None once the job has left the queue."""

    id: str
    state: str | None
    reason: str | None
    log: Path
    prepare_log: Path


@dataclass(frozen=True)
class Task:
    """What a job does: train its cases in turn, or with `prepare`, build what they need."""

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
        with suppress(InputError):  # each case then fails with the reason, where `covocab list` shows it
            print(place(self.device, 1).announcement(1), file=sys.stderr)
        stop, failures = Stop(), []
        try:
            for slot in run.slots:
                try:
                    with trusting_last_outputs():
                        execute(slot, self.device, stop)
                except CaseError as error:
                    failures.append(f"{slot.case.name} failed: {error}")
        except Interrupted:
            if stop.signal == signal.SIGUSR2:
                signal.raise_signal(signal.SIGUSR2)  # now that the state is saved, submitit may requeue the job
            raise SystemExit("stopped; the state is saved.") from None
        if failures:
            raise SystemExit("\n".join(failures))

    def checkpoint(self) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def _ledger(run: Run) -> Path:
    return run.results / "slurm" / f"{run.path.stem}-{digest(str(run.path.resolve()))[:8]}.json"


def _read(ledger: Path) -> dict[str, list[str]]:
    """By the case's name: its job, and the job that prepared its data."""
    try:
        return dict(json.loads(ledger.read_bytes())) if ledger.exists() else {}
    except ValueError:
        raise InputError(f"{ledger} is damaged. It only says which job has which case, so delete it.") from None


def jobs(run: Run) -> dict[str, Job]:
    """The latest job of each case that was ever submitted, by the case's name."""
    ledger = _ledger(run)
    if not ledger.exists():
        return {}
    states = cluster.queue(TRAINING_JOB) if shutil.which("squeue") else {}

    def log(job: str) -> Path:
        return ledger.with_name(f"{job}_0_log.err")

    found = {}
    for name, (job, prepare) in _read(ledger).items():
        state, reason = states.get(job, (None, None))
        found[name] = Job(job, state, reason, log(job), log(prepare))
    return found


def submit(run: Run, device: str, options: cluster.Options) -> str:
    """Submit the cases that are not done, queued or running. Returns what to tell the user."""
    if not shutil.which("sbatch"):
        raise InputError("--slurm needs Slurm, and sbatch is not on the PATH.")
    check_device_name(device)
    training = cluster.request(options, device)
    preparing = training  # many sites refuse a job that asks a partition of GPUs for none
    if options.prepare_partition:
        preparing = cluster.request(replace(options, partition=options.prepare_partition, gpus=0), "cpu")
    if device == "auto":  # a job that was given a GPU must use it, and one that was not must leave others' alone
        device = "cuda" if training.gpu else "cpu"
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
        task = Task(run.path.absolute(), run.results.absolute(), list(run.tokenizers), names, device)
        prepare, ids = _submit(task, preparing, training, options.parallel, ledger.parent.absolute())
        write_atomically(ledger, json.dumps(_read(ledger) | {name: [job, prepare] for name, job in ids.items()}))
    return (
        f"Submitted {len(names):,} of {len(run.slots):,} cases as job {ids[names[0]].partition('_')[0]}, to train on "
        f"{'CPUs' if device == 'cpu' else 'GPUs'} after job {prepare} has prepared the data. "
        "`covocab list` shows how far they are."
    )


def _submit(
    whole: Task, preparing: cluster.Request, training: cluster.Request, parallel: int, folder: Path
) -> tuple[str, dict[str, str]]:
    """The job that prepares, and each case's job. A job has one case, unless the site allows no array so large."""
    from submitit.core.utils import FailedJobError

    count = min(len(whole.names), cluster.largest_array())
    tasks = [replace(whole, names=whole.names[start::count]) for start in range(count)]
    first = None
    try:
        with preparing.environment():
            first = _executor(folder, "covocab-prepare", preparing).submit(replace(whole, prepare=True))
        with training.environment():
            executor = _executor(folder, TRAINING_JOB, training, dependency=f"afterok:{first.job_id}")
            executor.update_parameters(array_parallelism=parallel)
            array = executor.submit_array(tasks)
    except FailedJobError as error:
        if first:
            with preparing.environment():
                first.cancel()
        raise InputError(f"Slurm refused the job: {str(error).strip()}") from None
    return first.job_id, {name: job.job_id for task, job in zip(tasks, array, strict=True) for name in task.names}


def _executor(folder: Path, name: str, request: cluster.Request, dependency: str | None = None) -> Any:
    import submitit

    environment = WORKER_ENVIRONMENT | {"COVOCAB_CACHE": os.fspath(cache_folder())}
    executor = submitit.SlurmExecutor(folder, max_num_timeout=MAX_REQUEUES)
    executor.update_parameters(
        job_name=name,
        dependency=dependency,
        setup=[f"export {key}={shlex.quote(value)}" for key, value in environment.items()],
        wckey=None,  # submitit's own would be refused by a site that checks them
        additional_parameters={"kill_on_invalid_dep": "yes", "requeue": True},
        **request.parameters,
    )
    return executor
