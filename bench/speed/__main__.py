"""`python -m speed PEERS_PYTHON [WORK...]`: time us beside the peers, and write results/speed.json."""

import argparse
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from covocab.base.storage import write_atomically
from covocab.model.device import describe
from speed.harness import CORES, Harness
from speed.works import WORKS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", help="the Python of the environment that holds the peers")
    parser.add_argument("works", nargs="*", help=f"any of {', '.join(WORKS)} (default: all)")
    parser.add_argument("--long", action="store_true", help="more rounds, seeds and peers, and compiled transformers")
    options = parser.parse_intermixed_args()
    for name in set(options.works) - WORKS.keys():
        parser.error(f"unknown work {name!r}")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    machine, rows = describe(torch.device("cpu"), "float32").device, []
    with TemporaryDirectory() as folder:
        harness = Harness(str(Path(options.peers).absolute()), Path(folder), options.long)
        for name in options.works or WORKS:
            rows += [row | {"machine": machine} for row in WORKS[name](harness)]
            write_atomically(Path("results/speed.json"), json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
