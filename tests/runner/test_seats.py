"""Which GPU a worker takes, on a machine that is made to report two."""

import subprocess
import sys

import torch

from covocab.model.device import choose_device
from covocab.runner.workers import _environment

DYING = """
import os, pathlib, pytest, time

pathlib.Path(f"seat-{os.environ['PYTEST_XDIST_WORKER']}").write_text(os.environ["COVOCAB_SEAT"])

@pytest.mark.parametrize("number", range(4))
def test(number):
    if os.environ["PYTEST_XDIST_WORKER"] == "gw1":
        os._exit(1)
    for _ in range(600):  # the first worker keeps its seat until the new one has come
        time.sleep(0 if os.path.exists("seat-gw2") else 0.1)
"""


def test_workers_take_the_gpus_in_turn_unless_one_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for seat, index in enumerate([0, 1, 0]):
        monkeypatch.setenv("COVOCAB_SEAT", str(seat))
        assert (choose_device().index, choose_device("cuda:1").index) == (index, 1)


def test_a_worker_that_replaces_a_dead_one_takes_its_seat(tmp_path):
    (tmp_path / "test_dying.py").write_text(DYING)
    command = [sys.executable, "-m", "pytest", "-p", "covocab.plugin", "-p", "xdist.plugin", "-n2", "test_dying.py"]
    subprocess.run(command, env=_environment(), capture_output=True, timeout=100)
    seats = {path.name: path.read_text() for path in tmp_path.glob("seat-*")}
    assert seats == {"seat-gw0": "0", "seat-gw1": "1", "seat-gw2": "1"}
