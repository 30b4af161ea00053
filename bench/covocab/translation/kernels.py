"""ReLU, dropout and norms, each in the form that is fastest on the device. Tests hold the forms equal."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from covocab.translation.cpu.norm import AddAndNorm, Kept
from covocab.translation.layout import padded


def hand_tuned(x: Tensor) -> bool:
    """Whether to use the forms written for eager float32 on a CPU. Elsewhere PyTorch's fused kernels win."""
    return x.device.type == "cpu" and not torch.compiler.is_compiling() and not torch.is_autocast_enabled("cpu")


class _Relu(torch.autograd.Function):
    """In place both ways, which spares the widest tensor of a layer two trips to memory."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.mark_dirty(x)
        ctx.save_for_backward(x.relu_())
        return x

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        torch.ops.aten.threshold_backward.grad_input(gradient, *ctx.saved_tensors, 0, grad_input=gradient)
        return gradient


def relu(x: Tensor) -> Tensor:
    """Overwrites x. The result must feed one linear layer and nothing else."""
    return _Relu.apply(x) if hand_tuned(x) else x.relu_()


@cache
def _pool(size: int, rate: float) -> Kept:
    return (torch.rand(size, generator=torch.Generator().manual_seed(0)) >= rate).byte().numpy()


def _kept(x: Tensor, rate: float) -> Kept:
    """What dropout keeps of x. A CPU draws random bits slowly, so this is a random slice of a pool.

    It is drawn for the most padding that x could have, and so is the same whichever library does the products.
    """
    most = padded(len(x)) * x.shape[1]
    pool = _pool(max(2**19, 2 << most.bit_length()), rate)
    start = int(torch.randint(len(pool) - most, ()))
    return pool[start : start + x.numel()].reshape(x.shape)


def dropout(x: Tensor, rate: float) -> Tensor:
    if not rate:
        return x
    return x * (torch.from_numpy(_kept(x, rate)) / (1 - rate)) if hand_tuned(x) else functional.dropout(x, rate)


def add_and_norm(x: Tensor, change: Tensor, rate: float, norm: nn.LayerNorm) -> tuple[Tensor, Tensor]:
    """x + dropout(change), and its norm. It may overwrite `change`, and the gradients of both results."""
    if hand_tuned(x):
        kept = _kept(x, rate) if rate else np.empty((0, 0), np.uint8)
        both: tuple[Tensor, Tensor] = AddAndNorm.apply(
            change, x, norm.weight, norm.bias, kept, 1 / (1 - rate), norm.eps
        )
        return both
    x = x + dropout(change, rate)
    return x, norm(x)
