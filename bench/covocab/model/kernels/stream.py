"""The residual stream on a CPU, where a whole stack of layers is one node of PyTorch's graph.

Every product empties the processor's caches, so the bookkeeping of a node for each step costs several times what it
does alone. Here each step leaves a function that takes its gradient back, and the node calls them in reverse.
"""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from covocab.model.attention import Sight
from covocab.model.kernels import norm
from covocab.model.kernels.attention import Sentences
from covocab.model.kernels.dropout import masks
from covocab.model.stream import Stream

Back = Callable[[Tensor, Tensor], Sequence[Any]]
"""Takes the gradients of a step's result and of the stream, and may overwrite both.

Returns the gradient of the value before the step, and then those of the step's other inputs.
"""


class CpuStream(Stream):
    """It overwrites the tensor that it starts from."""

    def __init__(self, x: Tensor, norms: list[Any], pre_norm: bool, rate: float) -> None:
        self.masks = masks(len(norms), len(x), x.shape[1], rate)
        self.inputs: list[Tensor | None] = [x]
        self.backs: list[Back] = []
        super().__init__(x.detach(), norms, pre_norm, rate)

    def _record(self, back: Back, *inputs: Tensor | None) -> None:
        if torch.is_grad_enabled():
            self.backs.append(back)
            self.inputs += inputs

    def _dropped(self, x: Tensor) -> Tensor:
        """Only the start of a post-norm stack comes here. Its result is both the value and the stream."""
        factors = torch.from_numpy(self.masks.pop(0)) / (1 - self.rate) if self.rate else 1
        self._record(lambda d, d_stream: [d.add_(d_stream).mul_(factors)])
        return x.mul_(factors)

    def linear(self, layer: nn.Linear) -> Self:
        x, weight, bias = self.value, layer.weight.detach(), layer.bias
        self.value = functional.linear(x, weight, None if bias is None else bias.detach())

        def back(d: Tensor, _: Tensor) -> Sequence[Any]:
            d_weight = torch.mm(d.T, x)
            return torch.mm(d, weight), d_weight, None if bias is None else d.sum(0)

        self._record(back, layer.weight, bias)
        return self

    def relu(self) -> Self:
        x = self.value.relu_()
        self._record(lambda d, _: [torch.ops.aten.threshold_backward.grad_input(d, x, 0, grad_input=d)])
        return self

    def attend(self, sight: Sight, memory: Tensor | None, heads: int) -> Self:
        if not torch.is_grad_enabled():
            return super().attend(sight, memory, heads)
        assert isinstance(sight, Sentences)
        self.value, back = sight.with_gradients(self.value, None if memory is None else memory.detach(), heads)
        self._record(lambda d, _: back(d), memory)
        return self

    def add(self) -> None:
        layer, total, normed, pre_norm = self.norms.pop(0), self.value, torch.empty_like(self.x), self.pre_norm
        gain, bias, width = layer.weight, layer.bias, total.shape[1]
        moments, factor = np.empty((len(total), 2), np.float32), np.float32(1 / (1 - self.rate))
        shared = total.numpy(), self.masks.pop(0), factor, gain.detach().numpy(), moments
        norm.forward(*shared, self.x, np.zeros(width, np.float32) if bias is None else bias.detach(), layer.eps, normed)
        self.x, self.value = total if pre_norm else normed, normed

        def back(d: Tensor, d_stream: Tensor) -> Sequence[Any]:
            if not pre_norm:
                d += d_stream
                d_stream.zero_()
            d_gain, d_bias = np.zeros((2, width), np.float32)
            norm.backward(*shared, d_stream, d, d_gain, d_bias)
            return d, torch.from_numpy(d_gain), None if bias is None else torch.from_numpy(d_bias)

        self._record(back, gain, bias)

    def result(self) -> Tensor:
        return _Stack.apply(self, *self.inputs) if self.backs else self.value


class _Stack(torch.autograd.Function):
    """Its backward pass runs once, since it frees each step's tensors as it goes."""

    @staticmethod
    def forward(ctx: Any, stream: CpuStream, *inputs: Tensor | None) -> Tensor:
        ctx.backs = stream.backs
        return stream.value

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        backs, d = ctx.__dict__.pop("backs"), gradient.clone(memory_format=torch.contiguous_format)
        d_stream, gradients = torch.zeros_like(d), list[Tensor | None]()
        while backs:
            d, *own = backs.pop()(d, d_stream)
            gradients[:0] = own
        return None, d, *gradients
