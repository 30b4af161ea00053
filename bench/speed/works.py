"""The comparisons, each against the best peer for its work."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import torch

from covocab.base.cache import cache_folder
from covocab.transfer.models import model_folder
from speed.data import first_case, suite, topics, validation_chrf, write_data
from speed.export import export
from speed.harness import CORES, Harness, Job, Row, row
from speed.trainers import Attempt, peers, time_to

TARGETS = {"multi30k": 40, "massive": 40}
"""The validation chrF to reach on each suite of this folder."""
BUDGETS = {
    "multi30k": {"covocab": 130, "transformers": 180, "marian": 1000, "eole": 1000},
    "massive": {"covocab": 110, "transformers": 180, "marian": 1000, "eole": 1000},
    "study": {"transformers": 250, "marian": 1000, "eole": 1000},
}
"""The updates that the search for a budget starts from. A poor guess only makes the search longer."""


def quality(harness: Harness) -> Iterator[Row]:
    def attempt(name: str, side: str, job: Job, updates: int) -> Attempt:
        job = job | {"task": "quality", "data": str(write_data(name, harness.folder)), "updates": updates}
        results = harness.run(side, [job | {"seed": seed} for seed in (1, 2, 3)])
        chrf = fmean(validation_chrf(name, one["translations"]) for one in results)
        return _shown(f"{name}, {side}, {updates} updates", Attempt(fmean(one["seconds"] for one in results), chrf))

    for name, target in TARGETS.items():
        sides: dict[str, Job] = {"covocab": {"recipe": {}}} | peers(harness)
        found = {
            side: time_to(target, partial(attempt, name, side, job), BUDGETS[name][side]) for side, job in sides.items()
        }
        yield from _rows(f"Time to chrF {target} on {name}", 2.5, found.pop("covocab"), found)


def _shown(label: str, attempt: Attempt) -> Attempt:
    print(f"  {label}: chrF {attempt.chrf:.1f} in {attempt.seconds:.1f} s", flush=True)
    return attempt


def _rows(work: str, goal: float, ours: Attempt, others: dict[str, Attempt]) -> Iterator[Row]:
    for peer, theirs in others.items():
        yield row(work, peer, goal, ours.seconds, theirs.seconds, "s", our_chrf=ours.chrf, their_chrf=theirs.chrf)


def decoding(harness: Harness) -> Iterator[Row]:
    """Both sides decode with the same weights, so the model has Marian's shape. Each side's best round counts."""
    recipe = {"norm": "post", "bias": True, "rotary": False, "embedding_scale": 1, "feed_forward": 512}
    recipe |= {"muon_rate": 0.02, "learning_rate": 0.01}
    folder = write_data("multi30k", harness.folder)
    job: Job = {"task": "decode", "data": str(folder), "recipe": recipe, "updates": 250}
    harness.run("covocab", [job | {"task": "quality", "keep": True}])
    export(folder)
    sides: list[tuple[str, Job]] = [("covocab", {"precision": "float32"})]
    sides += [("ctranslate2", {"precision": kind, "mkl": mkl}) for kind in ("float32", "int8") for mkl in "01"]
    best: dict[tuple[str, str], tuple[float, list[str]]] = {}
    for side, form in sides * (3 if harness.long else 1):
        results, key = harness.run(side, [job | form] * CORES), (side, form["precision"])
        best[key] = max(best.get(key, (0, [])), (sum(one["rate"] for one in results), results[0]["translations"]))
    rate, ours = best.pop(("covocab", "float32"))
    for (side, kind), (their_rate, theirs) in best.items():
        more = {"same_output": fmean(a == b for a, b in zip(ours, theirs, strict=True))}
        more |= {"our_chrf": validation_chrf("multi30k", ours), "their_chrf": validation_chrf("multi30k", theirs)}
        goal = 1.2 if kind == "float32" else None
        yield row("Beam-4 decoding", f"{side} in {kind}", goal, rate, their_rate, "sentences/s", **more)


def _from_cold(path: Path, *report_options: str) -> tuple[float, Any]:
    """The seconds of `covocab run` with nothing in the cache but downloads, and its report."""
    with TemporaryDirectory() as work:
        Path(work, "downloads").symlink_to(cache_folder() / "downloads")

        def covocab(*arguments: object) -> bytes:
            command, environment = [sys.executable, "-m", "covocab", *map(str, arguments)], {"COVOCAB_CACHE": work}
            return subprocess.run(
                command, cwd=work, env=os.environ | environment, check=True, capture_output=True
            ).stdout

        start = time.perf_counter()
        covocab("run", path, "-n", CORES, "--device", "cpu")
        return time.perf_counter() - start, json.loads(covocab("report", "--format", "json", *report_options))


def encoders(harness: Harness) -> Iterator[Row]:
    grid = topics()
    rows = {
        code: {name: [(s.units[0], s.labels[0]) for s in grid.data(code)[name].sentences] for name in ("train", "test")}
        for code in grid.task.chosen("train")
    }
    (harness.folder / "topics.json").write_text(json.dumps(rows))
    job = {"model": str(model_folder(grid.encoder)), "layer": grid.encoder.layer, "cores": CORES}
    job["precision"] = "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32"
    seconds, report = _from_cold(suite("encoders"))
    start = time.perf_counter()
    (theirs,) = harness.run("encoders", [job | {"task": "grid"}])
    scores = {
        "our_accuracy": fmean(pair["score"] for pair in report["transfers"]),
        "their_accuracy": theirs["accuracy"],
    }
    yield row(
        "A grid of 4 languages", "transformers, scikit-learn", 2, seconds, time.perf_counter() - start, "s", **scores
    )


def study(harness: Harness) -> Iterator[Row]:
    """Both sides start from the same plain files and an empty cache. A peer trains until it has our validation chrF."""
    seeds = [1, 2, 3] if harness.long else [1]
    seconds, report = _from_cold(_write_study(harness.folder, seeds), "--validation")
    ours = Attempt(seconds, fmean(one["mean"] for one in report["scores"] if one["metric"] == "chrf"))

    def attempt(peer: str, job: Job, updates: int) -> Attempt:
        job = job | {"task": "study", "trainer": peer, "updates": updates, "seeds": seeds, "cores": CORES}
        start = time.perf_counter()
        (result,) = harness.run("scripts", [job | {"compiled": False}])  # compiling takes longer than these runs
        return _shown(f"study, {peer}, {updates} updates", Attempt(time.perf_counter() - start, result["chrf"]))

    found = {
        peer: time_to(ours.chrf, partial(attempt, peer, job), BUDGETS["study"][peer])
        for peer, job in peers(harness).items()
    }
    yield from _rows("A whole study", 3, ours, found)


def _write_study(folder: Path, seeds: list[int]) -> Path:
    """Write the study's text as plain files, and return a suite that names them."""
    case = first_case("study")
    sets = {name: case.selected(name) for name in ("train", "valid", "test")}
    lines = [suite("study").read_text().partition("seeds =")[0], f"seeds = {seeds}"]
    lines += [
        f'{name} = {{ source = "{name}.nb", target = "{name}.en", weight = {chosen.corpus.weight} }}'
        for name, chosen in sets.items()
    ]
    lines += ['auxiliary.da = { source = "auxiliary.da", target = "auxiliary.en" }']
    lines += [f'tokenizer_text.{code} = {{ source = "learn.nb", target = "learn.en" }}' for code in ("nb", "en")]
    texts = {f"learn.{code}": case.texts.tokenizer_text(code)[0] for code in ("nb", "da", "en")}
    for name, chosen in (sets | {"auxiliary": case.selected("train", "da")}).items():
        texts |= {f"{name}.{'da' if name == 'auxiliary' else 'nb'}": chosen.source, f"{name}.en": chosen.target}
    for name, text in texts.items():
        (folder / name).write_bytes(text.path.read_bytes())
    (folder / "study.toml").write_text("\n".join(lines))
    return folder / "study.toml"


WORKS: dict[str, Callable[[Harness], Iterator[Row]]] = {
    work.__name__: work for work in (study, quality, decoding, encoders)
}
