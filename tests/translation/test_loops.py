"""Each compiled loop against PyTorch's own operations."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.functional import cross_entropy, scaled_dot_product_attention

from covocab.translation import kernels
from covocab.translation.attention import listed
from covocab.translation.cpu.compiling import Loop
from covocab.translation.cpu.logits import likeliest, to_gradient

SEEDS = st.integers(0, 999)


def assert_same_with_gradients(found, expected, inputs):
    direction = torch.randn_like(expected)
    both = [(one, *torch.autograd.grad(one, inputs, direction.clone())) for one in (found, expected)]
    torch.testing.assert_close(*both, atol=2e-4, rtol=1e-3)


@given(st.sampled_from([(2, 8), (3, 21)]), st.integers(1, 40), st.integers(1, 90), st.booleans(), SEEDS)
def test_attention_over_any_lists_equals_masked_attention(shape, queries, keys, own, seed):
    torch.manual_seed(seed)
    (heads, size), keys = shape, queries if own else keys
    x = (3 * torch.randn(queries, (3 if own else 1) * heads * size)).requires_grad_()
    memory = None if own else torch.randn(keys, 2 * heads * size, requires_grad=True)
    visible = torch.rand(queries, keys) < 0.4  # some queries see nothing
    counts = visible.sum(1)
    lists = listed(visible.nonzero()[:, 1].contiguous(), counts.cumsum(0) - counts, counts)
    parts = x.chunk(3, 1) if own else (x, *memory.chunk(2, 1))
    plain = scaled_dot_product_attention(*(part.view(-1, heads, size).transpose(0, 1) for part in parts), visible)
    inputs = [x] if own else [x, memory]
    assert_same_with_gradients(lists.attend(x, memory, heads), plain.transpose(0, 1).flatten(1), inputs)


@given(st.integers(1, 30), st.integers(8, 150), st.sampled_from([0, 0.3]), st.booleans(), SEEDS)
def test_the_fused_norm_equals_its_three_steps(tokens, width, rate, bias, seed):
    torch.manual_seed(seed)
    x, change = (torch.randn(tokens, width, requires_grad=True) for _ in range(2))
    norm = nn.LayerNorm(width, eps=1e-6, bias=bias)
    for parameter in norm.parameters():
        nn.init.normal_(parameter)
    with torch.random.fork_rng([]):
        total = x + kernels.dropout(change, rate)
    found = torch.stack(kernels.add_and_norm(x, change.clone(), rate, norm))
    assert_same_with_gradients(found, torch.stack([total, norm(total)]), [x, change, *norm.parameters()])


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
