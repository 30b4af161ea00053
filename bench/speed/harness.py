"""Run one side of a comparison as single-threaded processes, one a core, and turn the timings into rows."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from covocab.runner.workers import WORKER_ENVIRONMENT

CORES = 2
Job = dict[str, Any]
Row = dict[str, Any]


@dataclass(frozen=True)
class Harness:
    """peers: the Python of their environment. folder: the prepared data. long: more rounds, seeds and peers."""

    peers: str
    folder: Path
    long: bool = False

    def run(self, side: str, jobs: Sequence[Job]) -> list[dict[str, Any]]:
        """Every side gets the same allocator settings. A job's result is the last line that it prints."""
        script = Path(__file__).with_name("peers") / f"with_{side}.py"
        command = [sys.executable, "-m", "speed.ours"] if side == "covocab" else [self.peers, str(script)]

        def one(job: Job) -> dict[str, Any]:
            with TemporaryDirectory() as work:
                task = json.dumps({"data": str(self.folder), "seed": 1} | job)
                done = subprocess.run(
                    [*command, task], cwd=work, env=os.environ | WORKER_ENVIRONMENT, capture_output=True, text=True
                )
            if done.returncode:
                raise RuntimeError(f"{side} failed on {task}:\n{done.stderr[-3000:]}")
            return dict(json.loads(done.stdout.splitlines()[-1]))

        with ThreadPoolExecutor(CORES) as pool:
            return list(pool.map(one, jobs))


def row(work: str, peer: str, goal: float | None, ours: float, theirs: float, unit: str, **more: object) -> Row:
    """A ratio above 1 means that we are faster, whether the unit is a time or a rate."""
    ratio = theirs / ours if unit == "s" else ours / theirs
    made = {"work": work, "peer": peer, "ratio": ratio, "goal": goal, "ours": ours, "theirs": theirs, "unit": unit}
    print(
        f"{work} | {peer} | {ratio:.2f} (goal {goal}) | {ours:,.1f} against {theirs:,.1f} {unit} {more or ''}",
        flush=True,
    )
    return made | more
