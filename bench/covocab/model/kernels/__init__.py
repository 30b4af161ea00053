"""Loops that Numba compiles for the three steps where PyTorch's CPU operations waste most of their time.

They are attention, the loss, and the choice of the likeliest words. Each is a leaf: it takes tensors, returns tensors
and knows nothing of the layers around it. Its caller has a plain form for whatever the loop cannot take.
"""

import torch


def refuse_second_derivatives() -> None:
    """For a backward pass that autograd cannot see into. `once_differentiable` can let one through as zero."""
    if torch.is_grad_enabled():
        raise NotImplementedError(
            "the compiled loops have no second derivative; in float64 the model does not use them"
        )
