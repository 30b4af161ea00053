"""Which device a run takes and what it says, on a PyTorch that is made to report other machines."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from covocab.model.device import choose_device
from support import write_suite

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]
CAPABILITIES = {"K80": (3, 7), "V100": (7, 0), "T4": (7, 5), "A100": (8, 0), "L40": (8, 9), "B200": (10, 0)}


@pytest.fixture
def machine(monkeypatch):
    def equip(*names, built=CUDA_13, driver=True, hip=None):
        answers = {
            "device_count": lambda: len(names),
            "is_available": lambda: driver and bool(names),
            "get_arch_list": lambda: built,
            "get_device_name": lambda index: names[index],
            "get_device_capability": lambda index: CAPABILITIES[names[index]],
            "get_device_properties": lambda index: SimpleNamespace(gcnArchName=f"{names[index]}:xnack-"),
        }
        for name, answer in answers.items():
            monkeypatch.setattr(torch.cuda, name, answer)
        monkeypatch.setattr(torch.version, "cuda", None if hip else "13.0")
        monkeypatch.setattr(torch.version, "hip", hip)

    return equip


@pytest.fixture
def start(cli, monkeypatch):
    """Run a suite as far as starting its workers. Returns their device and number, and what the user was told."""
    placed = [None]
    monkeypatch.setattr("covocab.runner.workers.run_slots", lambda *arguments: placed.append(arguments[3]))

    def run(*options):
        told = cli("run", write_suite(regimes='["baseline"]'), *options, code=None).err
        return placed[-1] and placed[-1].device, placed[-1] and placed[-1].workers, told

    return run


@pytest.mark.parametrize(
    ("gpu", "build", "advice"),
    [
        ("V100", {}, "V100, has compute capability 7.0"),
        ("V100", {}, "+cu126 --index-url"),
        ("B200", {"built": ["sm_50", "sm_90a"]}, "+cu130 --index-url"),
        ("K80", {}, "No build of this version"),
        ("A100", {"built": ["sm_86"]}, "was built for sm_86"),
        ("A100", {"driver": False}, "driver cannot start CUDA 13.0"),
        ("gfx803", {"hip": "7.1", "built": ["gfx90a"]}, "is a gfx803"),
    ],
)
def test_a_gpu_that_pytorch_cannot_run_on_is_explained_and_never_used(machine, start, gpu, build, advice):
    machine(gpu, **build)
    device, _, told = start("--device", "cuda")
    assert device is None and advice in told and "preparing" not in told
    device, _, told = start()
    assert device == "cpu" and advice in told and "Training on the CPU" in told


@pytest.mark.parametrize(
    ("gpu", "build"),
    [("T4", {}), ("L40", {}), ("B200", {"built": ["compute_90"]}), ("gfx90a", {"hip": "7.1", "built": ["gfx90a"]})],
)
def test_a_run_names_the_gpu_that_it_can_use(machine, start, gpu, build):
    machine(gpu, **build)
    device, workers, told = start()
    assert (device, workers) == ("cuda", 1) and f"Training on {gpu}, with 1 worker." in told and "pip" not in told


def test_workers_take_the_usable_gpus_in_turn_unless_one_is_named(machine, start, monkeypatch):
    machine("A100", "V100", "A100")
    _, workers, told = start()
    assert workers == 2 and "GPU 1, V100" in told and "Training on 2 × A100, with 2 workers." in told
    assert "cuda:1 cannot be used" in start("--device", "cuda:1")[2]
    assert "sees no such GPU" in start("--device", "cuda:3")[2]
    for seat, index in enumerate([0, 2, 0]):
        monkeypatch.setenv("COVOCAB_SEAT", str(seat))
        assert (choose_device().index, choose_device("cuda:2").index) == (index, 2)


@pytest.fixture
def build_for_cpus(machine, monkeypatch):
    machine()
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr("platform.system", lambda: "Linux")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for nvidia-smi is a shell script")
def test_a_build_for_cpus_says_which_gpu_it_leaves_idle(build_for_cpus, start, monkeypatch):
    Path("nvidia-smi").write_text("#!/bin/sh\necho 'NVIDIA GeForce RTX 4060 Laptop GPU, 8.9'\n")
    Path("nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()))
    assert "RTX" not in start()[2]  # CUDA_VISIBLE_DEVICES hides it
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert "RTX 4060 Laptop GPU, but PyTorch" in (told := start()[2]) and "+cu126" in told
    assert "RTX" not in start("--device", "cpu")[2]


def test_a_mac_is_told_that_its_gpu_is_not_used(build_for_cpus, start, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    assert "error: covocab does not use Apple's GPU" in start("--device", "mps")[2]
    assert "does not use Apple's GPU (MPS).\nTraining on the CPU" in start()[2]


@pytest.mark.skipif(bool(torch.version.cuda or torch.version.hip), reason="needs a build of PyTorch for CPUs")
def test_a_build_for_cpus_is_known_without_importing_it():
    code = "import sys, covocab.runner.placement as p; print(p.place('auto').device, 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["cpu", "False"]
