"""Against a real Slurm of one node, which the test starts on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from test_resume import checkpoints, wait_for

from support import outcomes, run_here, write_suite


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def cluster(monkeypatch):
    if not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged"])) or os.geteuid():
        pytest.skip("needs root and the packages slurmctld, slurmd, slurm-client and munge")
    with TemporaryDirectory() as name:
        folder = Path(name)
        settings = {
            "ClusterName": "covocab",
            "SlurmctldHost": "localhost(127.0.0.1)",
            "SlurmctldPort": free_port(),
            "SlurmdPort": free_port(),
            "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
            "AuthInfo": f"socket={folder}/socket,cred_expire=10",
            "ProctrackType": "proctrack/linuxproc",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU",
            "SchedulerParameters": "sched_interval=1,batch_sched_delay=0",
            "SlurmdParameters": "config_overrides",
            **{
                key: folder / key
                for key in ("StateSaveLocation", "SlurmdSpoolDir", "SlurmctldPidFile", "SlurmdPidFile")
            },
            "NodeName": "localhost NodeAddr=127.0.0.1 CPUs=2",
            "PartitionName": "cpu Nodes=ALL Default=YES",
        }
        (folder / "slurm.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(64))
        monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        munge = [f"--{part}-file={folder / part}" for part in ("key", "pid", "seed")] + [f"--socket={folder}/socket"]
        daemons = [subprocess.Popen(["munged", "--foreground", "--force", *munge])]
        try:
            wait_for((folder / "socket").exists)
            daemons += [subprocess.Popen(c) for c in (["slurmctld", "-D"], ["slurmd", "-D", "-N", "localhost"])]
            wait_for(lambda: ask("sinfo", "--noheader", "--format=%t") == "idle")
            yield
        finally:
            ask("scancel", "--user=root")
            for daemon in reversed(daemons):
                daemon.send_signal(signal.SIGTERM)
                daemon.wait()


def test_a_suite_survives_a_cancelled_job_and_a_time_limit(cluster, cli):
    suite = write_suite(seeds="[1]", regimes='["joint", "disjoint"]', updates="800")

    def states():
        return [row["status"] for row in json.loads(cli("list", suite, "--format", "json").out)["cases"]]

    assert "Slurm refused" in cli("run", suite, "--slurm", "--partition", "none", code=2).err
    assert "Submitted 2 of 2" in cli("run", suite, "--slurm", "--time", "10", "--max-parallel", "2").out
    assert states() == ["queued", "queued"] and "Nothing to submit" in cli("run", suite, "--slurm").out
    wait_for(lambda: len(list(Path("results").glob("cases/*/progress.json"))) == 2)
    cancelled, warned = sorted(ask("squeue", "--noheader", "--array", "--format=%i").split())
    ask("scancel", cancelled)
    ask("scancel", "--signal=USR2", warned)  # what Slurm sends before the time limit
    wait_for(lambda: ask("squeue", "--noheader", "--array", "--format=%i %T") == f"{warned} PENDING")
    assert len(checkpoints()) == 2 and states() == ["missing", "queued"]
    ask("scontrol", "update", f"JobId={warned}", "StartTime=now")
    assert "Submitted 1 of 2" in cli("run", suite, "--slurm").out
    run_here(suite, "undisturbed")
    wait_for(lambda: not ask("squeue", "--noheader"))
    assert states() == ["done", "done"] and outcomes("results") == outcomes("undisturbed")


def test_without_slurm_the_option_says_so(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "sbatch is not on the PATH" in cli("run", write_suite(), "--slurm", code=2).err
