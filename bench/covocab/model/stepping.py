"""How a training step meets its device: eagerly on a CPU; packed, prepared ahead and compiled on a GPU."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

from covocab.base.errors import first_line
from covocab.base.ragged import Ints, Ragged
from covocab.model import layout
from covocab.model.device import autocast
from covocab.model.layout import Batch
from covocab.model.loss import batch_loss
from covocab.model.recipe import Recipe
from covocab.model.replay import Gradients, Replay
from covocab.model.transformer import Transformer

Loss = Callable[[Transformer, Batch, Tensor], Tensor]
COMPILE_FROM = 5000
"""Runs of fewer updates end before compiling would pay."""
MOST_COMPILED = 64
"""How many shapes of model one worker compiles, such as the sizes of target vocabulary in a sweep."""


@dataclass(frozen=True)
class Stepping:
    """packed: several sentences a row. backend: that of `torch.compile`, if any. replayed: as CUDA graphs."""

    packed: bool = False
    backend: str | Callable[..., object] | None = None
    replayed: bool = False

    @classmethod
    def usual(cls, device: torch.device, recipe: Recipe) -> "Stepping":
        if device.type != "cuda":
            return cls()
        supported = find_spec("triton") and torch.cuda.get_device_capability(device) >= (8, 0)
        return cls(True, "inductor" if supported and recipe.updates >= COMPILE_FROM else None, not torch.version.hip)

    def batches(
        self, source: Ragged, target: Ragged, order: Iterator[Ints], tokens: int, device: torch.device
    ) -> Iterator[tuple[Batch, int]]:
        """Each batch of the endless `order`, with its number of real target tokens."""

        def make() -> tuple[Batch, int]:
            sentences = next(order)
            pair = source.take(sentences), target.take(sentences)
            batch = layout.packed_batch(*pair, device, tokens) if self.packed else layout.batch(*pair, device)
            return batch, len(pair[1].ids)

        while not self.packed:
            yield make()
        with ThreadPoolExecutor(1) as pool:
            if device.type == "cuda":
                pool.submit(torch.cuda.set_device, device)
            coming = pool.submit(make)
            while True:
                ready, coming = coming.result(), pool.submit(make)
                yield ready

    def gradients(self, model: Transformer) -> Gradients:
        """The function from a batch to the gradient of each parameter."""
        parameters, stepping = list(model.parameters()), self

        def plainly(batch: Batch) -> tuple[Tensor, ...]:
            with autocast(batch.weights.device, model.recipe.precision):
                loss = stepping.loss(model, batch)
            return torch.autograd.grad(
                loss / batch.weights.sum() if model.recipe.gradient == "mean" else loss, parameters
            )

        def compiled_if_possible(batch: Batch) -> tuple[Tensor, ...]:
            nonlocal stepping
            try:
                return plainly(batch)
            except Exception as error:  # the compiler's have no base class, and a fault of the model's will come again
                if stepping.backend is None or isinstance(error, torch.OutOfMemoryError):
                    raise
                warnings.warn(f"training without compiling, which failed: {first_line(error)}", stacklevel=1)
            stepping = replace(self, backend=None)
            return plainly(batch)

        return Replay(compiled_if_possible, parameters) if self.replayed else compiled_if_possible

    def loss(self, model: Transformer, batch: Batch) -> Tensor:
        """The source embedding, whose size differs among a suite's cases, stays outside the compiled graph."""
        if self.backend is None:
            return batch_loss(model, batch)
        source, target = batch.source, batch.target
        vectors = model.source_embedding.index_select(0, source.ids)
        for varying in (vectors, source.positions, source.placement.cells):
            torch._dynamo.maybe_mark_dynamic(varying, 0)
        for side in (source, target):
            torch._dynamo.maybe_mark_dynamic(side.placement.segments, [0, 1])
        return _compiled(self.backend)(model, batch, vectors)


@cache
def _compiled(backend: str | Callable[..., object]) -> Loss:
    torch._dynamo.config.recompile_limit = MOST_COMPILED
    options: dict[str, Any] = {"triton.mix_order_reduction": False}  # it slows the layer norms' backward pass
    return torch.compile(
        batch_loss, backend=backend, fullgraph=True, options=options if backend == "inductor" else None
    )
