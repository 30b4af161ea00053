"""Each compiled loop against PyTorch's own operations."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.functional import cross_entropy, scaled_dot_product_attention
from toys import CPU, toy_text

from covocab.model import layout
from covocab.model.attention import listed, within_sentences
from covocab.model.kernels.compiling import Loop
from covocab.model.kernels.dropout import masks
from covocab.model.kernels.logits import likeliest, to_gradient
from covocab.model.kernels.stream import CpuStream
from covocab.model.stream import Stream

SEEDS = st.integers(0, 999)
HEADS = st.sampled_from([(2, 8), (6, 37)])  # one group of heads; two, of a size that does not halve
NEAR = {"atol": 2e-4, "rtol": 1e-3}


def masked_attention(x, memory, heads, visible):
    parts = x.chunk(3, 1) if memory is None else (x, *memory.chunk(2, 1))
    by_head = (part.unflatten(1, (heads, -1)).transpose(0, 1) for part in parts)
    return scaled_dot_product_attention(*by_head, visible).transpose(0, 1).flatten(1)


def attention_inputs(shape, queries, keys, own):
    width = math.prod(shape)
    return 3 * torch.randn(queries, (3 if own else 1) * width), None if own else torch.randn(keys, 2 * width)


@given(HEADS, st.integers(1, 40), st.integers(1, 90), st.booleans(), SEEDS)
def test_attention_over_any_lists_equals_masked_attention(shape, queries, keys, own, seed):
    torch.manual_seed(seed)
    x, memory = attention_inputs(shape, queries, keys, own)
    visible = torch.rand(queries, queries if own else keys) < 0.4  # some queries see nothing
    counts = visible.sum(1)
    lists = listed(visible.nonzero()[:, 1].contiguous(), counts.cumsum(0) - counts, counts)
    torch.testing.assert_close(
        lists.attend(x, memory, shape[0]), masked_attention(x, memory, shape[0], visible), **NEAR
    )


@given(HEADS, st.integers(1, 9), st.sampled_from(["encoder", "decoder", "cross"]), SEEDS)
def test_attention_within_padded_sentences_has_the_gradients_of_masked_attention(shape, sentences, kind, seed):
    torch.manual_seed(seed)
    batch = layout.packed_batch(toy_text(sentences, seed=seed), toy_text(sentences, seed=seed + 1), CPU, 40)
    grids = batch.target.grid, batch.source.grid if kind == "cross" else batch.target.grid
    queries, keys = (grid.segments.flatten()[grid.cells] for grid in grids)
    visible = (queries[:, None] == keys) & (keys >= 0)
    x, memory = attention_inputs(shape, len(queries), len(keys), kind != "cross")
    found, back = within_sentences(*grids, causal=kind == "decoder").with_gradients(x, memory, shape[0])
    inputs, direction = [one for one in (x, memory) if one is not None], torch.randn_like(found)
    gradients = back(direction)[: len(inputs)]
    for one in inputs:
        one.requires_grad_()
    expected = masked_attention(x, memory, shape[0], visible.tril() if kind == "decoder" else visible)
    torch.testing.assert_close(
        (found, *gradients), (expected, *torch.autograd.grad(expected, inputs, direction)), **NEAR
    )


@given(st.integers(1, 30), st.integers(8, 150), st.sampled_from([0, 0.3]), st.booleans(), st.booleans(), SEEDS)
def test_a_cpus_stream_equals_the_plain_one_that_drops_the_same_units(tokens, width, rate, bias, pre_norm, seed):
    torch.manual_seed(seed)
    norms = nn.ModuleList(nn.LayerNorm(width, eps=1e-6, bias=bias) for _ in range(3))
    expand, contract = nn.Linear(width, 20, bias), nn.Linear(20, width, bias)
    for parameter in norms.parameters():
        nn.init.normal_(parameter)
    x, direction = torch.randn(tokens, width, requires_grad=True), torch.randn(tokens, width)
    inputs = [x, *norms[: 2 + pre_norm].parameters(), *expand.parameters(), *contract.parameters()]
    with torch.random.fork_rng([]):
        kept = masks(3, tokens, width, rate)

    class Plain(Stream):
        def _dropped(self, x):
            return x * torch.from_numpy(kept.pop(0)) / (1 - rate) if rate else x

    both = []
    for kind in (CpuStream, Plain):
        stream = kind(x.clone(), list(norms), pre_norm, rate)
        for _ in range(2):
            stream.linear(expand).relu().linear(contract).add()
        both.append((result := stream.result(), *torch.autograd.grad(result, inputs, direction)))
    torch.testing.assert_close(*both, **NEAR)


@given(st.integers(1, 700), st.sampled_from([0.0, 0.1]), st.sampled_from([0.1, 3, 200]), SEEDS)
def test_the_loss_and_its_gradient_are_right_however_far_the_logits_spread(size, smoothing, spread, seed):
    torch.manual_seed(seed)
    logits, labels, weights = spread * torch.randn(4, size), torch.randint(size, (4,)), torch.tensor([1.0, 0, 1, 1])
    exact = logits.double().requires_grad_()
    expected = cross_entropy(exact, labels, reduction="none", label_smoothing=smoothing) @ weights.double()
    assert to_gradient(logits, labels, weights, smoothing) == pytest.approx(expected.item(), rel=1e-5, abs=1e-4)
    torch.testing.assert_close(logits, torch.autograd.grad(expected, exact)[0].float(), atol=1e-6, rtol=1e-5)


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("place", [0, 70, 199])
def test_a_logit_that_is_not_finite_spoils_the_gradient_so_that_the_update_is_skipped(value, place):
    logits = torch.zeros(1, 200)
    logits[0, place] = value
    to_gradient(logits, torch.tensor([5]), torch.ones(1), 0.0)
    assert logits.isnan().all()


@given(st.integers(12, 1500), st.integers(1, 8), st.integers(0, 3), SEEDS)
def test_the_likeliest_words_are_the_top_of_the_log_softmax_without_the_banned(size, count, bans, seed):
    torch.manual_seed(seed)
    logits, gains, words = 5 * torch.randn(3, size), torch.empty(3, count), torch.empty(3, count, dtype=torch.long)
    banned = logits[0].topk(bans).indices
    expected = logits.log_softmax(1).index_fill(1, banned, -math.inf).topk(count)
    likeliest(logits, banned, gains, words)
    torch.testing.assert_close((gains, words), tuple(expected))


def times(factor):
    return Loop(lambda x: factor * x)


def test_a_loop_is_compiled_once_and_never_taken_for_one_with_other_constants(own_cache):
    assert [times(factor)(5) for factor in (2, 3)] == [10, 15]
    written = {path: path.stat().st_mtime_ns for path in own_cache.rglob("*.nbc")}
    assert len(written) == 2 and times(2)(7) == 14
    assert {path: path.stat().st_mtime_ns for path in own_cache.rglob("*.nbc")} == written
