"""What a CPU can check of the step that GPUs take."""

from itertools import islice

import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from toys import CPU, toy_model, toy_text

from covocab.model import layout
from covocab.model.batches import by_length, training_batches
from covocab.model.loss import batch_loss
from covocab.model.stepping import Stepping
from covocab.model.training import Training
from covocab.model.transformer import Transformer

SOURCE, TARGET = toy_text(500, longest=30), toy_text(500, seed=1, longest=20)


def packed_training(name, stepping, **changes):
    run = Training(toy_model(name, layers=1, batch_tokens=256, **changes), SOURCE, TARGET, 1)
    run.stepping = stepping
    return run


def test_one_graph_serves_a_whole_epoch_and_a_suites_other_cases():
    counter, epoch = CompileCounterWithBackend("aot_eager"), len(by_length(TARGET.lengths, 256))
    run = packed_training("base", Stepping(True, counter), dropout=0.1, precision="bfloat16", rotary=True)
    list(islice(run.run(None), epoch))
    other = Transformer(run.recipe, 40, 12)
    other.initialise(2, list(map(str, range(40))), list(map(str, range(12))))
    second = Training(other, SOURCE, TARGET, 2)
    second.stepping = run.stepping
    list(islice(second.run(None), 3))
    assert counter.frame_count == 1 and run.history.update == epoch > 15 and run.skipped == second.skipped == 0


def test_packed_batches_have_one_target_shape_and_few_others():
    batches = Stepping(True).batches(SOURCE, TARGET, training_batches(TARGET.lengths, 1024, 1), 1024, CPU)
    shapes = {
        (len(b.target.ids), b.source.placement.segments.shape[1], len(b.source.ids)) for b, _ in islice(batches, 50)
    }
    assert {shape[:2] for shape in shapes} == {(1024, 64)} and len(shapes) < 20


def test_packing_and_preparing_ahead_do_not_change_training():
    runs = [packed_training("small", stepping) for stepping in (Stepping(), Stepping(True))]
    for run in runs:
        list(islice(run.run(None), 5))
    torch.testing.assert_close(runs[0].model.state_dict(), runs[1].model.state_dict(), atol=1e-4, rtol=1e-3)


def test_bfloat16_gives_nearly_the_float32_loss():
    model, batch = toy_model("base"), layout.packed_batch(SOURCE, TARGET, CPU, 1)
    with torch.autocast("cpu", torch.bfloat16):
        rounded = batch_loss(model, batch).item()
    assert 0 < abs(rounded / batch_loss(model, batch).item() - 1) < 0.01


def test_the_step_keeps_every_tensor_on_the_models_device():
    """Fake tensors refuse any operation that mixes devices."""
    device = torch.device("meta")
    with FakeTensorMode(allow_non_fake_inputs=True):
        with device:
            model = Transformer(toy_model("base", dropout=0.1).recipe, 12, 12)
        loss = Stepping(True).loss(model, layout.packed_batch(SOURCE, TARGET, device, 1))
        loss.backward()
    assert {parameter.grad.device for parameter in model.parameters()} == {loss.device} == {device}


@pytest.mark.parametrize("name", ["small", "base"])
def test_a_step_never_reads_a_value_back_from_the_device(name):
    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
            used.add(function.__name__.split(".")[0])
            return function(*arguments, **keywords or {})

    used, run = set(), packed_training(name, Stepping(True), dropout=0.1, precision="bfloat16")
    with Watch():
        list(islice(run.run(None), 2))
    assert "_fused_adamw_" in used and not used & {"_local_scalar_dense", "item", "nonzero", "masked_select", "equal"}
