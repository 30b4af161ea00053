"""The trainers' settings, and the time that one takes to reach a chrF. docs/speed.md says how each was tuned."""

import math
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple

from speed.data import write_data
from speed.harness import Harness, Job

_ADAM = "--learn-rate 0.002 --lr-warmup 100 --lr-decay-inv-sqrt 100"
_MUON: Job = {"muon": 0.04, "ns_steps": 4, "momentum": 0.8, "decay": 0.3, "embedding_decay": 0.3}
_PEERS: dict[str, Job] = {
    "transformers": {"rate": 0.02, "feed_forward": 256, "zero_outputs": True} | _MUON,
    "marian": {"options": _ADAM},
    "eole": {"rate": 0.004, "warmup": 60, "dropout": 0, "tied": True},
}
_COMMON: Job = {"tokens": 1024, "smoothing": 0}
STEP = 1.25
MOST_BUDGETS = 6


def peers(harness: Harness) -> dict[str, Job]:
    """Marian and eole have no Muon and are several times slower than transformers, so only a long run has them."""
    jobs = {name: _COMMON | job for name, job in _PEERS.items() if harness.long or name == "transformers"}
    return jobs | {"transformers": jobs["transformers"] | _fastest_form(harness)}


@cache
def _fastest_form(harness: Harness) -> Job:
    """Time a few of transformers' updates in each form, since the fastest depends on the processor."""
    job = _COMMON | _PEERS["transformers"] | {"task": "throughput", "warm": 4, "updates": 6}
    job["data"] = str(write_data("multi30k", harness.folder))

    def fastest(forms: list[Job]) -> Job:
        rates = [result["rate"] for result in harness.run("transformers", [job | form for form in forms])]
        return forms[rates.index(max(rates))]

    choices = product(("bfloat16", "float32"), ("eager", "sdpa"))
    form = fastest([{"precision": precision, "attention": attention} for precision, attention in choices])
    form = fastest([form, form | {"compiled": True}]) if harness.long else form
    print(f"transformers is fastest with {form}", flush=True)
    return form


class Attempt(NamedTuple):
    seconds: float
    chrf: float


def time_to(chrf: float, attempt: Callable[[int], Attempt], updates: int) -> Attempt:
    """Try budgets a step apart, from `updates`, until two lie on either side of `chrf`, and interpolate between them.

    Each budget is a run of its own, since a learning rate that falls to zero makes a run's end better than its middle.
    If no two do, this returns the last, and its chrF shows that the time is only a bound.
    """
    last = attempt(updates)
    for _ in range(MOST_BUDGETS - 1):
        updates = math.ceil(updates * STEP) if last.chrf < chrf else math.floor(updates / STEP)
        before, last = last, attempt(updates)
        if (before.chrf < chrf) != (last.chrf < chrf):
            share = (chrf - before.chrf) / (last.chrf - before.chrf)
            return Attempt(before.seconds * (last.seconds / before.seconds) ** share, chrf)
    return last
