"""A linear probe: logistic regression on frozen vectors, fitted once for each source."""

from pathlib import Path

import numpy as np
import torch

from covocab.base.cache import cached
from covocab.transfer.cases import TransferCase
from covocab.transfer.features import Vectors, features


def fit(vectors: Vectors, labels: list[int], penalty: float) -> Vectors:
    """(width + 1, classes): the weights, with the bias last.

    Minimises the mean cross-entropy plus penalty / 2 times the squared weights, on vectors that are standardised
    by the source's own mean and SD. Nothing of the target is seen.
    """
    from scipy.optimize import minimize

    x, rows = torch.from_numpy(vectors), torch.arange(len(labels))
    mean, scale, right = x.mean(0), x.std(0, correction=0) + 1e-6, torch.tensor(labels)
    x = torch.cat([(x - mean) / scale, torch.ones(len(x), 1)], 1)
    penalised = torch.cat([torch.full((len(mean), 1), penalty), torch.zeros(1, 1)])

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = torch.from_numpy(flat).float().view(x.shape[1], -1)
        logs = (x @ weights).log_softmax(1)
        loss = (penalised * weights**2).double().sum() / 2 - logs[rows, right].double().mean()
        errors = logs.exp().index_put_((rows, right), torch.tensor(-1.0), accumulate=True)
        return loss.item(), ((errors.T @ x).T / len(x) + penalised * weights).double().flatten().numpy()

    options = {"maxiter": 500, "gtol": 1e-4, "ftol": 1e-8}
    found = minimize(objective, np.zeros(x.shape[1] * (max(labels) + 1)), jac=True, method="L-BFGS-B", options=options)
    weights = torch.from_numpy(found.x).float().view(x.shape[1], -1)
    raw = weights[:-1] / scale[:, None]
    return torch.cat([raw, weights[-1:] - mean @ raw]).numpy()


def predict(case: TransferCase, labels: list[int], device: torch.device) -> list[int]:
    """labels: those of the source's training units. Returns one for each of the target's test units."""
    source, penalty = features(case.grid, case.source, "train", device), case.grid.suite.penalty
    key = source.folder.name, penalty
    folder: Path = cached(
        "probes", key, lambda folder: np.save(folder / "head.npy", fit(source.units, labels, penalty))
    )
    head = np.load(folder / "head.npy")
    return list((features(case.grid, case.target, "test", device).units @ head[:-1] + head[-1]).argmax(1).tolist())
