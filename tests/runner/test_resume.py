import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import COVOCAB, ROOT, outcomes, run_here, write_suite

LONGER = {"seeds": "[1]", "regimes": '["joint"]', "updates": "400"}
needs_signals = pytest.mark.skipif(os.name == "nt", reason="Windows sends no signals")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def checkpoints():
    return list(Path("results").glob("cases/*/checkpoint.pt"))


@needs_signals
def test_after_each_kind_of_stop_the_run_goes_on_to_the_undisturbed_scores():
    import torch

    suite, reached = write_suite(**LONGER), 0
    for number, send, code in [
        (signal.SIGINT, os.killpg, 130),
        (signal.SIGTERM, os.kill, 143),
        (signal.SIGKILL, os.killpg, -9),
    ]:
        before = [path.stat().st_mtime_ns for path in checkpoints()]
        process = subprocess.Popen(
            [*COVOCAB, "run", suite, "--device", "cpu"],
            env=os.environ | {"COVOCAB_CHECKPOINT_SECONDS": "0.1"},
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        wait_for(lambda before=before: [path.stat().st_mtime_ns for path in checkpoints()] != before)
        send(process.pid, number)
        assert b"Traceback" not in process.communicate()[1] and process.returncode == code
        earlier, reached = reached, torch.load(checkpoints()[0])["history"]["update"]
        assert earlier < reached < 400
    run_here(suite)
    run_here(suite, "undisturbed")
    assert outcomes("results") == outcomes("undisturbed") and not checkpoints()


def test_a_signal_saves_the_very_update_that_it_came_in(monkeypatch):
    import torch

    from covocab.base.errors import Interrupted
    from covocab.model import training

    step = training.Training._step

    def signalled(self, *arguments):
        if self.history.update == 6:
            signal.raise_signal(signal.SIGTERM)
        step(self, *arguments)

    monkeypatch.setattr(training.Training, "_step", signalled)
    with pytest.raises(Interrupted):
        run_here(write_suite())
    assert torch.load(checkpoints()[0])["history"]["update"] == 7


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.slow
def test_records_after_random_faults_equal_a_clean_runs(tmp_path):
    faults = os.environ.get("COVOCAB_TEST_FAULTS", "10")
    done = subprocess.run([sys.executable, ROOT / "tests/faults.py", faults], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert outcomes("results") == outcomes("clean") != {}
    assert not checkpoints() and f"{faults} kills" in done.stdout
