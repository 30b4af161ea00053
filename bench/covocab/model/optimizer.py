"""Fused AdamW, with Muon for the layers' matrices where the recipe asks for it. Nothing here waits for the device."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from covocab.model.recipe import Recipe
from covocab.model.transformer import Transformer

STEPS = 3
FLOOR = 1e-15
"""The norm of a smaller Gram matrix underflows, as it does once a block has stopped learning."""


def rate_factor(recipe: Recipe, update: int) -> float:
    """The share of the peak learning rate at an update, counted from 1."""
    if update <= recipe.warmup:
        return update / recipe.warmup
    if recipe.schedule == "inverse-sqrt":
        return float((recipe.warmup / update) ** 0.5)
    return (recipe.updates + 1 - update) / (recipe.updates + 1 - recipe.warmup)


def orthogonalise(x: Tensor) -> Tensor:
    """Bring the large singular values of each matrix near 1. x: (matrices, rows, columns).

    Each Newton-Schulz step multiplies x by a polynomial of its Gram matrix. The steps are made on that small
    square matrix alone, and their product is applied to x once.
    """
    tall = x.shape[1] > x.shape[2]
    gram = x.mT @ x if tall else x @ x.mT
    bound = gram.norm(dim=(1, 2), keepdim=True).clamp_min(FLOOR)  # at least the square of the largest singular value
    gram /= bound
    product: Tensor = bound.rsqrt()
    for step in range(STEPS):
        factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        factor.diagonal(dim1=1, dim2=2).add_(3.4445)
        product = factor @ product if step else factor * product
        if step < STEPS - 1:
            gram = factor @ gram @ factor
    return x @ product if tall else product @ x


class Optimizer:
    def __init__(self, model: Transformer) -> None:
        self.recipe = model.recipe
        self.parameters = list(model.parameters())
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for module in model.modules():
            if isinstance(module, nn.Linear) and self.recipe.optimizer == "muon":
                by_shape[module.weight.shape].append(module.weight)
        self.matrices = list(by_shape.values())
        self.momenta = [torch.zeros_like(torch.stack(group)) for group in self.matrices]
        taken = {id(matrix) for group in self.matrices for matrix in group}
        others = [parameter for parameter in self.parameters if id(parameter) not in taken]
        decaying = {"params": [one for one in others if one.ndim > 1], "weight_decay": self.recipe.weight_decay}
        vectors = {"params": [one for one in others if one.ndim == 1], "weight_decay": 0}
        self.adam = torch.optim.AdamW([decaying, vectors], betas=(self.recipe.momentum, 0.98), eps=1e-9, fused=True)

    @torch.no_grad()
    def step(self, update: int) -> Tensor:
        """Apply and clear the gradients. Returns 1 if they were not finite and so changed nothing, else 0."""
        finite = nn.utils.get_total_norm([_gradient(parameter) for parameter in self.parameters]).isfinite()
        skipped = (~finite).float()
        factor = rate_factor(self.recipe, update)
        for settings in self.adam.param_groups:
            settings["lr"] = factor * self.recipe.learning_rate
        self.adam.found_inf = skipped  # type: ignore[attr-defined]  # how a GradScaler tells fused Adam to skip
        self.adam.step()
        rate, kept = factor * self.recipe.muon_rate, self.recipe.momentum
        for group, momentum in zip(self.matrices, self.momenta, strict=True):
            gradient = torch.stack([_gradient(matrix) for matrix in group]).nan_to_num_(0, 0, 0)
            momentum.lerp_(gradient, (1 - kept) * finite)
            change = orthogonalise(gradient.lerp_(momentum, kept).mul_(finite))
            scale = max(1, change.shape[1] / change.shape[2]) ** 0.5
            torch._foreach_mul_(group, 1 - rate * self.recipe.weight_decay * finite)
            torch._foreach_add_(group, change.unbind(), alpha=-rate * scale)
        for parameter in self.parameters:
            parameter.grad = None
        return skipped

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self.adam.state_dict(), "momenta": self.momenta}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.adam.load_state_dict(state["adam"])
        for momentum, saved in zip(self.momenta, state["momenta"], strict=True):
            momentum.copy_(saved)


def _gradient(parameter: Tensor) -> Tensor:
    assert parameter.grad is not None
    return parameter.grad
