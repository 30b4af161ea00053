"""Our side of a comparison, as one process: takes a job in JSON, and prints its result."""

import json
import sys
import timeit
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from covocab.model.device import claim
from covocab.model.recipe import Recipe, preset
from covocab.model.search import translate
from covocab.model.training import Training
from covocab.model.transformer import Transformer
from covocab.translation.encoding import encode
from speed.data import first_case


def seeded_model(recipe: Recipe, sizes: tuple[int, int], seed: int = 1) -> Transformer:
    model = Transformer(recipe, *sizes)
    model.initialise(seed, *(list(map(str, range(size))) for size in sizes))
    return model


def run(job: dict[str, Any]) -> dict[str, Any]:
    claim(torch.device("cpu"))
    folder = Path(job["data"])
    data, weights = encode(first_case(folder.name)), folder / "model.safetensors"
    recipe, sizes = (
        preset("small", **job["recipe"], updates=job["updates"]),
        (len(data.rows.names), len(data.target.names)),
    )
    model, valid = seeded_model(recipe, sizes, job["seed"]), data.pairs("valid")[0]

    def decode() -> list[str]:
        return [" ".join(data.target.pieces(rows)) for rows in translate(model.eval(), valid, 4, data.target.banned)]

    if job["task"] == "decode":
        model.load_state_dict(safetensors.torch.load_file(weights))
        seconds = min(timeit.repeat(decode, number=1, repeat=3))
        return {"translations": decode(), "rate": len(valid) / seconds}
    next(Training(seeded_model(recipe, sizes), *data.pairs("train"), 1).run())  # loads the compiled loops
    *_, history = Training(model, *data.pairs("train"), job["seed"]).run()
    if job.get("keep"):
        safetensors.torch.save_file(model.state_dict(), weights)
    return {"seconds": history.seconds, "translations": decode()}


if __name__ == "__main__":
    print(json.dumps(run(json.loads(sys.argv[1]))))
