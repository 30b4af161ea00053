"""How a training step meets its device: eagerly on a CPU; packed, prepared ahead and compiled on a GPU."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

import torch
from torch import Tensor

from covocab.ragged import Ints, Ragged
from covocab.recipe import Recipe
from covocab.translation import layout
from covocab.translation.layout import Batch
from covocab.translation.loss import batch_loss
from covocab.translation.model import Transformer

Loss = Callable[[Transformer, Batch, Tensor], Tensor]
COMPILE_FROM = 5000
"""Runs of fewer updates end before compiling would pay."""


@dataclass(frozen=True)
class Stepping:
    """packed: several sentences a row. backend: that of `torch.compile`, or None for no compiling."""

    packed: bool = False
    backend: str | Callable[..., object] | None = None

    @classmethod
    def usual(cls, device: torch.device, recipe: Recipe) -> "Stepping":
        if device.type != "cuda":
            return cls()
        supported = find_spec("triton") and torch.cuda.get_device_capability(device) >= (8, 0)
        return cls(True, "inductor" if supported and recipe.updates >= COMPILE_FROM else None)

    def batches(
        self, source: Ragged, target: Ragged, order: Iterator[Ints], tokens: int, device: torch.device
    ) -> Iterator[tuple[Batch, int]]:
        """Each batch of the endless `order`, with its number of real target tokens."""
        length = layout.padded(int(max(source.lengths.max(), target.lengths.max())), 64)

        def make() -> tuple[Batch, int]:
            sentences = next(order)
            pair = source.take(sentences), target.take(sentences)
            batch = layout.packed_batch(*pair, device, length, tokens) if self.packed else layout.batch(*pair, device)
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

    def loss(self, model: Transformer, batch: Batch) -> Tensor:
        """The source embedding, whose size differs among a suite's cases, stays outside the compiled graph."""
        vectors = model.source_vectors(batch.source)
        if self.backend is None:
            return batch_loss(model, batch, vectors)
        source, target = batch.source, batch.target
        for varying in (vectors, source.positions, source.grid.cells, source.grid.segments, target.grid.segments):
            torch._dynamo.maybe_mark_dynamic(varying, 0)
        return _compiled(self.backend)(model, batch, vectors)


@cache
def _compiled(backend: str | Callable[..., object]) -> Loss:
    return torch.compile(batch_loss, backend=backend, fullgraph=True)
