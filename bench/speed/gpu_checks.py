"""What only a GPU can check: that it agrees with the CPU and with itself, and that whole suites learn on it."""

import copy
import io
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from covocab.base.ragged import Ragged
from covocab.base.suites import find_suite
from covocab.experiment.loading import load_cases
from covocab.model import layout
from covocab.model.device import autocast
from covocab.model.recipe import preset
from covocab.model.search import translate
from covocab.model.stepping import Stepping
from covocab.model.training import Training
from covocab.model.transformer import Transformer
from covocab.translation.encoding import encode
from speed.harness import Row
from speed.ours import seeded_model
from speed.tiny_encoder import write_encoder, write_task

CPU = torch.device("cpu")


def check(name: str, value: float, least: float) -> Row:
    print(f"{name}: {value:.4f} ({'passes' if value >= least else 'FAILS'}: at least {least})", flush=True)
    return {"check": name, "value": value, "least": least, "passes": value >= least}


def flat(parts: Iterable[Tensor]) -> Tensor:
    return torch.cat([part.detach().flatten().cpu() for part in parts])


def agreement(found: Tensor, expected: Tensor) -> float:
    """1 minus the relative error."""
    return float(1 - (found - expected).norm() / expected.norm())


def one_model(device: torch.device) -> Iterator[Row]:
    """A model is half trained on the CPU, so that its gradients are not yet mere noise, and then moved."""
    case = next(case for case in load_cases(find_suite("quick")) if case.name == "svelic-joint-seed1")
    data = encode(case)
    model = seeded_model(case.recipe, (len(data.rows.names), len(data.target.names)))
    list(islice(Training(model, *data.pairs("train"), 1).run(), case.recipe.updates // 2))
    moved, valid = copy.deepcopy(model.eval()).to(device), data.pairs("valid")
    if device.type == "cuda":  # the precision that differs most from the CPU's; `quick` checks float32
        moved.recipe = moved.recipe.model_copy(update={"precision": "bfloat16"})
    outputs = zip(translate(model, valid[0], 4), translate(moved, valid[0], 4), strict=True)
    yield check("Translations agree", fmean(first == second for first, second in outputs), 0.85)
    for name, stepping in {"eager": Stepping(True), "compiled": Stepping.usual(device, preset("base"))}.items():
        yield from _passes(name, replace(stepping, replayed=device.type == "cuda"), model, moved, *valid)
    yield _dropout(moved.train(), *valid)
    yield _resuming(moved, *data.pairs("train"))


def _passes(
    name: str, stepping: Stepping, model: Transformer, moved: Transformer, source: Ragged, target: Ragged
) -> Iterator[Row]:
    """Batches of two shapes take turns, so that each shape is run, recorded, and replayed on other sentences."""
    device, losses, slopes = moved.source_embedding.device, [], []
    gradients, rng = stepping.gradients(moved), np.random.default_rng(0)
    for count in [20, 90] * 8:
        pair = source.take(chosen := rng.choice(len(source), count, replace=False)), target.take(chosen)
        plain, packed = layout.batch(*pair, CPU), layout.packed_batch(*pair, device, 32 * count)
        with autocast(device, moved.recipe.precision):
            losses.append(agreement(flat([stepping.loss(moved, packed)]), flat([Stepping().loss(model, plain)])))
        slopes.append(agreement(flat(gradients(packed)), flat(Stepping().gradients(model)(plain))))
    yield check(f"Loss agrees, {name}", float(np.min(losses)), 0.99)
    yield check(f"Gradients agree, {name} and replayed", float(np.min(slopes)), 0.9)


def _dropout(model: Transformer, source: Ragged, target: Ragged) -> Row:
    device, chosen = model.source_embedding.device, np.arange(90)
    packed = layout.packed_batch(source.take(chosen), target.take(chosen), device, 32 * len(chosen))
    gradients = Stepping(True, replayed=device.type == "cuda").gradients(model)
    *_, first, second = (flat(gradients(packed)) for _ in range(4))
    return check("Replays differ by their dropout", 1 - agreement(first, second), 0.1)


def _resuming(model: Transformer, source: Ragged, target: Ragged) -> Row:
    runs = [Training(copy.deepcopy(model), source, target, 1) for _ in range(2)]
    updates = [run.run() for run in runs]
    list(islice(updates[0], 20))
    torch.save(runs[0].state_dict(), saved := io.BytesIO())
    before = flat(runs[0].model.parameters())
    next(updates[0])
    runs[1].load_state_dict(torch.load(io.BytesIO(saved.getvalue()), map_location="cpu"))
    next(updates[1])
    undisturbed, resumed = (flat(run.model.parameters()) - before for run in runs)
    return check("A resumed run makes the same update", agreement(resumed, undisturbed), 0.95)


def suites(device: str, folder: Path, rehearse: bool) -> Iterator[Row]:
    def results(suite: str, *options: str) -> Any:
        command, place = [sys.executable, "-m", "covocab"], str(folder / Path(suite).stem)
        subprocess.run([*command, "run", suite, "--results", place, "--device", device, *options], check=True)
        return json.loads(subprocess.check_output([*command, "report", place, "--format", "json"]))

    deltas = results("quick", *(["-k", "svelic and seed1"] if rehearse else ["-n", "4"]))["deltas"]
    gain = next(-delta["mean"] for delta in deltas if (delta["auxiliary"], delta["metric"]) == ("svelic", "bpc"))
    yield check("quick: joint beats disjoint for the related auxiliary, in bpc", gain, 0.1)
    write_encoder(folder / "tiny", cognates := {"de": 1, "nl": 0.8})
    write_task(folder, cognates)
    task = '[tasks.pos]\ntype = "tagging"\nsources = ["de"]\nlanguages = { de = "de.tsv", nl = "nl.tsv" }'
    for mode, more in {"probe": "", "finetune": "learning_rate = 0.01"}.items():
        suite = folder / f"{mode}.toml"
        suite.write_text(f'kind = "transfer"\nmode = "{mode}"\n{more}\nmodels.tiny.folder = "tiny"\n{task}')
        lead = min(pair["score"] - pair["majority"] for pair in results(str(suite), "-n", "1")["transfers"])
        yield check(f"{mode}: beats the majority class, in points", lead, 20)
