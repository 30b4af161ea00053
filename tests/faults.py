"""Run a toy suite in ./clean, and then in ./results while killing it again and again: `faults.py KILLS`.

Each attempt is a forked process. It dies at a seeded choice among the moments at which it syncs or renames a
file, which it does in preparation and for every checkpoint, model and record, or else in the middle of an update.
"""

import errno
import os
import random
import resource
import signal
import sys
from collections import Counter
from pathlib import Path

import torch._dynamo  # noqa: F401  # imported once here, and not in every attempt

from covocab.base.errors import CaseError
from covocab.model import training
from covocab.translation import run  # noqa: F401
from support import run_here, write_suite


def attempt(suite, results, prepare):
    """Returns the exit status."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.environ |= {"COVOCAB_CACHE": f"{results}-cache", "COVOCAB_CHECKPOINT_SECONDS": "0"}
    prepare()
    try:
        run_here(suite, results)
    except (CaseError, OSError) as error:
        os._exit(errno.EFBIG if "too large" in str(error) else 1)
    os._exit(0)


def die_at(moment):
    def counted(owner, name):
        real = getattr(owner, name)

        def call(*arguments):
            nonlocal moment
            if (moment := moment - 1) < 0:
                stage = (
                    name if name == "_step" else Path(str(arguments[-1])).suffix or "preparation" * (name == "rename")
                )
                with Path("stages").open("a") as log:
                    print(stage or name, file=log)
                os.kill(os.getpid(), signal.SIGKILL)
            return real(*arguments)

        setattr(owner, name, call)

    for owner, name in [(os, "fsync"), (os, "replace"), (os, "rename"), (training.Training, "_step")]:
        counted(owner, name)


def fill_the_disk():
    """From here on a write stops halfway through any file of more than 20 kB."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))


def main(kills):
    rng = random.Random(0)
    suite = write_suite(seeds=str(list(range(1 + kills // 5))), updates="6")
    assert attempt(suite, "clean", lambda: None) == 0
    for number in range(kills):
        moment = rng.randrange(3, 22)
        assert attempt(suite, "results", lambda moment=moment: die_at(moment)) == -signal.SIGKILL
        if number == kills // 2:
            assert attempt(suite, "results", fill_the_disk) == errno.EFBIG
    assert attempt(suite, "results", lambda: None) == 0
    print(f"{kills} kills:", dict(Counter(Path("stages").read_text().split())))


if __name__ == "__main__":
    main(int(sys.argv[1]))
