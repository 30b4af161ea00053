"""Measures of closeness between two languages under one encoder, from their training sentences alone."""

import math
from collections.abc import Mapping
from functools import cache, lru_cache

import numpy as np
import torch
from torch import Tensor

from covocab.base.errors import CaseError
from covocab.base.languages import distances, main_script
from covocab.transfer.cases import UserPredictor
from covocab.transfer.features import Features
from covocab.vocabulary.isolation import beside, describe, load
from covocab.vocabulary.lexical import alignment_cost
from covocab.vocabulary.overlap import literal_predictors

MAX_PARALLEL, LEAST_PARALLEL, NEIGHBOURS = 1000, 20, 10


def transfer_predictors(source: Features, target: Features, parallel: bool, by_word: bool) -> dict[str, float]:
    """A value that cannot be had is left out. by_word: whether the units are words, and not whole texts."""
    units = [unit for sentence in target.split.sentences for unit in sentence.units]
    values = {
        "fertility": len(target.pieces.ids) / (len(units) if by_word else sum(map(len, units))),
        "training_size": len(source.split.labels),
        "same_script": float(_script(source) == _script(target)),
    } | distances(source.language, target.language)
    if source.counts and target.counts:
        values |= literal_predictors(source.counts, target.counts)
    places = [{sentence.id: place for place, sentence in enumerate(side.split.sentences)} for side in (source, target)]
    common = sorted(places[0].keys() & places[1].keys(), key=str)[:MAX_PARALLEL] if parallel else []
    if len(common) >= LEAST_PARALLEL:
        rows = [np.array([own[key] for key in common]) for own in places]
        left, right = source.pieces.take(rows[0]), target.pieces.take(rows[1])
        values["parity_distance"] = abs(math.log(len(right.ids) / len(left.ids)))
        values["ibm1_cost"] = alignment_cost(left, right)
        values |= embedding_predictors(*map(torch.from_numpy, (source.vectors[rows[0]], target.vectors[rows[1]])))
    return {name: round(value, 7) for name, value in values.items() if math.isfinite(value)}


@lru_cache(maxsize=128)
def _script(side: Features) -> str:
    return main_script(" ".join(sentence.units) for sentence in side.split.sentences)


def embedding_predictors(x: Tensor, y: Tensor) -> dict[str, float]:
    """x, y: (sentences, width), row i of each for the same sentence. P@1 looks for each source among the targets."""
    n, left, right = len(x), x - x.mean(0), y - y.mean(0)
    cosines = (torch.nn.functional.normalize(x) @ torch.nn.functional.normalize(y).T).double()
    matched = cosines.diagonal().mean()
    crowding = sum(cosines.topk(min(NEIGHBOURS, n), side).values.mean() for side in (0, 1))
    first, second = (left @ left.T).double(), (right @ right.T).double()
    values = {
        "mean_cosine": matched,
        "cosine_gap": matched - (cosines.sum() - n * matched) / (n * (n - 1)),
        "p_at_1": (cosines.argmax(1) == torch.arange(n)).double().mean(),
        "csls": 2 * matched - crowding,
        "cka": (first * second).sum() / (first.norm() * second.norm()),
    }
    return {name: float(value) for name, value in values.items()}


_module = cache(lambda predictor: load(predictor.path))


def user_predictors(own: Mapping[str, UserPredictor], source: Features, target: Features) -> dict[str, float]:
    values = {}
    for name, predictor in own.items():
        try:
            with beside(predictor.path):
                value = _module(predictor).predictor(source, target)
            if value is not None and math.isfinite(value):
                values[name] = float(value)
        except (Exception, SystemExit) as error:
            raise CaseError(describe(predictor.path, error)) from None
    return values
