"""`python -m speed.gpu`: check a GPU against the CPU, run `quick` and a fine-tuning on it, and time it. Offline.

Writes results/gpu.json, and exits with 1 if a check fails. `--device cpu --rehearse` tries the script with no GPU.
"""

import argparse
import copy
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from covocab.cases import load_cases
from covocab.ragged import Ragged
from covocab.recipe import preset
from covocab.storage import write_atomically
from covocab.suite import find_suite
from covocab.translation import layout
from covocab.translation.arm import prepare
from covocab.translation.device import autocast, choose_device, claim, describe, precision
from covocab.translation.model import Transformer
from covocab.translation.search import translate
from covocab.translation.stepping import Stepping
from covocab.translation.training import Training
from speed.harness import Harness, Row, row
from speed.ours import seeded_model
from speed.tiny_encoder import write_encoder, write_task

CPU = torch.device("cpu")


def check(name: str, value: float, least: float) -> Row:
    print(f"{name}: {value:.4f} ({'passes' if value >= least else 'FAILS'}: at least {least})", flush=True)
    return {"check": name, "value": value, "least": least, "passes": value >= least}


def against_the_cpu(device: torch.device) -> Iterator[Row]:
    case = next(case for case in load_cases(find_suite("quick")) if case.name == "svelic-joint-seed1")
    arm = prepare(case)
    model = seeded_model(case.recipe, (len(arm.rows.names), len(arm.target.names)))
    list(Training(model, *arm.pairs("train"), 1).run(lambda model: (0, 0)))
    source, target = arm.pairs("valid")
    moved = copy.deepcopy(model.eval()).to(device)

    def loss_and_gradient(model: Transformer, stepping: Stepping, place: torch.device) -> tuple[float, torch.Tensor]:
        with autocast(place):
            loss = stepping.loss(model, layout.packed_batch(source, target, place, 64, 1))
        parts = torch.autograd.grad(loss, list(model.parameters()))
        return loss.item(), torch.cat([part.flatten().cpu() for part in parts])

    loss, gradient = loss_and_gradient(model, Stepping(), CPU)
    for name, stepping in {"eager": Stepping(True), "as for base": Stepping.usual(device, preset("base"))}.items():
        other, slope = loss_and_gradient(moved, stepping, device)
        yield check(f"Loss agrees, {name}", 1 - abs(other / loss - 1), 0.99)
        yield check(f"Gradients agree, {name}", torch.cosine_similarity(gradient, slope, 0).item(), 0.99)
    outputs = zip(translate(model, source, 4), translate(moved, source, 4), strict=True)
    yield check("Translations agree", fmean(first == second for first, second in outputs), 0.85)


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
    settings = 'kind = "transfer"\nmode = "finetune"\nlearning_rate = 0.01\nmodels.tiny.folder = "tiny"'
    (folder / "tuned.toml").write_text(f"{settings}\n{task}")
    pairs = results(str(folder / "tuned.toml"), "-n", "1")["transfers"]
    yield check("Fine-tuning beats the majority class, in points", min(p["score"] - p["majority"] for p in pairs), 20)


def timings(device: torch.device, folder: Path, rehearse: bool) -> Iterator[Row]:
    """On random tokens, with the paper's vocabulary sizes and the lengths of parliament text and subtitles mixed."""
    pairs, sizes, tokens, warm, timed = (
        (200, (99, 99), 256, 1, 1) if rehearse else (200_000, (58_918, 32_000), 10_000, 30, 200)
    )
    rng = np.random.default_rng(0)
    typical = rng.lognormal(np.where(rng.random(pairs) < 0.5, 3.2, 2.1), 0.5)
    texts = []
    for side, size in zip(("src", "tgt"), sizes, strict=True):
        lengths = (typical * rng.lognormal(0, 0.15, pairs)).clip(1, 249).astype(np.int64)
        text = Ragged.from_lengths(rng.integers(2, size, lengths.sum(), np.int32), lengths)
        texts.append(text.ended(0))
        (folder / f"train.{side}").write_text("".join(" ".join(map(str, line)) + "\n" for line in text.tolist()))
        (folder / f"vocab.{side}").write_text("".join(f"{number}\n" for number in range(size)))
    training = Training(seeded_model(preset("base", batch_tokens=tokens), sizes).to(device), texts[0], texts[1], 1)
    updates, marks = training.run(lambda model: (0, 0)), []
    for count in (warm, timed):
        *_, history = islice(updates, count)
        training.skipped.item()  # waits for the device
        marks.append((history.target_tokens, time.perf_counter()))
    rate = (marks[1][0] - marks[0][0]) / (marks[1][1] - marks[0][1])
    yield row("Training base", "the goal on an H100", 1, rate, 700_000, "tokens/s")
    job: Row = {"task": "throughput", "preset": "base", "device": str(device), "precision": precision(device)}
    job |= {"vocabulary": sizes[0], "target_vocabulary": sizes[1], "tokens": tokens, "warm": warm, "updates": timed}
    (theirs,) = Harness(sys.executable, folder).run(
        "transformers", [job | {"attention": "sdpa", "dropout": 0.1, "smoothing": 0.1}]
    )
    yield row("Training base", "transformers", 2, rate, theirs["rate"], "tokens/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--rehearse", action="store_true", help="tiny sizes, whose timings mean nothing")
    options = parser.parse_args()
    if options.device != "cpu" and not torch.cuda.is_available():
        parser.error(f"PyTorch {torch.__version__} sees no GPU")
    claim(device := choose_device(options.device))
    rows = []
    with TemporaryDirectory() as name:
        folder, small = Path(name), options.rehearse
        for part in (against_the_cpu(device), suites(options.device, folder, small), timings(device, folder, small)):
            for found in part:
                rows.append(found | {"machine": describe(device).device, "rehearsal": small})
                write_atomically(Path("results/gpu.json"), json.dumps(rows, indent=1))
    sys.exit(not all(found.get("passes", True) for found in rows))


if __name__ == "__main__":
    main()
