"""Which GPUs the installed build of PyTorch can run on, and what to install for the others."""

import os
import platform
import re
import runpy
import shutil
import subprocess
import sys
import warnings
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from covocab.base.errors import InputError

NO_MPS = "covocab does not use Apple's GPU (MPS)."


@dataclass(frozen=True)
class Gpus:
    """usable: the name of each, by its number. faults: why each of the others is not, with the way out."""

    usable: dict[int, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def check_device_name(name: str) -> None:
    if name == "mps":
        raise InputError(f"{NO_MPS} Leave out --device to train on the CPU.")
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", name):
        raise InputError(f"unknown device {name!r}; choose from auto, cpu, cuda, cuda:N")


def find_gpus(name: str) -> Gpus:
    """Those that a device's name stands for. Only `auto` and `cpu` may stand for none."""
    check_device_name(name)
    if name == "cpu":
        return Gpus()
    wanted = name.partition(":")[2]
    found = _survey(int(wanted) if wanted else None)
    if name != "auto" and not found.usable:
        raise InputError(f"the device {name} cannot be used. {' '.join(found.faults) or 'PyTorch sees no such GPU.'}")
    return found


def _survey(only: int | None) -> Gpus:
    """Runs nothing on a GPU, since that would hold some of its memory, and all of it where it is set to exclusive."""
    if _surely_built_for_cpus():
        return Gpus(faults=_unseen_gpus())
    import torch

    if not (count := torch.cuda.device_count()):
        return Gpus(faults=[] if torch.version.cuda or torch.version.hip else _unseen_gpus())
    found = Gpus()
    with warnings.catch_warnings(action="ignore"):  # PyTorch's own, about the same faults
        if not torch.cuda.is_available():  # the count comes from a library that any driver serves
            runtime = f"ROCm {torch.version.hip}" if torch.version.hip else f"CUDA {torch.version.cuda}"
            advice = "" if torch.version.hip else f", or install a build for an older one: {_install('cu126')}"
            return Gpus(faults=[f"The GPU's driver cannot start {runtime}, which PyTorch needs. Update it{advice}"])
        for index in range(count):
            if only in (None, index):
                if fault := _lacks_kernels(index):
                    found.faults.append(fault)
                else:
                    found.usable[index] = torch.cuda.get_device_name(index)
    return found


def _surely_built_for_cpus() -> bool:
    """Reads PyTorch's file of versions alone, which spares a command the seconds that importing all of it takes."""
    if "torch" in sys.modules or not (spec := find_spec("torch")) or not spec.origin:
        return False
    build = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    return not (build["cuda"] or build["hip"])


def _lacks_kernels(index: int) -> str | None:
    import torch

    built, name = torch.cuda.get_arch_list(), torch.cuda.get_device_name(index)
    if torch.version.hip:
        own = torch.cuda.get_device_properties(index).gcnArchName.partition(":")[0]
        if not built or any(one.partition(":")[0] == own or "generic" in one for one in built):
            return None
        return f"GPU {index}, {name}, is a {own}, and PyTorch was built for {', '.join(built)}. Install a build for it."
    major, minor = torch.cuda.get_device_capability(index)
    if not built or any(_runs_on(one, major, minor) for one in built):
        return None
    return (
        f"GPU {index}, {name}, has compute capability {major}.{minor}, and PyTorch {torch.__version__} was built for "
        f"{', '.join(built)}. {_advice(major)}"
    )


def _runs_on(built: str, major: int, minor: int) -> bool:
    """Machine code (sm_80) serves later GPUs of its major version, and PTX (compute_80) all later ones."""
    form, number = built.rstrip("af").split("_")
    needed = divmod(int(number), 10)
    return needed <= (major, minor) and (form == "compute" or needed[0] == major)


def _unseen_gpus() -> list[str]:
    """What a build for CPUs leaves idle. PyPI's builds for Windows and macOS are such."""
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return [NO_MPS]
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not (program := shutil.which("nvidia-smi")):
        return []
    query = [program, "--query-gpu=name,compute_cap", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, errors="replace").stdout
    return [
        f"There is a GPU, {name}, but PyTorch {version('torch')} was built for CPUs alone. {_advice(int(major))}"
        for name, major in dict(re.findall(r"(?m)^(.+), (\d+)\.\d+$", listed)).items()
    ]


def _advice(major: int) -> str:
    """PyTorch's builds for CUDA 12.6 serve compute capabilities 5 to 9, and those for CUDA 13.0 serve 7.5 to 12."""
    if not 5 <= major <= 12:
        return "No build of this version of PyTorch serves it."
    return f"Install a build for it: {_install('cu126' if major < 10 else 'cu130')}"


def _install(build: str) -> str:
    release = version("torch").partition("+")[0]
    return f"`pip install torch=={release}+{build} --index-url https://download.pytorch.org/whl/{build}`"
