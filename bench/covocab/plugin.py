"""The pytest plugin. Every pytest run loads this, so it imports nothing until it is pointed at a suite."""

import os
import re
from itertools import count
from pathlib import Path
from typing import Any

import pytest

_SEATS = pytest.StashKey[set[int]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("covocab")
    group.addoption("--covocab-results", default="results", metavar="DIR", help="where records go (default: results)")
    group.addoption("--covocab-device", default="auto", metavar="DEVICE", help="auto, cpu, cuda or cuda:N")
    group.addoption("--covocab-tokenizer", action="append", default=[], metavar="T", help="use T, not the suite's own")
    group.addoption("--covocab-cases", metavar="FILE", help="collect only the cases that FILE names, one a line")
    group.addoption("--covocab-leash", metavar="FILE", help="save and stop once no process locks FILE")
    group.addoption("--covocab-no-wait", action="store_true", help="skip a case that another process is training")


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """A worker's seat picks its GPU. One that replaces a dead worker has a new name, but takes the free seat."""
    taken = node.config.stash.setdefault(_SEATS, set())
    node.workerinput["covocab_seat"] = seat = next(seat for seat in count() if seat not in taken)
    taken.add(seat)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    node.config.stash[_SEATS].discard(node.workerinput["covocab_seat"])


def pytest_configure(config: pytest.Config) -> None:
    if (seat := getattr(config, "workerinput", {}).get("covocab_seat")) is not None:
        os.environ["COVOCAB_SEAT"] = str(seat)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix != ".toml" or not parent.session.isinitpath(file_path) or file_path.name == "pyproject.toml":
        return None
    if not re.search(rb"(?m)^\W*(kind|source)\W*=", file_path.read_bytes()):
        return None
    from covocab.runner.items import SuiteFile

    return SuiteFile.from_parent(parent, path=file_path)
