import math

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy, gelu
from toys import CPU, plain_log_probabilities, plain_logits, toy_model, toy_text, use_cpu_forms

from covocab.experiment.held_out import sentence_bits
from covocab.model import layout
from covocab.model.device import claim
from covocab.model.dropout import dropout
from covocab.model.loss import batch_loss
from covocab.model.recipe import preset
from covocab.model.transformer import Layer, Transformer, rotate

SOURCE, TARGET = toy_text(110, seed=1), toy_text(110, seed=2)
PAIRS = list(zip(SOURCE.tolist(), TARGET.tolist(), strict=True))


def loss_and_gradient(model, loss):
    return loss.item(), torch.cat([part.flatten() for part in torch.autograd.grad(loss, list(model.parameters()))])


@pytest.mark.parametrize("name", ["small", "base"])
def test_every_fast_path_gives_the_loss_and_gradients_of_pytorchs_own_layers(name, monkeypatch):
    model = toy_model(name)
    plain = sum(
        cross_entropy(plain_log_probabilities(model, s, t), torch.tensor(t), reduction="sum", label_smoothing=0.1)
        for s, t in PAIRS
    )
    expected = loss_and_gradient(model, plain)
    batches = layout.batch(SOURCE, TARGET, CPU), layout.packed_batch(SOURCE, TARGET, CPU, 700)
    assert not batches[1].weights.all()  # it has padding
    for tuned in (True, False):
        use_cpu_forms(monkeypatch, tuned)
        for batch in batches:
            loss, gradient = loss_and_gradient(model, batch_loss(model, batch))
            assert loss == pytest.approx(expected[0], rel=1e-5)
            torch.testing.assert_close(gradient, expected[1], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("kind", [torch.float32, torch.float64])
def test_plain_operations_added_to_the_model_get_the_gradients_of_the_plain_model(kind, monkeypatch):
    """A GELU and a scale in each layer, and a cap on the logits."""
    model, logits, few = toy_model().to(kind), Transformer.logits, np.arange(8)
    monkeypatch.setattr(Layer, "feed_forward", lambda self, x: self.contract(0.5 * gelu(self.expand(x))))
    monkeypatch.setattr(Transformer, "logits", lambda self, states: 3 * (logits(self, states) / 3).tanh())
    plain = sum(
        cross_entropy(
            3 * (plain_logits(model, s, t, lambda x: 0.5 * gelu(x)) / 3).tanh(),
            torch.tensor(t),
            reduction="sum",
            label_smoothing=0.1,
        )
        for s, t in PAIRS[:8]
    )
    found = batch_loss(model, layout.batch(SOURCE.take(few), TARGET.take(few), CPU))
    torch.testing.assert_close(loss_and_gradient(model, found), loss_and_gradient(model, plain), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("width", [16, 14])  # heads of an even and an odd size
def test_with_rotary_positions_a_score_depends_on_the_distance_alone(width):
    model, (query, key) = toy_model(width=width), torch.randn(2, 1, 2, width // 2)

    def score(*positions):
        rotations = (model.rotation(torch.tensor([position])) for position in positions)
        return torch.linalg.vecdot(*map(rotate, (query, key), rotations))

    torch.testing.assert_close((score(3, 1), score(9, 9)), (score(42, 40), torch.linalg.vecdot(query, key)))
    assert not torch.allclose(score(3, 1), score(1, 3))


def test_with_zero_outputs_each_layer_starts_as_the_identity():
    model, batch = Transformer(preset("tiny", zero_outputs=True), 12, 12), layout.batch(SOURCE, TARGET, CPU)
    model.initialise(1, *[list(map(str, range(12)))] * 2)
    through_layers = model.eval()(batch)
    model.decoder = torch.nn.ModuleList()
    assert torch.equal(through_layers, model(batch))


@pytest.mark.parametrize("token", [-1, 10**6])
def test_a_token_outside_the_vocabulary_is_refused(token):
    side = layout.side(SOURCE, CPU)
    side.ids[3] = token
    with pytest.raises(IndexError):
        toy_model().encode(side)


def test_bits_are_the_unsmoothed_cross_entropy_with_the_end_mark():
    model = toy_model().eval()
    expected = [
        -plain_log_probabilities(model, s, t)[range(len(t)), t].sum().item() / math.log(2) for s, t in PAIRS[:9]
    ]
    assert sentence_bits(model, SOURCE, TARGET)[:9].tolist() == pytest.approx(expected, rel=1e-4)


def test_compared_models_start_alike_wherever_they_have_the_same_row_or_layer():
    small, large, other = (Transformer(preset("tiny"), size, 2) for size in (2, 3, 2))
    small.initialise(1, ["a", "b"], ["x", "y"])
    large.initialise(1, ["c", "b", "a"], ["x", "y"])
    other.initialise(2, ["a", "b"], ["x", "y"])
    assert torch.equal(small.source_embedding, large.source_embedding[[2, 1]])
    assert torch.equal(small.decoder[1].expand.weight, large.decoder[1].expand.weight)
    assert not torch.equal(small.source_embedding, other.source_embedding)


def test_pooled_dropout_keeps_the_rate_and_the_mean_and_varies():
    torch.manual_seed(0)
    first, second = (dropout(torch.ones(500, 100), 0.2) for _ in range(2))
    assert (first == 0).float().mean() == pytest.approx(0.2, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.02) and not torch.equal(first, second)


def test_a_seed_drops_the_same_units_whether_or_not_the_processor_pads_its_batches(monkeypatch):
    model, sizes, losses = toy_model(dropout=0.3), set(), []
    for pads, seed in [(False, 1), (True, 1), (True, 2)]:
        monkeypatch.setattr(layout, "compiles_kernels", lambda device, pads=pads: pads)
        torch.manual_seed(seed)
        sizes.add(len((batch := layout.batch(SOURCE, TARGET, CPU)).target.ids))
        losses.append(batch_loss(model, batch).item())
    assert len(sizes) == 2 and losses[0] == pytest.approx(losses[1], rel=1e-5) != losses[2]


@pytest.mark.parametrize("shape", [(1024, 128, 512), (128, 1024, 384), (256, 4000, 128)])
def test_products_keep_float32_precision_whichever_library_is_chosen(shape):
    claim(CPU)
    left, right = torch.randn(shape[:2]), torch.randn(shape[1:])
    assert (left @ right - left.double() @ right.double()).abs().max() < 1e-3  # bfloat16 is off by 0.1 or more


def test_the_base_preset_has_the_parameters_of_an_untied_transformer_base():
    with torch.device("meta"):
        ours, theirs = Transformer(preset("base"), 100, 70), torch.nn.Transformer(batch_first=True)
    layers = sum(p.numel() for part in (theirs.encoder.layers, theirs.decoder.layers) for p in part.parameters())
    assert sum(p.numel() for p in ours.parameters()) == layers + 512 * (100 + 70 + 70) + 70
