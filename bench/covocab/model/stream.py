"""The residual stream of a stack of layers, in PyTorch's own operations."""

from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from covocab.model.attention import Sight


class Stream:
    """A block is a chain of steps that ends with `add`. Each replaces `value`, which has one row for each token.

    Between blocks, `value` is the normed stream. norms: one for each block, and a last that only pre-norm applies.
    """

    def __init__(self, x: Tensor, norms: list[Any], pre_norm: bool, rate: float) -> None:
        self.norms, self.pre_norm, self.rate = norms, pre_norm, rate
        if pre_norm:
            self.x, self.value = torch.zeros_like(x), x
            self.add()
        else:
            self.x = self.value = self._dropped(x)

    def _dropped(self, x: Tensor) -> Tensor:
        return functional.dropout(x, self.rate) if self.rate else x

    def linear(self, layer: nn.Linear) -> Self:
        self.value = layer(self.value)
        return self

    def relu(self) -> Self:
        self.value = self.value.relu_()
        return self

    def attend(self, sight: Sight, memory: Tensor | None, heads: int) -> Self:
        self.value = sight.attend(self.value, memory, heads)
        return self

    def add(self) -> None:
        """Add the block's output to the stream, after dropout, and norm the sum."""
        total = self.x + self._dropped(self.value)
        self.value = self.norms.pop(0)(total)
        self.x = total if self.pre_norm else self.value

    def result(self) -> Tensor:
        return self.value
