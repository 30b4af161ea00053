"""Toy suites and made-up records for the tests."""

import sys
from pathlib import Path

import numpy as np
import pytest

from covocab.base.interruption import Stop
from covocab.base.storage import digest
from covocab.corpora.invented import invent
from covocab.corpora.spec import Invented
from covocab.experiment.loading import blocks
from covocab.model.recipe import preset
from covocab.records.common import FORMAT
from covocab.records.experiment import Definition, ExperimentRecord
from covocab.records.metrics import block_scores
from covocab.records.store import read_records
from covocab.runner.execution import execute
from covocab.runner.run import Run
from covocab.vocabulary.overlap import describe_overlap
from covocab_leaderboard.report import analyse
from covocab_leaderboard.site.board import Board

ROOT = Path(__file__).parents[1]
COVOCAB = [sys.executable, "-m", "covocab"]
TOY_MODEL = 'preset = "tiny", width = 16, feed_forward = 32, layers = 1, batch_tokens = 256, validate_every = 10'
TOY = {
    "source": '"de"',
    "target": '"en"',
    "model": f"{{ {TOY_MODEL}, beam = 2, patience = 1000 }}",
    "updates": "20",
    "vocabulary_size": "340",
    "seeds": "[1, 2]",
    "train": '{ source = "train.de", target = "train.en" }',
    "valid": '{ source = "valid.de", target = "valid.en" }',
    "test": '{ source = "test.de", target = "test.en" }',
    "auxiliary": '{ sv = { source = "talk.sv", target = "talk.en" } }',
}


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs the reference file ../shared/{name}")
    return path


def sentences(count, language="de", seed=0, **dials):
    return list(invent(Invented(**{"domain": "talk"} | dials), language, seed, count))


def write_pairs(source, target, pairs):
    for path, lines in zip((source, target), zip(*pairs, strict=True), strict=True):
        Path(path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_suite(folder=Path(), name="toy", **changes):
    """A suite on small files of invented text. `changes` are TOML values; None drops a key."""
    folder = Path(folder)
    if not (folder / "train.de").exists():
        for seed, (role, count) in enumerate({"train": 200, "valid": 12, "test": 20}.items()):
            write_pairs(folder / f"{role}.de", folder / f"{role}.en", sentences(count, seed=seed))
        write_pairs(folder / "talk.sv", folder / "talk.en", sentences(200, "sv", cognates=0.6))
    lines = (f"{key} = {value}\n" for key, value in (TOY | changes).items() if value is not None)
    (folder / f"{name}.toml").write_text("".join(lines), encoding="utf-8")
    return folder / f"{name}.toml"


def load_suite(path):
    return next(blocks(path)).texts.suite


def run_here(suite, results="results", only=None, tokenizers=()):
    """Train in this process. Returns the records by case name."""
    run = Run(str(suite), Path(results), tokenizers)
    run = run.only(only) if only else run
    return {slot.case.name: execute(slot, "cpu", Stop()) for slot in run.slots}


def outcomes(results):
    """All that a folder's records say, timings aside."""
    unstable = {"date": True, "suite": True, "training": {"train_seconds", "score_seconds"}}
    return {record.id: record.model_dump(exclude=unstable) for record in read_records(Path(results))}


def made_up(regime="joint", seed=1, bpc=2.0, auxiliary="sv", tokenizer="bpe", suite="made-up", noise=0.01, **fields):
    """A valid record. bpc: a number, which gets seeded noise, or the value in each of the 50 blocks."""
    auxiliary = None if regime == "baseline" else auxiliary
    rng = np.random.default_rng(int(digest([regime, seed, auxiliary, tokenizer, suite]), 16))
    per_block = bpc + noise * rng.normal(size=50) if np.isscalar(bpc) else np.asarray(bpc)
    hits = rng.integers(20, 30, 50).tolist()
    blocks = {
        "bleu": [[100, 100, 60, 40, hit, 10, 100, 90, 80, 70] for hit in hits],
        "chrf": [[100, 100, hit] * 6 for hit in hits],
        "bpc": [[round(1000 * value, 4), 1000] for value in per_block.tolist()],
    }
    hashed, data = digest(""), {"content": digest(""), "weight": 1}
    setting = {
        "protocol": 1,
        "source": "de",
        "target": "en",
        "recipe": dict(preset("tiny", updates=fields.pop("updates", 9))),
    }
    setting |= {"vocabulary_size": 9, "character_coverage": 1, "target_vocabulary": "tokenizer", "share": 1}
    setting |= {"train": data, "valid": hashed, "test": hashed, "source_text": [], "target_text": []}
    definition = Definition(
        setting=setting,
        tokenizer=digest(tokenizer),
        auxiliaries=[{"language": auxiliary, "train": data, "valid": None, "text": []}] if auxiliary else [],
        regime={"name": regime, "parameters": {}, "code": None},
        seed=seed,
    )
    pieces = fields.pop("pieces", ["a", "b", "c"])
    common, size = set(pieces) if regime == "joint" else set(), len(pieces) + 2
    merged = 2 * size - len(common) - 2
    vocabulary = {"source": size, "auxiliary": auxiliary and size, "merged": merged, "target": 9, "unknown_percent": 0}
    vocabulary["overlap"] = auxiliary and describe_overlap(pieces, common, len(common) + 2, merged)
    vocabulary |= {"fertility": 1.5, "over_budget": fields.pop("over_budget", []), "too_long": 0}
    corpus = {"pairs": 500, "leaked": 0, "blank": 0, "invented": False, "names": []}
    corpus["quotable"] = fields.pop("quotable", True)
    training = {"parameters": 10**6, "updates": 9, "best_update": 9, "skipped": 0, "target_tokens": 99}
    content = {
        "format": FORMAT,
        "kind": "translation",
        "id": definition.id,
        "suite": suite,
        "variant": "main",
        "tokenizer": {"name": tokenizer, **fields.pop("facts", {})},
        "related": {"sv": True, "fi": False}.get(auxiliary),
        "definition": definition,
        "corpora": {"train": corpus, "test": corpus},
        "vocabulary": vocabulary | {"segmentation": hashed, "encoded": hashed},
        "predictors": {},
        "scores": block_scores(blocks),
        "validation": block_scores(blocks),
        "signatures": {},
        "blocks": blocks,
        "training": training | {"curve": [(3, 3.0), (9, 2.0)], "train_seconds": 1, "score_seconds": 1},
        "machine": {"device": fields.pop("device", "A CPU"), "precision": fields.pop("precision", "float32")}
        | {"versions": {}},
        "date": "2027-01-01",
    }
    return ExperimentRecord.model_validate(content | fields)


def redefined(record, **changes):
    """The record with parts of its definition changed, and so with a new id. Each change is merged into its field."""

    def merged(old, new):
        return old | {key: merged(old.get(key), new[key]) for key in new} if isinstance(new, dict) else new

    definition = record.definition.model_validate(merged(record.definition.model_dump(), changes))
    return record.model_copy(update={"definition": definition, "id": definition.id})


def with_target(record, text):
    """The record, saying that its auxiliary's target side is this text."""
    (auxiliary,) = record.definition.auxiliaries
    return redefined(record, auxiliaries=[auxiliary.model_dump() | {"target": digest(text)}])


def made_up_pair(gain=0.1, seeds=(1, 2, 3), bpc=2.0, **fields):
    regimes = {"joint": bpc - gain, "disjoint": bpc}
    return [made_up(regime, seed, value, **fields) for regime, value in regimes.items() for seed in seeds]


def make_boards(published):
    return [Board(report) for report in analyse([], published)[0]]
