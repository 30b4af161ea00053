import pytest
import torch

from covocab.model.device import claim
from covocab.model.optimizer import orthogonalise


@pytest.mark.parametrize("exponent", range(24))
def test_a_vanishing_gradient_gives_no_larger_step_than_an_ordinary_one(exponent):
    claim(torch.device("cpu"))
    generator = torch.Generator().manual_seed(0)
    gradient = torch.randn(1, 128, 4, generator=generator) @ torch.randn(1, 4, 128, generator=generator)
    assert torch.linalg.matrix_norm(orthogonalise(gradient * 10.0**-exponent), 2) < 1.3
