import io
from itertools import islice, pairwise
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toys import toy_model, toy_text

from covocab.base.errors import CaseError
from covocab.model.batches import by_length, training_batches
from covocab.model.optimizer import Optimizer, orthogonalise, rate_factor
from covocab.model.recipe import preset
from covocab.model.training import Training


def training(name="small", **changes):
    settings = {"batch_tokens": 60, "updates": 12, "validate_every": 2, "dropout": 0.1, "warmup": 2} | changes
    return Training(toy_model(name, **settings), toy_text(40), toy_text(40, seed=1), seed=5)


def weights(model):
    return torch.cat([parameter.detach().flatten() for parameter in model.parameters()])


by_weights = SimpleNamespace(
    bpc=lambda model: (weights(model).sum().item(), 0), chrf=lambda model: weights(model).std().item()
)


@pytest.mark.parametrize("name", ["small", "base"])
def test_a_saved_state_goes_on_exactly(name):
    whole = training(name)
    list(whole.run(by_weights))
    first = training(name)
    list(islice(first.run(by_weights), 5))
    torch.save(first.state_dict(), saved := io.BytesIO())
    second = training(name)
    second.load_state_dict(torch.load(io.BytesIO(saved.getvalue()), weights_only=True))
    list(second.run(by_weights))
    assert torch.equal(weights(second.model), weights(whole.model)) and second.history.update == whole.history.update
    assert second.history.best == whole.history.best
    assert all(torch.equal(weights(second.best[name]), weights(whole.best[name])) for name in whole.best)


@pytest.mark.parametrize(
    ("select_by", "last", "translators"),
    [("bpc", 4, {"bpc": 2}), ("chrf", 6, {"bpc": 2, "chrf": 4}), ("piece-chrf", 6, {"chrf": 4})],
)
def test_each_measure_keeps_its_best_checkpoint_until_patience_ends(select_by, last, translators):
    run, seen = training(updates=99, validate_every=1, patience=2, select_by=select_by), {}
    bpc, chrf = [None, 3, 1, 2, 3, 4, 5], [None, 1, 2, 3, 9, 8, 7]

    def validate(model):
        seen[run.history.update] = weights(model)
        return bpc[run.history.update], 0

    list(run.run(SimpleNamespace(bpc=validate, chrf=lambda model: chrf[run.history.update])))
    assert (run.history.update, run.history.best["bpc"].update, run.translators) == (last, 2, list(translators))
    assert all(torch.equal(weights(run.best[measure]), seen[update]) for measure, update in translators.items())


def test_the_average_follows_the_papers_rule():
    run = training("base", learning_rate=0.1)
    expected = weights(run.model)
    for history in run.run(by_weights):
        expected += max(1e-4, 9 / (history.update + 10)) * (weights(run.model) - expected)
    torch.testing.assert_close(weights(run.average), expected)


@pytest.mark.parametrize("name", ["small", "base"])
def test_a_non_finite_gradient_changes_nothing(name):
    model = toy_model(name, warmup=1)
    optimizer, before = Optimizer(model), weights(model)
    for bad, skipped in ((torch.nan, 1), (torch.inf, 1), (1.0, 0)):
        for parameter in model.parameters():
            parameter.grad = torch.ones_like(parameter)
        model.encoder[0].expand.weight.grad[0, 0] = bad
        assert optimizer.step(1) == skipped
        assert torch.equal(weights(model), before) == bool(skipped) and weights(model).isfinite().all()


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_weight_decay_shrinks_matrices_at_their_own_rate_and_leaves_gains_alone(optimizer):
    model = toy_model(optimizer=optimizer, warmup=1, learning_rate=0.2, muon_rate=0.4, weight_decay=0.5)
    layer = model.encoder[0]
    shares = {
        model.source_embedding: 0.9,
        layer.expand.weight: 0.8 if optimizer == "muon" else 0.9,
        layer.norms[0].weight: 1,
    }
    expected = [share * parameter.detach() for parameter, share in shares.items()]
    for parameter in model.parameters():
        parameter.grad = torch.zeros_like(parameter)
    Optimizer(model).step(1)
    torch.testing.assert_close(list(shares), expected)


def test_divergence_is_an_error():
    with pytest.raises(CaseError, match="diverged"):
        list(training().run(SimpleNamespace(bpc=lambda model: (float("nan"), 0))))


def test_the_base_schedule_is_the_papers():
    for update in (1, 8000, 16_000, 64_000):
        assert rate_factor(preset("base"), update) == pytest.approx(min(update / 16_000, (16_000 / update) ** 0.5))


def test_the_linear_schedule_rises_to_its_peak_and_falls_in_equal_steps():
    recipe = preset("small", warmup=2, updates=5)
    assert [rate_factor(recipe, update) for update in range(1, 6)] == [0.5, 1, 0.75, 0.5, 0.25]


@pytest.mark.parametrize("shape", [(2, 8, 20), (2, 20, 8)])
def test_steps_on_the_gram_matrix_equal_plain_newton_schulz(shape):
    x = torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    u, s, v = torch.linalg.svd(x, full_matrices=False)
    s = s / (s**4).sum(1, keepdim=True) ** 0.25
    for _ in range(3):
        s = 3.4445 * s - 4.775 * s**3 + 2.0315 * s**5
    torch.testing.assert_close(orthogonalise(x), u * s[:, None] @ v)


@given(st.lists(st.integers(1, 30), min_size=1, max_size=50), st.integers(1, 90), st.integers(0, 70))
def test_an_epoch_has_each_sentence_once_and_can_start_anywhere(lengths, tokens, done):
    lengths = np.array(lengths)
    epoch = list(islice(training_batches(lengths, tokens, 1), len(by_length(lengths, tokens))))
    assert sorted(np.concatenate(epoch)) == list(range(len(lengths)))
    assert all(lengths[batch].sum() <= tokens or len(batch) == 1 for batch in epoch)
    later = next(islice(training_batches(lengths, tokens, 1), done, None))
    assert later.tolist() == next(training_batches(lengths, tokens, 1, done)).tolist()


@given(st.lists(st.integers(1, 30), min_size=1, max_size=50), st.integers(1, 90), st.integers(0, 70))
def test_mixed_batches_are_full_go_through_whole_epochs_and_can_start_anywhere(lengths, tokens, done):
    lengths, count = np.array(lengths), len(lengths)
    batches = list(islice(training_batches(lengths, tokens, 1, mixed=True), 100))
    assert (np.sort(np.concatenate(batches)[: 2 * count].reshape(2, count)) == np.arange(count)).all()
    for batch, following in pairwise(batches):
        assert lengths[batch].sum() <= tokens or len(batch) == 1
        assert lengths[batch].sum() + lengths[following[0]] > tokens
    assert next(training_batches(lengths, tokens, 1, done, mixed=True)).tolist() == batches[done].tolist()
