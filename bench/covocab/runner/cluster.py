"""What a Slurm cluster offers, and what to ask of it, given the command's options and the user's SBATCH_* variables."""

import math
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from covocab.base.errors import InputError

USUAL_MINUTES = 240
_NEVER_INHERITED = "ARRAY_INX ERROR EXPORT JOB_NAME NO_REQUEUE OPEN_MODE OUTPUT SIGNAL WAIT"
"""With these SBATCH_* variables, jobs could not be found, resumed or started."""
_GPU_VARIABLES = ("GPUS", "GPUS_PER_NODE", "GPUS_PER_TASK")
_SITE_VARIABLES = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_MPI_TYPE")


@dataclass(frozen=True)
class Options:
    """As the user gave them. minutes: until a job saves and is requeued. parallel: the most jobs at one time."""

    partition: str | None
    prepare_partition: str | None
    account: str | None
    gpus: int | None
    minutes: int | None
    memory: str | None
    parallel: int


@dataclass(frozen=True)
class Request:
    """What one job asks for. gpu: whether it gets one. parameters: submitit's. variables: the SBATCH_* that hold."""

    gpu: bool
    parameters: dict[str, object]
    variables: dict[str, str]

    @contextmanager
    def environment(self) -> Iterator[None]:
        """sbatch lets a variable override the script. Nor may a job inherit the SLURM_* of a job that submits it."""
        from submitit.helpers import clean_env

        kept = {f"SBATCH_{key}": value for key, value in self.variables.items()} | _which_cluster()
        kept |= {key: os.environ[key] for key in _SITE_VARIABLES if key in os.environ}
        with clean_env():
            os.environ.update(kept)
            try:
                yield
            finally:
                for key in kept:
                    del os.environ[key]


@dataclass(frozen=True)
class Partition:
    """minutes: the longest that a job may take."""

    gpus: bool
    minutes: float


def request(options: Options, device: str) -> Request:
    """An option wins over a variable, and a variable over what the partitions suggest."""
    variables = {key.removeprefix("SBATCH_"): value for key, value in os.environ.items() if key.startswith("SBATCH_")}
    partition, account, limit = (variables.pop(key, None) for key in ("PARTITION", "ACCOUNT", "TIMELIMIT"))
    partition = options.partition or partition
    partitions = _partitions(partition)
    overridden = _NEVER_INHERITED.split() + ["MEM_PER_NODE", "MEM_PER_CPU", "MEM_PER_GPU"] * bool(options.memory)
    variables = {key: value for key, value in variables.items() if key not in overridden}
    if options.gpus is not None:
        variables = _without_gpus(variables)
    asked = any(variables.get(key, "0") not in ("", "0") for key in _GPU_VARIABLES) or _has_gpus(
        variables.get("GRES", "")
    )
    usual = not asked and device != "cpu" and (device != "auto" or any(one.gpus for one in partitions))
    gpus = int(usual) if options.gpus is None else options.gpus
    longest = min([USUAL_MINUTES, *(one.minutes for one in partitions)])
    minutes = options.minutes or (_minutes(limit) if limit else longest)
    minutes = int(longest if math.isinf(minutes) else minutes)
    parameters: dict[str, object] = {
        "partition": partition,
        "account": options.account or account,
        "gpus_per_node": gpus or None,
        "mem": options.memory,
        "time": minutes,
        "signal_delay_s": min(300, 15 * minutes),
    }
    return Request(asked or bool(gpus), parameters, variables)


def queue(name: str) -> dict[str, tuple[str, str]]:
    """The state of each job of that name, and its reason. From squeue, since sacct needs an accounting database."""
    rows = _rows("squeue", "--array", f"--name={name}", "--format=%i|%T|%r")
    return {job: (state, reason) for job, state, reason in rows}


def largest_array() -> int:
    limits = re.findall(r"(?:MaxArraySize *= |max_array_tasks=)(\d+)", _ask("scontrol", "show", "config"))
    return max(1, min(map(int, limits), default=1001))


def _partitions(names: str | None) -> list[Partition]:
    """Those of a list with commas, or else the default one, which sinfo marks with a star."""
    rows = [(name, Partition(_has_gpus(gres), _minutes(limit))) for name, gres, limit in _rows("sinfo", "-o%P|%G|%l")]
    if not names:
        return [partition for name, partition in rows if name.endswith("*")]
    return [partition for name, partition in rows if name.rstrip("*") in names.split(",")]


def _has_gpus(gres: str) -> bool:
    return any(re.match(r"(gres[:/])?gpu\b(?!:0$)", one) for one in gres.split(","))


def _without_gpus(variables: dict[str, str]) -> dict[str, str]:
    others = ",".join(one for one in variables.get("GRES", "").split(",") if not _has_gpus(one))
    return {key: value for key, value in (variables | {"GRES": others}).items() if value and "GPU" not in key}


def _minutes(limit: str) -> float:
    """Slurm writes M, M:S, H:M:S, D-H, D-H:M or D-H:M:S, and for no limit 0 or a word."""
    if limit.lower() in ("infinite", "unlimited", "n/a", "-1"):
        return math.inf
    if not re.fullmatch(r"(\d+-)?\d+(:\d+){0,2}", limit):
        raise InputError(f"{limit!r} is no time limit; SBATCH_TIMELIMIT takes minutes, or a time such as 1-12:00:00.")
    days, _, clock = limit.rpartition("-")
    parts = [int(part) for part in clock.split(":")]
    seconds = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
    total = 86400 * int(days or 0) + sum(part * unit for part, unit in zip(parts, seconds, strict=False))
    return math.ceil(total / 60) or math.inf


def _which_cluster() -> dict[str, str]:
    """Where a site has several, every command must ask the one that sbatch submits to."""
    name = os.environ.get("SBATCH_CLUSTERS") or os.environ.get("SLURM_CLUSTERS")
    return {"SLURM_CLUSTERS": name} if name else {}


def _rows(*command: str) -> list[list[str]]:
    """With hidden partitions, and without the line that names a cluster."""
    return [line.split("|", 2) for line in _ask(*command, "--all", "--noheader").splitlines() if "|" in line]


def _ask(*command: str) -> str:
    """Without the user's SQUEUE_* and SINFO_* variables, which filter the answer."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("SQUEUE_", "SINFO_"))}
    found = subprocess.run(command, capture_output=True, text=True, env=environment | _which_cluster())
    if found.returncode:
        raise InputError(f"Slurm does not answer {command[0]}: {found.stderr.strip()}")
    return found.stdout
