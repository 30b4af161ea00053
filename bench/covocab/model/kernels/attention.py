"""Attention on packed tokens, with no padding and no mask: each query has a list of the keys that it sees."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from covocab.model.kernels import refuse_second_derivatives
from covocab.model.kernels.compiling import Loop
from covocab.model.kernels.vectors import exp, load, maximum, prefetch, store, sums, zeros

_AHEAD = 64  # keys; a sentence's rows are read in an order that the processor cannot foresee
_SPAN = 128  # columns; heads go together as far as three such vectors fit in the registers


class ListedAttention(torch.autograd.Function):
    """Query i sees the keys rows[starts[i] : starts[i] + counts[i]]. One that sees none gives zeros.

    query, key, value: (tokens, heads, size), contiguous float32. The backward pass is for whole sentences: the rows
    are 0, 1, 2 and so on, and a sentence's queries are neighbours that between them see all of its keys.
    """

    @staticmethod
    def forward(
        ctx: Any, query: Tensor, key: Tensor, value: Tensor, rows: Tensor, starts: Tensor, counts: Tensor
    ) -> Tensor:
        _, heads, size = query.shape
        mixed = torch.empty_like(query)
        weights, totals = query.new_empty(int(counts.sum()), heads), query.new_empty(len(query), heads)
        _loops(heads, size)[0](*_matrices(query, key, value, mixed), starts, counts, weights, totals, rows)
        ctx.save_for_backward(query, key, value, starts, counts, weights, totals)
        ctx.real_keys = len(rows)
        return mixed

    @staticmethod
    def backward(ctx: Any, d_mixed: Tensor) -> tuple[Tensor | None, ...]:
        refuse_second_derivatives()
        query, key, value, *lists = ctx.saved_tensors
        d_query, d_key, d_value = map(torch.empty_like, (query, key, value))
        d_key[ctx.real_keys :], d_value[ctx.real_keys :] = 0, 0
        matrices = _matrices(query, key, value, d_mixed.contiguous(), d_query, d_key, d_value)
        _loops(*query.shape[1:])[1](*matrices, *lists)
        return d_query, d_key, d_value, None, None, None


def _matrices(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().numpy().reshape(len(tensor), -1) for tensor in tensors]


@cache
def _loops(heads: int, size: int) -> tuple[Loop, Loop]:
    """weights: (each key of each query, heads). They are not divided by their `totals`: (queries, heads)."""
    scale = size**-0.5
    group = max(count for count in range(1, max(1, _SPAN // size) + 1) if heads % count == 0)
    span = group * size

    def forward(
        queries: Any, keys: Any, values: Any, mixed: Any, starts: Any, counts: Any, weights: Any, totals: Any, rows: Any
    ) -> None:
        at = 0
        for i in range(len(queries)):
            seen, ahead = rows[starts[i] : starts[i] + counts[i]], i * len(keys) // len(queries) + _AHEAD
            for head in range(0, heads, group):
                column = head * size
                prefetch(queries, i + 4, column, span)
                prefetch(keys, ahead, column, span)
                query, best = scale * load(queries, i, column, span), zeros(group) - np.inf
                for j in range(len(seen)):
                    score = sums(query * load(keys, seen[j], column, span), group)
                    store(weights, at + j, head, score)
                    best = maximum(best, score)
                for j in range(at, at + len(seen)):
                    store(weights, j, head, load(weights, j, head, group) - best)
            at += len(seen)
        flat, at = weights.reshape(-1), 0
        for j in range(len(flat)):
            flat[j] = exp(flat[j])
        for i in range(len(queries)):
            seen, ahead = rows[starts[i] : starts[i] + counts[i]], i * len(keys) // len(queries) + _AHEAD
            for head in range(0, heads, group):
                column = head * size
                prefetch(values, ahead, column, span)
                total, mixture = zeros(group) + 1e-30, zeros(span)
                for j in range(len(seen)):
                    weight = load(weights, at + j, head, group)
                    mixture = mixture + weight * load(values, seen[j], column, span)
                    total = total + weight
                store(mixed, i, column, mixture * (1 / total))
                store(totals, i, head, total)
            at += len(seen)

    def backward(
        queries: Any, keys: Any, values: Any, d_mixed: Any, d_queries: Any, d_keys: Any, d_values: Any,
        starts: Any, counts: Any, weights: Any, totals: Any,
    ) -> None:  # fmt: skip
        """A sentence goes query by query, and then key by key, so that each gradient is summed in registers."""
        shares, d_scores = np.empty((2, len(weights), group), np.float32)
        first, at = 0, 0
        while first < len(queries):
            stop, start, length, pairs = first, starts[first], 0, 0
            while stop < len(queries) and starts[stop] == start:
                stop, length, pairs = stop + 1, max(length, counts[stop]), pairs + counts[stop]
            for head in range(0, heads, group):
                column, place = head * size, 0
                for i in range(first, stop):
                    ahead = i * len(keys) // len(queries) + _AHEAD
                    prefetch(d_mixed, i + 4, column, span)
                    prefetch(values, ahead, column, span)
                    d_mixture, factor = load(d_mixed, i, column, span), 1 / load(totals, i, head, group)
                    mean = zeros(group)
                    for j in range(counts[i]):
                        share = factor * load(weights, at + place + j, head, group)
                        d_share = sums(d_mixture * load(values, start + j, column, span), group)
                        store(shares, place + j, 0, share)
                        store(d_scores, place + j, 0, d_share)
                        mean = mean + share * d_share
                    prefetch(queries, i + 16, column, span)
                    prefetch(keys, ahead, column, span)
                    d_query = zeros(span)
                    for j in range(counts[i]):
                        share, d_share = load(shares, place + j, 0, group), load(d_scores, place + j, 0, group)
                        d_score = scale * share * (d_share - mean)
                        store(d_scores, place + j, 0, d_score)
                        d_query = d_query + d_score * load(keys, start + j, column, span)
                    store(d_queries, i, column, d_query)
                    place += counts[i]
                for j in range(length):
                    prefetch(d_queries, first + j + 32, column, span)
                    prefetch(d_keys, start + j + 16, column, span)
                    prefetch(d_values, start + j + 16, column, span)
                    d_key, d_value, place = zeros(span), zeros(span), j
                    for i in range(first, stop):
                        if j < counts[i]:
                            d_key = d_key + load(d_scores, place, 0, group) * load(queries, i, column, span)
                            d_value = d_value + load(shares, place, 0, group) * load(d_mixed, i, column, span)
                        place += counts[i]
                    store(d_keys, start + j, column, d_key)
                    store(d_values, start + j, column, d_value)
            first, at = stop, at + pairs

    return Loop(forward), Loop(backward)
