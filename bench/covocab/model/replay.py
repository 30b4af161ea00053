"""CUDA graphs: a GPU finishes a pass sooner than Python can launch its kernels, so passes are recorded and replayed."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from covocab.model.layout import Batch

Gradients = Callable[[Batch], Sequence[Tensor]]
MOST_GRAPHS = 500


class Replay:
    """Stands in for `gradients`. A shape of batch is run when it first comes, and recorded when it comes again.

    Each call overwrites the last one's result. Nothing else outlives a pass, so all graphs share one pool of memory.
    """

    def __init__(self, gradients: Gradients, parameters: Sequence[Tensor]) -> None:
        self.gradients, self.result = gradients, [torch.empty_like(parameter) for parameter in parameters]
        self.stream, self.pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self.seen: set[tuple[torch.Size, ...]] = set()
        self.graphs: dict[tuple[torch.Size, ...], tuple[torch.cuda.CUDAGraph, list[Tensor]]] = {}

    def __call__(self, batch: Batch) -> Sequence[Tensor]:
        tensors = tree_leaves(batch)
        shapes = tuple(tensor.shape for tensor in tensors)
        if shapes not in self.graphs:
            if shapes not in self.seen or not self._has_room():
                self.seen.add(shapes)
                return self.gradients(batch)
            self.graphs[shapes] = self._record(batch), tensors
        graph, inputs = self.graphs[shapes]
        for recorded, tensor in zip(inputs, tensors, strict=True):
            recorded.copy_(tensor)
        graph.replay()
        return self.result

    def _has_room(self) -> bool:
        """The graphs' pool is a second copy of a pass's memory, which a small GPU cannot spare."""
        return len(self.graphs) < MOST_GRAPHS and torch.cuda.mem_get_info()[0] > torch.cuda.memory_reserved()

    def _record(self, batch: Batch) -> torch.cuda.CUDAGraph:
        """Not with `torch.cuda.graph`, which waits for the device and empties the allocator's cache each time."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(self.stream):
            graph.capture_begin(self.pool, capture_error_mode="thread_local")  # another thread is sending a batch
            try:
                torch._foreach_copy_(self.result, list(self.gradients(batch)))
            finally:
                graph.capture_end()
        return graph
