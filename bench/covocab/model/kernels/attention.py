"""Attention on packed tokens, with no padding and no mask: each query has a list of the keys that it sees."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from covocab.base.ragged import Ints
from covocab.model.kernels.compiling import Loop
from covocab.model.kernels.vectors import exp, load, maximum, prefetch, store, sums, zeros

_AHEAD = 64  # keys; a sentence's rows are read in an order that the processor cannot foresee
_SPAN = 128  # columns; heads go together as far as three such vectors fit in the registers


class Lists(NamedTuple):
    """Query i sees the keys rows[starts[i] : starts[i] + counts[i]]. One that sees none gives zeros."""

    rows: Ints
    starts: Ints
    counts: Ints

    def attend(self, x: Tensor, memory: Tensor | None, heads: int) -> Tensor:
        return self._forward(x, memory, heads)[0]

    def _forward(self, x: Tensor, memory: Tensor | None, heads: int) -> tuple[Tensor, tuple[Any, ...]]:
        """The result, and the arrays that the backward loop shares."""
        memory, width = (x, x.shape[1] // 3) if memory is None else (memory, x.shape[1])
        weights, totals = (np.empty((count, heads), np.float32) for count in (self.counts.sum(), len(self.counts)))
        mixed = x.new_empty(len(totals), width)
        shared = x.numpy(), memory.numpy(), self.starts, self.counts, weights, totals, mixed.numpy()
        _loops(heads, width // heads)[0](*shared, self.rows)
        return mixed, shared


class Sentences(Lists):
    """The rows are 0, 1, 2 and so on. A sentence's queries are neighbours, and between them see all of its keys."""

    def with_gradients(
        self, x: Tensor, memory: Tensor | None, heads: int
    ) -> tuple[Tensor, Callable[[Tensor], tuple[Tensor, Tensor | None]]]:
        """The result, and the function from its gradient to those of x and the memory."""
        mixed, shared = self._forward(x, memory, heads)

        def back(d_mixed: Tensor) -> tuple[Tensor, Tensor | None]:
            d_x, d_memory = torch.empty_like(x), None if memory is None else torch.empty_like(memory)
            d_keys = (d_x if d_memory is None else d_memory).numpy()
            d_keys[len(self.rows) :] = 0
            _loops(heads, mixed.shape[1] // heads)[1](*shared, d_mixed, d_x, d_keys)
            return d_x, d_memory

        return mixed, back


@cache
def _loops(heads: int, size: int) -> tuple[Loop, Loop]:
    """Queries are the first columns of x. Keys and values are the last columns of the memory, which may be x.

    weights: (each key of each query, heads). They are not divided by their `totals`: (queries, heads).
    """
    width, scale = heads * size, size**-0.5
    group = max(count for count in range(1, max(1, _SPAN // size) + 1) if heads % count == 0)
    span = group * size

    def forward(
        x: Any, memory: Any, starts: Any, counts: Any, weights: Any, totals: Any, mixed: Any, rows: Any
    ) -> None:
        keys, values, at = memory.shape[1] - 2 * width, memory.shape[1] - width, 0
        for i in range(len(x)):
            seen, ahead = rows[starts[i] : starts[i] + counts[i]], i * len(memory) // len(x) + _AHEAD
            for head in range(0, heads, group):
                column = head * size
                prefetch(x, i + 4, column, span)
                prefetch(memory, ahead, keys + column, span)
                query, best = scale * load(x, i, column, span), zeros(group) - np.inf
                for j in range(len(seen)):
                    score = sums(query * load(memory, seen[j], keys + column, span), group)
                    store(weights, at + j, head, score)
                    best = maximum(best, score)
                for j in range(at, at + len(seen)):
                    store(weights, j, head, load(weights, j, head, group) - best)
            at += len(seen)
        flat, at = weights.reshape(-1), 0
        for j in range(len(flat)):
            flat[j] = exp(flat[j])
        for i in range(len(x)):
            seen, ahead = rows[starts[i] : starts[i] + counts[i]], i * len(memory) // len(x) + _AHEAD
            for head in range(0, heads, group):
                column = head * size
                prefetch(memory, ahead, values + column, span)
                total, mixture = zeros(group) + 1e-30, zeros(span)
                for j in range(len(seen)):
                    weight = load(weights, at + j, head, group)
                    mixture = mixture + weight * load(memory, seen[j], values + column, span)
                    total = total + weight
                store(mixed, i, column, mixture * (1 / total))
                store(totals, i, head, total)
            at += len(seen)

    def backward(
        x: Any, memory: Any, starts: Any, counts: Any, weights: Any, totals: Any, mixed: Any,
        d_mixed: Any, d_x: Any, d_memory: Any,
    ) -> None:  # fmt: skip
        """A sentence goes query by query, and then key by key, so that each gradient is summed in registers."""
        shares, d_scores = np.empty((2, len(weights), group), np.float32)
        first, at = 0, 0
        while first < len(x):
            stop, start, length, pairs = first, starts[first], 0, 0
            while stop < len(x) and starts[stop] == start:
                stop, length, pairs = stop + 1, max(length, counts[stop]), pairs + counts[stop]
            for head in range(0, heads, group):
                column, place = head * size, 0
                key, value = memory.shape[1] - 2 * width + column, memory.shape[1] - width + column
                for i in range(first, stop):
                    ahead = i * len(memory) // len(x) + _AHEAD
                    prefetch(mixed, i + 4, column, span)
                    prefetch(d_mixed, i + 4, column, span)
                    prefetch(memory, ahead, value, span)
                    d_mixture, factor = load(d_mixed, i, column, span), 1 / load(totals, i, head, group)
                    mean, d_query = sums(d_mixture * load(mixed, i, column, span), group), zeros(span)
                    for j in range(counts[i]):
                        share = factor * load(weights, at + place + j, head, group)
                        d_share = sums(d_mixture * load(memory, start + j, value, span), group)
                        store(shares, place + j, 0, share)
                        store(d_scores, place + j, 0, scale * share * (d_share - mean))
                    prefetch(x, i + 16, column, span)
                    prefetch(memory, ahead, key, span)
                    for j in range(counts[i]):
                        d_query = d_query + load(d_scores, place + j, 0, group) * load(memory, start + j, key, span)
                    store(d_x, i, column, d_query)
                    place += counts[i]
                for j in range(length):
                    prefetch(d_x, first + j + 32, column, span)
                    for part in (key, value):
                        prefetch(d_memory, start + j + 16, part, span)
                    d_key, d_value, place = zeros(span), zeros(span), j
                    for i in range(first, stop):
                        if j < counts[i]:
                            d_key = d_key + load(d_scores, place, 0, group) * load(x, i, column, span)
                            d_value = d_value + load(shares, place, 0, group) * load(d_mixed, i, column, span)
                        place += counts[i]
                    store(d_memory, start + j, key, d_key)
                    store(d_memory, start + j, value, d_value)
            first, at = stop, at + pairs

    return Loop(forward), Loop(backward)
