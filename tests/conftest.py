import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from covocab.cli import main
from servers import Hub, Server
from support import run_here, write_suite

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    os.environ["COVOCAB_CACHE"] = str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # `nox -s gpu` checks the GPU; these tests need a CPU's determinism
    os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("covocab_leaderboard.publishing.published_folders", lambda: [Path("leaderboard/records")])


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COVOCAB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run a command in this process. Any exception but SystemExit fails the test, as a traceback would."""

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["covocab", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        outcome = Outcome(ended.value.code or 0, *capfd.readouterr())
        assert code is None or outcome.code == code, outcome.err
        return outcome

    return run


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "served") as running:
        yield running


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that this process meant to sleep, and did not."""
    asked = []
    monkeypatch.setattr("time.sleep", asked.append)
    return asked


@pytest.fixture
def hub(tmp_path, own_cache, monkeypatch):
    """Stands in for the Hugging Face hub, in this process."""
    from huggingface_hub import constants

    with Hub(tmp_path / "hub") as running:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, running.address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", running.address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield running


@pytest.fixture(scope="session")
def finished(tmp_path_factory, shared_cache):
    """A toy suite, and the results folder of one undisturbed run. Tests only read it."""
    folder = tmp_path_factory.mktemp("finished")
    suite = write_suite(folder)
    run_here(suite, folder / "results")
    return suite, folder / "results"
