"""The comparisons. Each peer's settings are the best that tuning on validation text found; docs/speed.md lists it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from covocab.base.cache import cache_folder
from covocab.transfer.models import model_folder
from covocab.translation.cases import load_cases
from speed.data import topics, validation_chrf
from speed.export import export
from speed.harness import CORES, Harness, Job, Row, row

TARGET_CHRF = 40
_OURS = {"dropout": 0, "label_smoothing": 0, "learning_rate": 0.02, "embedding_std": 0.06, "warmup": 20, "updates": 200}
_ADAM = "--learn-rate 0.002 --lr-warmup 100 --lr-decay-inv-sqrt 100"
QUALITY: dict[str, Job] = {
    "covocab": {"recipe": _OURS},
    "transformers": {"updates": 225, "rate": 0.02, "muon": 0.02, "precision": "bfloat16", "multiple": 8},
    "marian": {"updates": 700, "options": _ADAM},
    "eole": {"updates": 600, "rate": 0.004, "warmup": 60, "dropout": 0, "tied": True},
}
STUDY: Job = {"updates": 450, "tokens": 1024, "options": f"{_ADAM} --transformer-dropout 0.1 --label-smoothing 0.1"}


def quality(harness: Harness) -> Iterator[Row]:
    """Three seeds show what a fixed budget reaches. For a peer below the target, the ratio is a floor."""
    found = {}
    for side in list(QUALITY)[: None if harness.long else 2]:
        results = harness.run(
            side,
            [QUALITY[side] | {"task": "quality", "seed": seed, "tokens": 1024, "smoothing": 0} for seed in (1, 2, 3)],
        )
        found[side] = (
            fmean(one["seconds"] for one in results),
            fmean(validation_chrf(one["translations"]) for one in results),
        )
    seconds, chrf = found.pop("covocab")
    for peer, (theirs, reached) in found.items():
        yield row(
            f"Time to chrF {TARGET_CHRF} on Multi30k", peer, 2, seconds, theirs, "s", our_chrf=chrf, their_chrf=reached
        )


def decoding(harness: Harness) -> Iterator[Row]:
    recipe = {"norm": "post", "bias": True, "dropout": 0, "updates": 300, "muon_rate": 0.01, "embedding_std": 0.06}
    harness.run("covocab", [{"task": "quality", "recipe": recipe, "keep": True}])
    export(harness.folder)
    sides: list[tuple[str, float, Job]] = [
        ("covocab", 0, {"recipe": recipe}),
    ]
    sides += [("ctranslate2", 1, {"mkl": choice}) for choice in "01"]
    rates: dict[str, list[float]] = {}
    outputs = {}
    for side, _, job in sides * (3 if harness.long else 2):
        results = harness.run(side, [job | {"task": "decode"}] * CORES)
        rates.setdefault(side, []).append(sum(one["rate"] for one in results))
        outputs[side] = results[0]["translations"]
    for side, goal in {side: goal for side, goal, _ in sides[1:]}.items():
        same = fmean(a == b for a, b in zip(outputs["covocab"], outputs[side], strict=True))
        yield row(
            "Beam-4 decoding", side, goal, max(rates["covocab"]), max(rates[side]), "sentences/s", same_output=same
        )


def _from_cold(suite: Path, *report_options: str) -> tuple[float, Any]:
    """The seconds of `covocab run` with nothing in the cache but downloads, and its report."""
    with TemporaryDirectory() as work:
        Path(work, "downloads").symlink_to(cache_folder() / "downloads")

        def covocab(*arguments: object) -> bytes:
            command, environment = [sys.executable, "-m", "covocab", *map(str, arguments)], {"COVOCAB_CACHE": work}
            return subprocess.run(
                command, cwd=work, env=os.environ | environment, check=True, capture_output=True
            ).stdout

        start = time.perf_counter()
        covocab("run", suite, "-n", CORES, "--device", "cpu")
        return time.perf_counter() - start, json.loads(covocab("report", "--format", "json", *report_options))


def encoders(harness: Harness) -> Iterator[Row]:
    grid = topics()
    rows = {
        code: {name: [(s.units[0], s.labels[0]) for s in grid.data(code)[name].sentences] for name in ("train", "test")}
        for code in grid.task.chosen("train")
    }
    (harness.folder / "topics.json").write_text(json.dumps(rows))
    job = {"model": str(model_folder(grid.encoder)), "layer": grid.encoder.layer, "cores": CORES}
    job["precision"] = grid.suite.precision
    seconds, report = _from_cold(Path(__file__).with_name("encoders.toml"))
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
    """Both sides start from the same plain files and an empty cache."""
    template, seeds = Path(__file__).with_name("study.toml"), [1, 2, 3] if harness.long else [1]
    case, folder = load_cases(template)[0], harness.folder
    sets = {
        "train": case.selected("train"),
        "valid": case.selected("valid"),
        "test": case.selected("test"),
        "auxiliary": case.selected("train", "nl"),
    }
    texts = {f"learn.{language}": case.texts.tokenizer_text(language)[0] for language in ("de", "nl", "en")}
    for name, chosen in sets.items():
        texts |= {f"{name}.{'nl' if name == 'auxiliary' else 'de'}": chosen.source, f"{name}.en": chosen.target}
    for name, text in texts.items():
        (folder / name).write_bytes(text.path.read_bytes())
    lines = [template.read_text().partition("seeds =")[0], f"seeds = {seeds}"]
    lines += [
        f'{name} = {{ source = "{name}.de", target = "{name}.en", weight = {sets[name].corpus.weight} }}'
        for name in ("train", "valid", "test")
    ]
    lines += ['auxiliary.nl = { source = "auxiliary.nl", target = "auxiliary.en" }']
    lines += [
        f'tokenizer_text.{language} = {{ source = "learn.de", target = "learn.en" }}' for language in ("de", "en")
    ]
    (folder / "study.toml").write_text("\n".join(lines))
    seconds, report = _from_cold(folder / "study.toml", "--validation")
    scores = report["scores"]
    start = time.perf_counter()
    (theirs,) = harness.run("scripts", [STUDY | {"task": "study", "seeds": seeds, "cores": CORES}])
    chrf = {"our_chrf": fmean(one["mean"] for one in scores if one["metric"] == "chrf"), "their_chrf": theirs["chrf"]}
    yield row("A whole study", "SentencePiece, Marian, sacreBLEU", 3, seconds, time.perf_counter() - start, "s", **chrf)


WORKS: dict[str, Callable[[Harness], Iterator[Row]]] = {
    work.__name__: work for work in (study, quality, decoding, encoders)
}
