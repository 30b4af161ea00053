"""A step that cannot be compiled is taken all the same."""

import pytest
import torch
from toys import CPU, toy_model, toy_text

from covocab.model import layout, stepping
from covocab.model.stepping import Stepping

BATCH = layout.packed_batch(toy_text(4), toy_text(4, seed=1), CPU, 1)


@pytest.fixture(autouse=True)
def short_loss(monkeypatch):
    """It traces in a moment, and anew for each `model.size`."""

    def loss(model, batch, vectors=None):
        return (model.source_embedding**model.size).sum() * batch.weights.sum()

    monkeypatch.setattr(stepping, "batch_loss", loss)
    torch.compiler.reset()
    with torch._dynamo.config.patch(specialize_int=True):
        yield
    torch.compiler.reset()
    stepping._compiled.cache_clear()


def steps(backend, size=2):
    model = toy_model("small", layers=1, gradient="mean")
    model.size = size
    model.parameters = lambda: [model.source_embedding]
    gradients = Stepping(True, backend).gradients(model)
    for _ in range(2):
        torch.testing.assert_close(gradients(BATCH)[0], size * model.source_embedding ** (size - 1))


def test_with_no_compiler_it_is_tried_once_and_said():
    tries = []

    def no_compiler(graph, inputs):
        tries.append(graph)
        raise RuntimeError("Failed to find C compiler")

    with pytest.warns(UserWarning, match="training without compiling") as said:
        steps(no_compiler)
    assert len(tries) == len(said) == 1


@pytest.mark.filterwarnings("ignore:training without compiling")
def test_with_compiling_switched_off():
    with torch._dynamo.config.patch(disable=True):  # what TORCH_COMPILE_DISABLE=1 sets
        steps(lambda graph, inputs: pytest.fail("it compiled"))


def test_a_ninth_shape_of_model_is_compiled_too():
    graphs = []

    def counted(graph, inputs):
        graphs.append(graph)
        return graph

    for size in range(2, 11):
        steps(counted, size)
    assert len(graphs) == 9
