"""Choose a device and its precision, and describe them for a record."""

import os
import platform
import re
from importlib.metadata import version

import torch

from covocab import __version__
from covocab.errors import InputError
from covocab.records import Machine


def choose_device(name: str = "auto") -> torch.device:
    """A GPU where there is one. Parallel workers take the GPUs in turn."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", name):
        raise InputError(f"unknown device {name!r}; choose from auto, cpu, cuda, cuda:N")
    gpus = torch.cuda.device_count()
    if name == "cpu" or (name == "auto" and not gpus):
        return torch.device("cpu")
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    index = int(name.partition(":")[2] or worker % max(1, gpus))
    if index >= gpus:
        raise InputError(f"there is no device {name}: PyTorch {torch.__version__} sees {gpus} GPUs.")
    return torch.device("cuda", index)


def uses_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=uses_bfloat16(device))


def claim(device: torch.device) -> None:
    """Set this process up for one case. One thread: several slow down badly beside other work, and move scores."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    if device.type == "cuda":
        torch.cuda.set_device(device)


def describe(device: torch.device) -> Machine:
    if device.type == "cuda":
        name = torch.cuda.get_device_name(device)
    else:
        name = f"{torch.cpu.get_capabilities().get('cpu_name') or platform.machine()} CPU"
    versions = {package: version(package) for package in ("torch", "sentencepiece", "sacrebleu", "numpy")}
    versions |= {"covocab": __version__, "python": platform.python_version()}
    return Machine(device=name, precision="bfloat16" if uses_bfloat16(device) else "float32", versions=versions)
