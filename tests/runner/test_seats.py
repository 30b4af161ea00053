"""A worker's seat, which picks its GPU."""

import subprocess
import sys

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


def test_a_worker_that_replaces_a_dead_one_takes_its_seat(tmp_path):
    (tmp_path / "test_dying.py").write_text(DYING)
    command = [sys.executable, "-m", "pytest", "-p", "covocab.plugin", "-p", "xdist.plugin", "-n2", "test_dying.py"]
    subprocess.run(command, env=_environment(), capture_output=True, timeout=100)
    seats = {path.name: path.read_text() for path in tmp_path.glob("seat-*")}
    assert seats == {"seat-gw0": "0", "seat-gw1": "1", "seat-gw2": "1"}
