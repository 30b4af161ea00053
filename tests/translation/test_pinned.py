"""Seeded cases whose curves and scores are fixed, so that no change to data, model, loop or search passes unseen."""

import json
import os

import pytest

from support import ROOT, run_here, write_suite

PINS = ROOT / "tests/data/pinned.json"
SHAPE = "width = 32, feed_forward = 48, layers = 2, heads = 2, batch_tokens = 256, validate_every = 20, beam = 2"
MUON = f'{{ preset = "small-0.3", {SHAPE}, warmup = 5, embedding_std = 0.15, select_by = "bpc" }}'
ADAM = f'{{ preset = "base", {SHAPE}, warmup = 40, learning_rate = 0.004, embedding_std = 0.2 }}'
ROTARY = f'{{ preset = "small", {SHAPE}, warmup = 5, embedding_std = 0.15 }}'
CASES = {
    "baseline-seed1": {"model": MUON},
    "sv-joint-seed1": {"model": MUON},
    "sv-aligned-seed2": {"model": MUON, "regimes": '["aligned"]'},
    "sv-joint-seed2": {"model": ROTARY},
    "sv-disjoint-seed2": {"model": ADAM, "target_vocabulary": '"seen"'},
}


@pytest.mark.parametrize("name", CASES)
def test_a_seeded_case_keeps_its_curve_and_scores(name):
    record = run_here(write_suite(updates="80", **CASES[name]), only=[name])[name]
    found = {"encoded": record.vocabulary.encoded, "tokens": record.training.target_tokens}
    found |= {"curve": [bpc for _, bpc in record.training.curve]} | dict(record.scores)
    pins = json.loads(PINS.read_text())
    if os.environ.get("COVOCAB_REPIN"):
        PINS.write_text(json.dumps(pins | {name: found}, indent=1) + "\n")
        pytest.skip("pinned anew")
    pinned = pins[name]
    assert (found["encoded"], found["tokens"]) == (pinned["encoded"], pinned["tokens"])
    assert [*found["curve"], found["bpc"]] == pytest.approx([*pinned["curve"], pinned["bpc"]], rel=1e-3)
    # Another processor rounds differently, which can change some words in the 20 translations.
    assert [found["bleu"], found["chrf"]] == pytest.approx([pinned["bleu"], pinned["chrf"]], abs=2)
