from itertools import product

import numpy as np
import pytest
import torch
from toys import plain_log_probabilities, toy_model, toy_text, use_cpu_forms

from covocab.model.search import length_limits, translate


@torch.no_grad()
def plain_beam(model, source, beam, limit, banned=()):
    """Marian's search, one sentence at a time and with no cache."""
    alive, finished = [(0.0, [])], []
    for length in range(1, limit + 1):
        grown = [
            (score + gain, [*tokens, word])
            for score, tokens in alive
            for word, gain in enumerate(plain_log_probabilities(model, source, [*tokens, 0])[-1].tolist())
            if word not in banned
        ]
        kept = sorted(grown, reverse=True)[: beam - len(finished)]
        finished += [(score / length, tokens) for score, tokens in kept if tokens[-1] == 0 or length == limit]
        alive = [(score, tokens) for score, tokens in kept if tokens[-1] != 0]
    return [token for token in max(finished)[1] if token]


@pytest.mark.parametrize(("name", "beam"), [("small", 1), ("small", 4), ("base", 3)])
def test_cached_batched_search_equals_a_plain_one(name, beam, monkeypatch):
    model, source = toy_model(name, size=6, tied_output=False, layers=1).eval(), toy_text(12, size=6)
    limits = np.arange(12) % 9 + 2
    expected = [plain_beam(model, one, beam, limit, [1]) for one, limit in zip(source.tolist(), limits, strict=True)]
    for tuned in (True, False):
        use_cpu_forms(monkeypatch, tuned)
        assert translate(model, source, beam, [1], limits) == expected
    assert len({len(tokens) for tokens in expected}) > 2


@torch.no_grad()
def test_a_wide_beam_equals_exhaustive_search():
    model, source = toy_model(size=4, seed=3, layers=1, tied_output=False).eval(), toy_text(3, size=4)
    every = [[*start, 0] for n in range(3) for start in product([1, 2, 3], repeat=n)] + [
        *map(list, product([1, 2, 3], repeat=3))
    ]
    for one, found in zip(source.tolist(), translate(model, source, 64, limits=np.full(3, 3)), strict=True):
        best = max(every, key=lambda t, one=one: plain_log_probabilities(model, one, t)[range(len(t)), t].mean())
        assert found == [token for token in best if token]


def test_long_outputs_outgrow_the_cache_and_are_the_same_in_every_form(monkeypatch):
    model, source, limits = toy_model(tied_output=False).eval(), toy_text(30, longest=3), np.full(30, 25)
    expected = translate(model, source, 4, [0], limits)
    assert expected[0] == plain_beam(model, source.tolist()[0], 4, 25, [0]) and {*map(len, expected)} == {25}
    use_cpu_forms(monkeypatch, False)
    assert translate(model, source, 4, [0], limits) == expected
    model.recipe = model.recipe.model_copy(update={"precision": "bfloat16"})
    assert np.mean(np.array(translate(model, source, 4, [0], limits))[:, 0] == np.array(expected)[:, 0]) > 0.7


def test_output_stops_at_three_times_the_longest_source_of_its_64():
    assert length_limits(np.array([9] + [2] * 63 + [5])).tolist() == [27] + [15] * 64
