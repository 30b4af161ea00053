"""ReLU and dropout, each in the form that is fastest on the device. Tests hold the forms equal."""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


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
def _mask_pool(size: int, rate: float) -> Tensor:
    return (torch.rand(size, generator=torch.Generator().manual_seed(0)) >= rate) / (1 - rate)


def add_dropout(residual: Tensor | None, x: Tensor, rate: float) -> Tensor:
    """residual + dropout(x). A CPU draws random bits slowly, so there the mask is a random slice of a pool."""
    if rate and hand_tuned(x):
        pool = _mask_pool(max(2**19, 2 << x.numel().bit_length()), rate)
        start = int(torch.randint(len(pool) - x.numel(), ()))
        mask = pool[start : start + x.numel()].view_as(x)
        return x * mask if residual is None else torch.addcmul(residual, x, mask)
    x = functional.dropout(x, rate) if rate else x
    return x if residual is None else residual + x
