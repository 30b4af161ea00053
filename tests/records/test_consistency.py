import json
from pathlib import Path

import pytest

from covocab.records.metrics import block_scores
from covocab.records.store import dump_records, write_records
from support import ROOT, made_up

TRANSFER = (ROOT / "leaderboard/records/finetune.jsonl").read_text().splitlines()[0]


def changed(path, value):
    """A record whose scores are those of its counts, so that only the change can be at fault."""
    content = node = json.loads(dump_records([made_up(seed=2)]))
    *parents, key = (int(part) if part.isdigit() else part for part in path.split("."))
    for parent in parents:
        node = node[parent]
    node[key] = value
    return json.dumps(content | {"scores": block_scores(content["blocks"])}) + "\n"


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("blocks.bleu.0", [100, 200, 101, 40, 20, 10, 100, 90, 80, 70], "no text has those of bleu"),
        ("blocks.bleu.0.1", 59, "no text has those of bleu"),
        ("blocks.bleu.0.0", 500, "no text has those of bleu"),
        ("blocks.bleu.0.5", 39, "no text has those of bleu"),
        ("blocks.bleu.0.9", 11, "no text has those of bleu"),
        ("blocks.bleu.0.2", 60.5, "no text has those of bleu"),
        ("blocks.chrf.0.2", 101, "no text has those of chrf"),
        ("blocks.chrf.0.15", 101, "no text has those of chrf"),
        ("blocks.chrf.0.16", 50, "no text has those of chrf"),
        ("blocks.bpc.0.1", 1000.5, "no text has those of bpc"),
        ("blocks.bpc.0.1", 99, "in words and in characters do not fit"),
        ("validation.chrf", 101, "validation chrf is over 100"),
        ("training.best_update", 10, "best_update is 10, but it made 9 updates"),
        ("training.translating_update", 10, "translating_update is 10"),
        ("training.skipped", 10, "skipped is 10"),
        ("training.updates", 10, "its recipe allows 9"),
        ("training.curve.1.0", 10, "the curve's end is 10"),
        ("training.curve.1.0", 3, "do not rise"),
        ("training.target_tokens", 1, "fewer tokens"),
        ("vocabulary.overlap.percent", 1, "overlap does not fit"),
        ("definition.auxiliaries", [], "a baseline has no auxiliary"),
        ("blocks.bpc.0.1", 2000, "reference lengths for bpc are not those of r.jsonl, line 1"),
        ("blocks.bleu.0.1", 90, "reference lengths for bleu are not those of r.jsonl, line 1"),
        ("blocks.chrf.0.1", 101, "reference lengths for chrf are not those of r.jsonl, line 1"),
        ("corpora.test.pairs", 501, "test sentences are not those of r.jsonl, line 1"),
    ],
)
def test_an_impossible_record_is_refused(cli, path, value, message):
    Path("r.jsonl").write_text(dump_records([made_up()]) + changed(path, value))
    assert message in cli("check", "r.jsonl", code=2).err


def test_a_record_that_disagrees_with_the_published_ones_is_not_added(cli):
    write_records(Path("leaderboard/records/made-up.jsonl"), [made_up()])
    Path("r.jsonl").write_text(changed("blocks.bpc.0.1", 2000))
    cli("check", "r.jsonl")
    for command in ("publish", "site"):
        assert "which has the same test set" in cli(command, "r.jsonl", code=2).err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r: r["blocks"].reverse(), "counts of gold answers are not those of"),
        (lambda r: r["blocks"][0].__setitem__(1, 10**6), "no possible score"),
        (lambda r: r.update(lower=["absent"]), "`lower` names a predictor"),
    ],
)
def test_an_impossible_transfer_record_is_refused(cli, change, message):
    change(content := json.loads(TRANSFER))
    Path("r.jsonl").write_text(f"{TRANSFER}\n{json.dumps(content | {'suite': 'other'})}\n")
    assert message in cli("check", "r.jsonl", code=2).err
