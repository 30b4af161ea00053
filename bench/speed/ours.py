"""Our side of a comparison, as one process: takes a job in JSON, and prints its result."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from covocab.base.ragged import Ragged
from covocab.model.device import claim
from covocab.model.recipe import Recipe, preset
from covocab.model.search import translate
from covocab.model.training import Training
from covocab.model.transformer import Transformer
from covocab.records.metrics import METRICS, in_blocks
from covocab.records.references import References
from covocab.transfer.encoding import reader
from covocab.transfer.features import frozen
from covocab.translation.encoded import encode
from covocab_leaderboard.stats.result import t_result
from covocab_leaderboard.stats.seeds import sentence_variance, without_each_block
from speed.data import multi30k, topics


def operations(recipe: Recipe, source: float, target: float, vocabulary: int) -> float:
    """The floating-point operations of an update's linear layers, forward and backward, on so many real tokens."""
    square, wide = recipe.width**2, 2 * recipe.width * recipe.feed_forward
    return 6 * ((source + target) * recipe.layers * (6 * square + wide) + target * recipe.width * vocabulary)


def matrix_rates() -> list[float]:
    """Operations a second of three float32 products on this core, in the library that is in use."""
    rates = []
    for rows, inner, columns in [(1024, 128, 512), (1024, 512, 512), (2048, 512, 2048)]:
        left, right, out = torch.randn(rows, inner), torch.randn(inner, columns), torch.empty(rows, columns)
        torch.mm(left, right, out=out)
        start, count = time.perf_counter(), 0
        while time.perf_counter() < start + 0.05:
            torch.mm(left, right, out=out)
            count += 1
        rates.append(2 * rows * inner * columns * count / (time.perf_counter() - start))
    return rates


def seeded_model(recipe: Recipe, sizes: tuple[int, int], seed: int = 1) -> Transformer:
    model = Transformer(recipe, *sizes)
    model.initialise(seed, *(list(map(str, range(size))) for size in sizes))
    return model


def new_model(job: dict[str, Any], sizes: tuple[int, int]) -> Transformer:
    return seeded_model(preset(job.get("preset", "small"), **job["recipe"], validate_every=10**7), sizes, job["seed"])


def throughput(job: dict[str, Any]) -> dict[str, float]:
    """The limit is measured between the updates, so that a machine whose speed drifts moves both alike."""
    source, target = encode(multi30k()).pairs("train")
    size, rng = job["vocabulary"], np.random.default_rng(0)
    source, target = (text.mapped(rng.integers(size, size=4000, dtype=np.int32)) for text in (source, target))
    training = Training(new_model(job, (size, size)), source, target, 1)
    updates, rates = training.run(lambda model: (0, 0)), []
    for _ in range(job["warm"]):
        history = next(updates)
    tokens, seconds = history.target_tokens, history.seconds
    for update in range(job["updates"]):
        if update % max(1, job["updates"] // 8) == 0:
            rates.append(matrix_rates())
        next(updates)
    per_token = operations(training.recipe, len(source.ids) / len(target.ids), 1, size)
    return {
        "rate": (history.target_tokens - tokens) / (history.seconds - seconds),
        "limit": np.mean(rates, 0).max() / per_token,
    }


def decode(model: Transformer, source: Ragged) -> list[str]:
    target = encode(multi30k()).target
    return [" ".join(target.pieces(rows)) for rows in translate(model.eval(), source, 4, target.banned)]


def score_systems(references: list[str], systems: list[list[str]]) -> dict[str, Any]:
    """Each system's scores, and the interval of its difference from the first."""
    start, known, scores, intervals = time.perf_counter(), References(references, "en"), [], []
    for metric, count in {"bleu": known.bleu_counts, "chrf": known.chrf_counts}.items():
        blocks = np.array([in_blocks(count(lines)) for lines in systems])
        totals, left_out = METRICS[metric].score(blocks.sum(1)), without_each_block(metric, blocks)
        errors = [sentence_variance(one - left_out[0]) ** 0.5 for one in left_out]
        intervals += [t_result(total - totals[0], error, 49, 1) for total, error in zip(totals, errors, strict=True)]
        scores += totals.tolist()
    return {"seconds": time.perf_counter() - start, "scores": scores}


def encode_sentences() -> dict[str, float]:
    grid = topics()
    own, sentences = reader(grid.encoder), grid.data("de")["test"].sentences
    model = frozen(own, torch.device("cpu"), grid.suite.precision)
    for _ in range(2):
        start = time.perf_counter()
        list(own.in_batches(model, own.cut(sentences), grid.suite.precision))
    return {"rate": len(sentences) / (time.perf_counter() - start)}


def run(job: dict[str, Any]) -> dict[str, Any]:
    claim(torch.device("cpu"))
    torch.backends.mkldnn.enabled = not job.get("default_library")  # type: ignore[assignment]
    if job["task"] == "throughput":
        return throughput(job)
    if job["task"] == "encode":
        return encode_sentences()
    if job["task"] == "score":
        return score_systems(*json.loads(Path(job["data"], "systems.json").read_bytes()))
    data, weights = encode(multi30k()), Path(job["data"], "model.safetensors")
    model, valid = new_model(job, (len(data.rows.names), len(data.target.names))), data.pairs("valid")[0]
    if job["task"] == "decode":
        model.load_state_dict(safetensors.torch.load_file(weights))
        decode(model, valid)
        start = time.perf_counter()
        return {"translations": decode(model, valid), "rate": len(valid) / (time.perf_counter() - start)}
    training = Training(model, *data.pairs("train"), job["seed"])
    *_, history = training.run(lambda model: (0, 0))
    if job.get("keep"):
        safetensors.torch.save_file(model.state_dict(), weights)
    return {"seconds": history.seconds, "translations": decode(model, valid)}


if __name__ == "__main__":
    print(json.dumps(run(json.loads(sys.argv[1]))))
