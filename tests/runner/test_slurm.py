"""Against a real Slurm on loopback, with the rules of a strict site. Its GPU is a stand-in that Slurm only counts."""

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

RULES = """
function slurm_job_submit(job)
    if job.partition ~= nil and job.partition:find("100") then
        if not ((job.tres_per_node or "") .. (job.tres_per_job or "")):find("gpu") then
            slurm.log_user("QOSMinGRES")
            return slurm.ERROR
        end
    end
    if job.partition == "billed" and job.account == nil then
        slurm.log_user("name an account")
        return slurm.ERROR
    end
    if job.wckey ~= nil then
        return slurm.ERROR
    end
    return slurm.SUCCESS
end

function slurm_job_modify()
    return slurm.SUCCESS
end
"""
PARTITIONS = [
    "cpu Nodes=plain Default=YES",
    "real-gpu Nodes=graphic",
    "a100 Nodes=graphic State=DOWN",  # these take jobs, and start none
    "h100 Nodes=graphic State=DOWN Hidden=YES",
    "billed Nodes=plain State=DOWN",
    "short Nodes=plain State=DOWN MaxTime=30",
]


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def write_settings(folder):
    settings = {
        "ClusterName": "covocab",
        "SlurmctldHost": "localhost(127.0.0.1)",
        "SlurmctldPort": free_port(),
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "AuthInfo": f"socket={folder}/socket,cred_expire=10",
        "ProctrackType": "proctrack/linuxproc",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "SchedulerParameters": "sched_interval=1,batch_sched_delay=0",
        "SlurmdParameters": "config_overrides",
        "GresTypes": "gpu",
        "JobSubmitPlugins": "lua",
        "JobRequeue": 0,
        "MaxArraySize": 2,
        "StateSaveLocation": folder / "state",
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmdSpoolDir": folder / "spool-%n",
        "SlurmdPidFile": folder / "%n.pid",
    }
    lines = [f"{key}={value}" for key, value in settings.items()]
    for node in ("plain", "graphic Gres=gpu:1"):
        lines.append(
            f"NodeName={node} NodeHostname=localhost NodeAddr=127.0.0.1 Port={free_port()} CPUs=2 RealMemory=9999"
        )
    (folder / "slurm.conf").write_text("\n".join([*lines, *(f"PartitionName={one}" for one in PARTITIONS), ""]))
    (folder / "gres.conf").write_text("NodeName=graphic Name=gpu File=/dev/null\n")
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # v2 waits for a systemd that containers lack
    (folder / "job_submit.lua").write_text(RULES)
    (folder / "key").touch(0o600)
    (folder / "key").write_bytes(os.urandom(64))


@pytest.fixture(scope="module")
def daemons():
    if not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged"])) or os.geteuid():
        pytest.skip("needs root and the packages slurmctld, slurmd, slurm-client and munge")
    with TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        write_settings(folder := Path(name))
        for key in [key for key in os.environ if key.startswith(("SLURM_", "SBATCH_"))]:
            patch.delenv(key)
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        munge = [f"--{part}-file={folder / part}" for part in ("key", "pid", "seed")] + [f"--socket={folder}/socket"]
        started = [subprocess.Popen(["munged", "--foreground", "--force", *munge])]
        try:
            wait_for((folder / "socket").exists)
            started.append(subprocess.Popen(["slurmctld", "-D"]))
            wait_for(lambda: "UP" in ask("scontrol", "ping"))
            started += [subprocess.Popen(["slurmd", "-D", "-N", node]) for node in ("plain", "graphic")]
            wait_for(lambda: ask("sinfo", "--noheader", "--format=%t") == "idle")
            yield
        finally:
            for daemon in reversed(started):
                daemon.send_signal(signal.SIGTERM)
                daemon.wait()


@pytest.fixture
def cluster(daemons):
    environment = dict(os.environ)
    yield
    subprocess.run(["scancel", "--user=root"], env=environment)


def listed(cli, suite, column="status"):
    return [row[column] for row in json.loads(cli("list", suite, "--format", "json").out)["cases"]]


def asked(field):
    """One of squeue's fields, for the job that prepares and for the one that trains."""
    return [
        ask("squeue", "--all", "-h", f"--name=covocab-{role}", f"--Format={field}:99") for role in ("prepare", "train")
    ]


@pytest.mark.slow
def test_a_suite_survives_a_cancelled_job_and_a_time_limit(cluster, cli):
    suite = write_suite(seeds="[1]", regimes='["joint", "disjoint"]', updates="800")
    assert "Submitted 2 of 2" in cli("run", suite, "--slurm", "--time", "10", "--max-parallel", "2").out
    assert listed(cli, suite) == ["queued", "queued"] and "Nothing to submit" in cli("run", suite, "--slurm").out
    wait_for(lambda: len(list(Path("results").glob("cases/*/progress.json"))) == 2)
    cancelled, warned = sorted(ask("squeue", "--noheader", "--array", "--format=%i").split())
    ask("scancel", cancelled)
    ask("scancel", "--signal=USR2", warned)  # what Slurm sends before the time limit
    wait_for(lambda: ask("squeue", "--noheader", "--array", "--format=%i %T") == f"{warned} PENDING")
    assert len(checkpoints()) == 2 and listed(cli, suite) == ["missing", "queued"]
    ask("scontrol", "update", f"JobId={warned}", "StartTime=now")
    assert "Submitted 1 of 2" in cli("run", suite, "--slurm").out
    run_here(suite, "undisturbed")
    wait_for(lambda: not ask("squeue", "--noheader"))
    assert listed(cli, suite) == ["done", "done"] and outcomes("results") == outcomes("undisturbed")


def test_a_job_that_was_given_a_gpu_fails_each_of_its_cases_rather_than_use_the_cpu(cluster, cli):
    """There are more cases than an array may have jobs."""
    suite = write_suite(seeds="[1]")
    assert "to train on GPUs" in cli("run", suite, "--slurm", "--partition=real-gpu", "--prepare-partition=cpu").out
    wait_for(lambda: not ask("squeue", "--noheader"))
    details = listed(cli, suite, "detail")
    assert len(details) == 3 and all(detail.startswith("the device cuda cannot be used") for detail in details)


GPU, NONE = "gres:gpu:1", "N/A"


@pytest.mark.parametrize(
    ("options", "variables", "field", "expected"),
    [
        ("--partition=a100,h100", {}, "tres-per-node", [GPU, GPU]),
        ("--partition=short,h100", {}, "tres-per-node", [GPU, GPU]),
        ("", {"SBATCH_PARTITION": "a100"}, "tres-per-node", [GPU, GPU]),
        ("--partition=a100 --prepare-partition=short", {"SBATCH_GRES": "gpu:1"}, "tres-per-node", [NONE, GPU]),
        ("--partition=a100", {"SBATCH_GPUS": "1"}, "tres-per-node", [NONE, NONE]),
        ("--partition=short", {"SBATCH_PARTITION": "a100"}, "partition", ["short", "short"]),
        ("--partition=billed", {"SBATCH_ACCOUNT": "lab"}, "account", ["lab", "lab"]),
        ("--partition=billed --account=mine", {"SBATCH_ACCOUNT": "lab"}, "account", ["mine", "mine"]),
        ("--partition=short", {}, "timelimit", ["30:00", "30:00"]),
        ("--partition=a100", {"SBATCH_TIMELIMIT": "1-2"}, "timelimit", ["1-02:00:00", "1-02:00:00"]),
        ("--partition=a100 --time=9", {"SBATCH_TIMELIMIT": "1-2"}, "timelimit", ["9:00", "9:00"]),
        ("--partition=short --mem=2G", {"SBATCH_MEM_PER_CPU": "1G"}, "minmemory", ["2G", "2G"]),
        ("--partition=short", {"SBATCH_NO_REQUEUE": "1", "SBATCH_JOB_NAME": "mine"}, "requeue", ["1", "1"]),
    ],
)
def test_what_the_jobs_ask_for(cluster, cli, monkeypatch, options, variables, field, expected):
    for key, value in variables.items():
        monkeypatch.setenv(key, value)
    told = cli("run", write_suite(seeds="[1]", regimes='["joint"]'), "--slurm", *options.split()).out
    assert asked(field) == expected
    assert ("on GPUs" in told) == ("100" in (options or variables["SBATCH_PARTITION"]))


def test_jobs_are_found_whatever_the_user_filters_squeue_by(cluster, cli, monkeypatch):
    suite = write_suite(seeds="[1]", regimes='["joint"]')
    monkeypatch.setenv("SQUEUE_STATES", "running")
    cli("run", suite, "--slurm", "--partition=h100")
    assert listed(cli, suite) == ["queued"] and "Nothing to submit" in cli("run", suite, "--slurm").out
    (ledger,) = Path("results/slurm").glob("*.json")
    ledger.write_bytes(ledger.read_bytes()[:-12])
    assert f"{ledger} is damaged" in cli("list", suite, code=2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--partition=none", "Slurm refused"),
        ("--partition=billed", "name an account"),
        ("--partition=a100 --gpus=0 --prepare-partition=short", "QOSMinGRES"),
        ("--partition=short --device=cuda", "Slurm refused"),
        ("--device=gpu", "unknown device"),
    ],
)
def test_a_refusal_is_passed_on_and_leaves_no_job(cluster, cli, options, message):
    assert message in cli("run", write_suite(), "--slurm", *options.split(), code=2).err
    assert not ask("squeue", "--all", "--noheader")


def test_without_slurm_the_option_says_so(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "sbatch is not on the PATH" in cli("run", write_suite(), "--slurm", code=2).err
