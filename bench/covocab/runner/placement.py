"""On what device a command's cases train, and how many at a time."""

import os
from collections import Counter
from dataclasses import dataclass

from covocab.model.gpus import Gpus, find_gpus


@dataclass(frozen=True)
class Placement:
    """device: never `auto`, so that a worker which loses its GPU fails, and does not go on with a CPU."""

    device: str
    workers: int
    gpus: Gpus

    def announcement(self, cases: int) -> str:
        """Names the device, after the reason for each GPU that is left idle."""
        workers = min(self.workers, cases)
        names = Counter(list(self.gpus.usable.values())[:workers])
        where = " and ".join(f"{count} × {name}" if count > 1 else name for name, count in names.items())
        line = f"Training on {where or 'the CPU'}, with {workers} worker{'s' * (workers > 1)}."
        return "\n".join([*self.gpus.faults, line])


def place(device: str, workers: int | None = None) -> Placement:
    """By default one worker for each GPU, or else one for each core. Refuses a device that cannot be used."""
    gpus = find_gpus(device)
    if gpus.usable:
        return Placement("cuda" if device == "auto" else device, workers or len(gpus.usable), gpus)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return Placement("cpu", workers or cores, gpus)
