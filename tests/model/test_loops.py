"""Each compiled loop against PyTorch's own operations."""

import math
from functools import partial

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy, scaled_dot_product_attention
from toys import CPU, toy_text

from covocab.model import layout, loss
from covocab.model.attention import Listed, within_sentences
from covocab.model.kernels.compiling import Loop
from covocab.model.kernels.logits import likeliest

SEEDS = st.integers(0, 999)
HEADS = st.sampled_from([(2, 8), (6, 37)])  # one group of heads; two, of a size that does not halve
NEAR = {"atol": 2e-4, "rtol": 1e-3}


def masked_attention(query, key, value, visible):
    by_head = (part.transpose(0, 1) for part in (query, key, value))
    return scaled_dot_product_attention(*by_head, visible).transpose(0, 1)


def attention_inputs(shape, queries, keys):
    return [(spread * torch.randn(n, *shape)).requires_grad_() for spread, n in [(3, queries), (1, keys), (1, keys)]]


def sentences_and_mask(batch, kind):
    sides = batch.target.placement, (batch.source if kind == "cross" else batch.target).placement
    queries, keys = (side.segments.flatten()[side.cells] for side in sides)
    visible = (queries[:, None] == keys) & (keys >= 0)
    return within_sentences(*sides, causal=kind == "decoder"), visible.tril() if kind == "decoder" else visible


def assert_same_with_gradients(found, expected, inputs):
    """The first goes backward twice."""
    direction = torch.randn_like(expected)
    gradients = torch.autograd.grad(expected, inputs, direction)
    for _ in range(2):
        own = torch.autograd.grad(found, inputs, direction, retain_graph=True)
        torch.testing.assert_close((found, *own), (expected, *gradients), **NEAR)


@given(HEADS, st.integers(1, 40), st.integers(1, 90), SEEDS)
def test_attention_over_any_lists_equals_masked_attention(shape, queries, keys, seed):
    torch.manual_seed(seed)
    inputs, visible = attention_inputs(shape, queries, keys), torch.rand(queries, keys) < 0.4
    visible[range(queries), torch.randint(keys, (queries,))] = True
    counts = visible.sum(1)
    lists = Listed(visible.nonzero()[:, 1].contiguous(), counts.cumsum(0) - counts, counts)
    with torch.no_grad():
        torch.testing.assert_close(lists.attend(*inputs), masked_attention(*inputs, visible), **NEAR)
    assert_same_with_gradients(lists.attend(*inputs), masked_attention(*inputs, visible), inputs)


@given(HEADS, st.integers(1, 9), st.sampled_from(["encoder", "decoder", "cross"]), SEEDS)
def test_attention_within_padded_sentences_has_the_gradients_of_masked_attention(shape, sentences, kind, seed):
    torch.manual_seed(seed)
    batch = layout.packed_batch(toy_text(sentences, seed=seed), toy_text(sentences, seed=seed + 1), CPU, 40)
    sight, visible = sentences_and_mask(batch, kind)
    inputs = attention_inputs(shape, *visible.shape)
    found = sight.attend(*inputs)
    assert "ListedAttention" in found.grad_fn.name()
    assert_same_with_gradients(found, masked_attention(*inputs, visible), inputs)


EDITS = {
    "inputs with gaps": lambda attend, *parts: attend(*(part.repeat_interleave(2, 2)[..., ::2] for part in parts)),
    "one head's keys for all": lambda attend, q, k, v: attend(q, k[:, :1].expand_as(k), v),
    "narrower values": lambda attend, q, k, v: attend(q, k, v[..., :3]),
    "keys that are the values": lambda attend, q, k, v: attend(q, k, k) + v.sum(),
    "a result changed in place": lambda attend, *parts: attend(*parts).mul_(3).tanh_(),
    "a gradient with gaps": lambda attend, *parts: attend(*parts).sum(2),
    "float64": lambda attend, *parts: attend(*(part.double() for part in parts)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_attention_stays_right_whatever_the_layer_does_around_it(edit):
    torch.manual_seed(0)
    sight, visible = sentences_and_mask(layout.batch(toy_text(5), toy_text(5, seed=1), CPU), "cross")
    inputs, real = attention_inputs((2, 8), *visible.shape), visible.any(1)
    found, expected = (EDITS[edit](one, *inputs) for one in (sight.attend, partial(masked_attention, visible=visible)))
    assert_same_with_gradients(found[real], expected[real], inputs)


def test_a_loop_refuses_what_it_would_get_wrong():
    sight, visible = sentences_and_mask(layout.batch(toy_text(5), toy_text(5), CPU), "encoder")
    query, key, value = attention_inputs((2, 8), *visible.shape)
    with pytest.raises(IndexError):
        sight.attend(query, key[:3], value[:3])
    logits, weights = torch.randn(2, 5, requires_grad=True), torch.ones(2)
    with pytest.raises(IndexError):
        loss.cross_entropy(logits, torch.tensor([0, 5]), weights, 0)
    results = sight.attend(query, key, value).sum(), loss.cross_entropy(logits, torch.tensor([0, 4]), weights, 0)
    for result, given_to_it in zip(results, (query, logits), strict=True):
        with pytest.raises(NotImplementedError, match="second derivative"):
            torch.autograd.grad(result, given_to_it, create_graph=True, retain_graph=True)
        with torch.no_grad():
            given_to_it += 1
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            result.backward()


@given(st.integers(1, 700), st.sampled_from([0.0, 0.1]), st.sampled_from([0.1, 3, 200]), SEEDS)
def test_the_loss_and_its_gradient_are_right_however_far_the_logits_spread(size, smoothing, spread, seed):
    torch.manual_seed(seed)
    logits = (spread * torch.randn(size, 4)).requires_grad_().T  # not contiguous
    labels, weights = torch.randint(size, (4,)), torch.tensor([1.0, 0, 1, 1])
    expected = (
        3 * cross_entropy(logits.double(), labels, reduction="none", label_smoothing=smoothing) @ weights.double()
    )
    (gradient,) = torch.autograd.grad(expected, logits)
    for kind in (torch.float32, torch.float64):
        found = loss.cross_entropy(logits.to(kind), labels, weights, smoothing).mul_(3)
        assert found.item() == pytest.approx(expected.item(), rel=1e-5, abs=3e-4)
        for _ in range(2):
            own = torch.autograd.grad(found, logits, retain_graph=True)[0]
            torch.testing.assert_close(own, gradient, atol=3e-6, rtol=1e-5)


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("place", [0, 70, 199])
def test_a_logit_that_is_not_finite_spoils_the_gradient_so_that_the_update_is_skipped(value, place):
    logits = torch.zeros(1, 200)
    logits[0, place] = value
    loss.cross_entropy(logits.requires_grad_(), torch.tensor([5]), torch.ones(1), 0.0).backward()
    assert logits.grad.isnan().all()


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
