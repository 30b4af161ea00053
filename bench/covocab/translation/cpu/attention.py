"""Attention on packed tokens, with no padding and no mask: each query has a list of the keys that it sees."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from covocab.ragged import Ints
from covocab.translation.cpu.compiling import Loop
from covocab.translation.cpu.vectors import add_scaled, dot, exp, load, prefetch, store, zeros

_AHEAD = 64  # keys; a sentence's rows are read in an order that the processor cannot foresee


class Lists(NamedTuple):
    """Query i sees the keys rows[starts[i] : starts[i] + counts[i]]. One that sees none gives zeros."""

    rows: Ints
    starts: Ints
    counts: Ints

    def attend(self, x: Tensor, memory: Tensor | None, heads: int) -> Tensor:
        mixed: Tensor = _Attention.apply(x, memory, self, heads)
        return mixed


class _Attention(torch.autograd.Function):
    """Queries are the first columns of x. Keys and values are the last columns of the memory, which may be x."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, memory: Tensor | None, lists: Lists, heads: int) -> Tensor:
        ctx.own = memory is None
        memory, width = (x, x.shape[1] // 3) if memory is None else (memory, x.shape[1])
        weights, totals = np.empty(heads * lists.counts.sum(), np.float32), np.empty((len(x), heads), np.float32)
        mixed, (forward, ctx.loop) = x.new_empty(len(x), width), _loops(heads, width // heads)
        forward(x, memory, *lists, weights, totals, mixed)
        ctx.save_for_backward(x, memory, mixed)
        ctx.arrays = *lists, weights, totals
        return mixed

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, memory, mixed = ctx.saved_tensors
        d_memory = torch.zeros_like(memory)
        d_x = d_memory if ctx.own else torch.empty_like(x)
        ctx.loop(x, memory, *ctx.arrays, mixed, gradient.contiguous(), d_x, d_memory)
        return d_x, None if ctx.own else d_memory, None, None


@cache
def _loops(heads: int, size: int) -> tuple[Loop, Loop]:
    """weights: one for each query, head and key, in that order. They are not divided by their `totals`."""
    width, scale = heads * size, np.float32(size**-0.5)

    def forward(
        x: Any, memory: Any, rows: Any, starts: Any, counts: Any, weights: Any, totals: Any, mixed: Any
    ) -> None:
        keys, values, at = memory.shape[1] - 2 * width, memory.shape[1] - width, 0
        for i in range(len(x)):
            seen, ahead = rows[starts[i] : starts[i] + counts[i]], i * len(memory) // len(x) + _AHEAD
            for column in range(0, width, size):
                prefetch(x, i + 4, column, size)
                prefetch(memory, ahead, keys + column, size)
                query = add_scaled(zeros(size), scale, load(x, i, column, size))
                scores, best = weights[at:], np.float32(-np.inf)
                for j in range(len(seen)):
                    scores[j] = dot(query, load(memory, seen[j], keys + column, size))
                    best = max(best, scores[j])
                for j in range(len(seen)):
                    scores[j] -= best
                at += len(seen)
        for j in range(len(weights)):
            weights[j] = exp(weights[j])
        at = 0
        for i in range(len(x)):
            seen, ahead = rows[starts[i] : starts[i] + counts[i]], i * len(memory) // len(x) + _AHEAD
            for head in range(heads):
                prefetch(memory, ahead, values + head * size, size)
                own, total, mixture = weights[at:], np.float32(1e-30), zeros(size)
                for j in range(len(seen)):
                    mixture = add_scaled(mixture, own[j], load(memory, seen[j], values + head * size, size))
                    total += own[j]
                store(mixed, i, head * size, add_scaled(zeros(size), np.float32(1) / total, mixture))
                totals[i, head] = total
                at += len(seen)

    def backward(
        x: Any, memory: Any, rows: Any, starts: Any, counts: Any, weights: Any, totals: Any, mixed: Any,
        d_mixed: Any, d_x: Any, d_memory: Any,
    ) -> None:  # fmt: skip
        at = 0
        for i in range(len(x)):
            seen, ahead = rows[starts[i] : starts[i] + counts[i]], i * len(memory) // len(x) + _AHEAD
            for head in range(heads):
                column = head * size
                key, value = memory.shape[1] - 2 * width + column, memory.shape[1] - width + column
                prefetch(x, i + 4, column, size)
                prefetch(mixed, i + 4, column, size)
                for place in (key, value):
                    prefetch(memory, ahead, place, size)
                    prefetch(d_memory, ahead, place, size)
                own, query, d_query = weights[at:], load(x, i, column, size), zeros(size)
                d_mixture = add_scaled(zeros(size), np.float32(1) / totals[i, head], load(d_mixed, i, column, size))
                mean = dot(d_mixture, load(mixed, i, column, size))
                for j in range(len(seen)):
                    row, weight = seen[j], own[j]
                    d_score = scale * weight * (dot(d_mixture, load(memory, row, value, size)) - mean)
                    d_query = add_scaled(d_query, d_score, load(memory, row, key, size))
                    store(d_memory, row, key, add_scaled(load(d_memory, row, key, size), d_score, query))
                    store(d_memory, row, value, add_scaled(load(d_memory, row, value, size), weight, d_mixture))
                store(d_x, i, column, d_query)
                at += len(seen)

    return Loop(forward), Loop(backward)
