"""Choose a device, and describe it for a record."""

import os
import platform
from functools import cache
from importlib.metadata import version
from typing import Any

import torch

from covocab import __version__
from covocab.model.gpus import find_gpus
from covocab.records.common import Machine, Precision


def choose_device(name: str = "auto") -> torch.device:
    """A GPU where PyTorch can run on one. Parallel workers take those in turn."""
    if usable := list(find_gpus(name).usable):
        return torch.device("cuda", usable[int(os.environ.get("COVOCAB_SEAT", 0)) % len(usable)])
    return torch.device("cpu")


def autocast(device: torch.device, precision: Precision) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16")


def claim(device: torch.device) -> None:
    """Set this process up for one case. One thread: several slow down badly beside other work, and move scores."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.cuda.empty_cache()  # the pool of an earlier case's graphs is never used again
        torch.backends.cuda.enable_cudnn_sdp(False)  # it builds a plan for each shape, and a search has hundreds
    elif torch.backends.cpu.get_cpu_capability() == "AVX512":
        _prefer_onednn()


def _prefer_onednn() -> None:
    """Send float32 products to oneDNN on recent AMD processors, whose AVX-512 the default library leaves unused.

    PyTorch's only switch for that also permits rounding the inputs to bfloat16. It stays on only if a probe shows
    that nothing is rounded.
    """
    onednn: Any = torch.backends.mkldnn
    onednn.matmul.fp32_precision = "bf16"
    probe = torch.full((256, 256), 1 + 2**-20)
    if not torch.equal(probe @ torch.eye(256), probe):
        onednn.matmul.fp32_precision = "ieee"


def hand_tuned(x: torch.Tensor) -> bool:
    """Whether to use the forms written for eager float32 on a CPU. Elsewhere PyTorch's fused kernels win."""
    return x.device.type == "cpu" and not torch.compiler.is_compiling() and not torch.is_autocast_enabled("cpu")


def compiles_kernels(device: torch.device) -> bool:
    """Whether each new shape of a product costs a kernel of its own, so that rounding shapes pays."""
    onednn: Any = torch.backends.mkldnn
    return device.type != "cpu" or bool(onednn.enabled and onednn.matmul.fp32_precision == "bf16")


@cache
def describe(device: torch.device, precision: Precision, encoder: bool = False) -> Machine:
    packages = ["torch", *(["transformers"] if encoder else ["sentencepiece", "sacrebleu", "numpy"])]
    if device.type == "cuda":
        name = torch.cuda.get_device_name(device)
    else:
        name = f"{torch.cpu.get_capabilities().get('cpu_name') or platform.machine()} CPU"
        name += f" ({torch.backends.cpu.get_cpu_capability()})"
        packages += [] if encoder else ["numba"]
    versions = {package: version(package) for package in packages}
    versions |= {"covocab": __version__, "python": platform.python_version()}
    return Machine(device=name, precision=precision, versions=versions)
