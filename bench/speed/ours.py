"""Our side of a comparison, as one process: takes a job in JSON, and prints its result."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from covocab.base.ragged import Ragged
from covocab.model.device import claim
from covocab.model.recipe import Recipe, preset
from covocab.model.search import translate
from covocab.model.training import Training
from covocab.model.transformer import Transformer
from covocab.translation.encoded import encode
from speed.data import multi30k


def seeded_model(recipe: Recipe, sizes: tuple[int, int], seed: int = 1) -> Transformer:
    model = Transformer(recipe, *sizes)
    model.initialise(seed, *(list(map(str, range(size))) for size in sizes))
    return model


def new_model(job: dict[str, Any], sizes: tuple[int, int]) -> Transformer:
    return seeded_model(preset("small", **job["recipe"], validate_every=10**7), sizes, job["seed"])


def decode(model: Transformer, source: Ragged) -> list[str]:
    target = encode(multi30k()).target
    return [" ".join(target.pieces(rows)) for rows in translate(model.eval(), source, 4, target.banned)]


def run(job: dict[str, Any]) -> dict[str, Any]:
    claim(torch.device("cpu"))
    data, weights = encode(multi30k()), Path(job["data"], "model.safetensors")
    model, valid = new_model(job, (len(data.rows.names), len(data.target.names))), data.pairs("valid")[0]
    if job["task"] == "decode":
        model.load_state_dict(safetensors.torch.load_file(weights))
        decode(model, valid)
        start = time.perf_counter()
        return {"translations": decode(model, valid), "rate": len(valid) / (time.perf_counter() - start)}
    training = Training(model, *data.pairs("train"), job["seed"])
    *_, history = training.run()
    if job.get("keep"):
        safetensors.torch.save_file(model.state_dict(), weights)
    return {"seconds": history.seconds, "translations": decode(model, valid)}


if __name__ == "__main__":
    print(json.dumps(run(json.loads(sys.argv[1]))))
