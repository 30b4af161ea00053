"""Run cases through pytest in worker processes, and show how far they are."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import compress
from operator import not_
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from filelock import FileLock

from covocab.base.errors import InputError, Interrupted
from covocab.base.interruption import Stop
from covocab.base.storage import write_atomically
from covocab.runner.placement import Placement
from covocab.runner.slots import Slot

WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_MAX_": "0",  # these two make glibc keep freed tensors' pages, rather than fault them in anew
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    "GLIBC_TUNABLES": f"glibc.malloc.hugetlb=1:{os.environ.get('GLIBC_TUNABLES', '')}".rstrip(":"),  # huge pages
}

# On a signal pytest would kill its workers before they have saved. They are stopped through the leash instead.
_DEAF_PYTEST = """
import signal, sys, pytest, covocab.base.interruption
for number in covocab.base.interruption.SIGNALS:
    signal.signal(number, signal.SIG_IGN)
sys.exit(pytest.main(sys.argv[1:]))
"""


def _pytest_arguments(suite: Path, tokenizers: Sequence[str]) -> list[str]:
    """Keep the user's own pytest settings and plugins out of the run."""
    folder = str(suite.absolute().parent)
    plugins = ["-p", "covocab.plugin", "-p", "pytest_benchmark.plugin", "-p", "no:cacheprovider"]
    isolation = [
        "-c",
        str(Path(__file__).with_name("workers.ini")),
        f"--rootdir={folder}",
        f"--confcutdir={folder}",
        "--noconftest",
    ]
    return [str(suite.absolute()), *plugins, *isolation, *(f"--covocab-tokenizer={name}" for name in tokenizers)]


def _environment() -> dict[str, str]:
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    return inherited | WORKER_ENVIRONMENT | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONIOENCODING": "utf-8"}


def matching(suite: Path, tokenizers: Sequence[str], expression: str) -> set[str]:
    """The names of the cases that pytest's `-k` picks."""
    arguments = [*_pytest_arguments(suite, tokenizers), "--collect-only", "-q", f"-k={expression}"]
    run = subprocess.run(
        [sys.executable, "-P", "-m", "pytest", *arguments], env=_environment(), capture_output=True, encoding="utf-8"
    )
    names = {line.rpartition("::")[2] for line in run.stdout.split("\n") if "::" in line}
    if not names:
        cause = run.stderr.strip().removeprefix("ERROR: ")
        raise InputError(cause or f"no case of {suite} matches -k {expression!r}; `covocab list` shows their names.")
    return names


def run_slots(
    suite: Path, slots: Sequence[Slot], tokenizers: Sequence[str], placement: Placement, stop_early: bool
) -> None:
    """Train the cases. Each ends with a record or a failure log, unless the run stops early.

    The first pass leaves alone what other processes are training. The second waits for those cases, and tries
    once more any whose worker died.
    """
    results, stop = slots[0].results, Stop()
    log = results / "logs" / f"{suite.stem}-{uuid4().hex[:8]}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    for slot in slots:
        slot.folder.log.unlink(missing_ok=True)
    for passing in (["--covocab-no-wait"], []):
        with TemporaryDirectory() as folder, log.open("ab") as output, stop.noting_signals():
            names, leash = Path(folder, "cases"), FileLock(Path(folder, "leash"))
            names.write_text("\n".join(slot.case.name for slot in slots), encoding="utf-8")
            command = [sys.executable, "-P", "-c", _DEAF_PYTEST, *_pytest_arguments(suite, tokenizers), "-v", *passing]
            command += ["-p", "xdist.plugin", f"-n={min(placement.workers, len(slots))}", "--maxschedchunk=1"]
            command += [f"--max-worker-restart={len(slots)}", f"--covocab-leash={leash.lock_file}"]
            command += [f"--covocab-results={results}", f"--covocab-cases={names}"]
            command += [f"--covocab-device={placement.device}", *["-x"] * stop_early]
            with leash:
                process = subprocess.Popen(
                    command, env=_environment(), stdin=subprocess.DEVNULL, stdout=output, stderr=output
                )
                left = _watch(process, slots, stop)
            if stop.requested:
                print("Saving the running cases.", file=sys.stderr)
            process.wait()
        if stop.requested:
            raise Interrupted(stop.signal)
        if not left or (stop_early and any(slot.folder.log.exists() for slot in slots)):
            return
        slots = left
    for slot in slots:
        write_atomically(slot.folder.log, f"its worker died, perhaps for lack of memory or disk space; see {log}\n")
        print(f"{slot.case.name} failed: {slot.failure}", file=sys.stderr)


def _watch(process: "subprocess.Popen[bytes]", slots: Sequence[Slot], stop: Stop) -> list[Slot]:
    """Report each case as it ends, until pytest does. Returns the cases that never ended."""
    from tqdm import tqdm

    waiting, start, told = list(slots), time.monotonic(), time.monotonic()
    layout = "{percentage:3.0f}%|{bar}| {n:.1f}/{total} cases, {elapsed} gone, {remaining} left"
    with tqdm(total=len(slots), bar_format=layout, disable=None, leave=False, smoothing=0) as bar:
        running = True
        while running and not stop.requested:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.2 + len(waiting) / 1000)
            running = process.returncode is None
            over = [slot.record_path.exists() or slot.folder.log.exists() for slot in waiting]
            ended, waiting = list(compress(waiting, over)), list(compress(waiting, map(not_, over)))
            done = len(slots) - len(waiting) + sum(slot.folder.progress[0] for slot in waiting)
            bar.update(done - bar.n)
            left = tqdm.format_interval((time.monotonic() - start) * (len(slots) / done - 1)) if done else "?"
            news = [f"{slot.case.name} {_outcome(slot)}" for slot in ended]
            if not news and bar.disable and time.monotonic() > told + 60:
                news = ["training"]
            for line in news:
                tqdm.write(f"[{len(slots) - len(waiting)}/{len(slots)}, {left} left] {line}", sys.stderr)
                told = time.monotonic()
    return waiting


def _outcome(slot: Slot) -> str:
    record = slot.record()
    if record is None:
        return f"failed: {slot.failure}"
    return f"done: {record.remark}" if record.remark else "done"
