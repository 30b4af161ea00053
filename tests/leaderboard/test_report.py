import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pytest

from covocab.records.metrics import METRICS
from covocab.records.store import read_records, write_records
from covocab_leaderboard.site.findings import sharing
from covocab_leaderboard.site.suite_page import suite_page
from made_up_results import by_bpc
from support import ROOT, made_up, made_up_pair, make_boards, redefined, with_target


@pytest.fixture
def report(cli):
    def run(records, form="json"):
        write_records(Path("results/all.jsonl"), records)
        out = cli("report", "--format", form).out
        return json.loads(out) if form == "json" else out

    return run


def in_bpc(rows, **wanted):
    return [row for row in rows if row["metric"] == "bpc" and wanted.items() <= row.items()]


def test_json_has_the_documented_rows(report):
    found = report([*made_up_pair(noise=0), made_up("baseline")])
    assert {"suite", "tokenizer", "auxiliary", "variant", "regime", "metric", "mean", "sd", "n"} <= found["scores"][
        0
    ].keys()
    (delta,) = in_bpc(found["deltas"], suite="made-up", tokenizer="bpe", auxiliary="sv", variant="main")
    assert delta["mean"] == pytest.approx(-0.1)
    alone = in_bpc(found["contrasts"], first="joint", second="baseline")[0]
    assert (alone["low"], alone["high"], alone["p"], alone["better"]) == (None, None, None, "1 seed, no interval")


def test_lower_bpc_wins_and_no_effect_cannot_be_told(report):
    found = report([*made_up_pair(0.1), *made_up_pair(0, auxiliary="fi"), *made_up_pair(-0.1, auxiliary="ru")])
    verdicts = {row["auxiliary"]: row["better"] for row in in_bpc(found["deltas"])}
    assert verdicts == {"sv": "joint", "fi": "cannot tell", "ru": "disjoint"}


def test_the_papers_claims_and_the_three_parts(report):
    records = [*made_up_pair(0.3, noise=0), *made_up_pair(0.1, auxiliary="fi", bpc=2.2, noise=0)]
    records += [made_up("baseline", bpc=3, noise=0), made_up("target-only", bpc=2.5, noise=0)]
    rows = report(records)["contrasts"]
    claims = {(row["first"], row["second"]): row["mean"] for row in in_bpc(rows, kind="claim")}
    assert claims == pytest.approx({("sv disjoint", "fi joint"): -0.1, ("sv delta", "fi delta"): -0.2})
    assert [row["mean"] for row in in_bpc(rows, kind="part")] == pytest.approx([-0.5, -0.5, -0.3])


@pytest.mark.parametrize("difference", [{"updates": 99}, {"precision": "bfloat16"}])
def test_records_that_differ_in_more_than_the_regime_are_not_compared(report, difference):
    assert not report([made_up("joint"), made_up("disjoint", **difference)])["deltas"]


def test_a_replication_is_not_another_seed(report):
    (row,) = in_bpc(report([made_up(), made_up(device="Another CPU", bpc=9)])["scores"])
    assert (row["n"], round(row["mean"])) == (1, 2)


def test_rankings_mark_what_cannot_be_told_apart(report):
    def entry(name, sv, fi=None, **fields):
        levels = {"sv": sv} | ({"fi": fi} if fi else {})
        return [made_up("joint", s, bpc, aux, name, **fields) for aux, bpc in levels.items() for s in (1, 2, 3)]

    records = entry("a", 2, 6) + entry("twin", 2, 6) + entry("last", 3, 6) + entry("incomplete", 2.5)
    records += entry("borrowed", 1, 1, facts={"pretrained": True}) + entry("huge", 1, 1, over_budget=["too many"])
    rows = {
        row["tokenizer"]: (row["best_rank"], row["worst_rank"], row["apart"])
        for row in report(by_bpc(records))["rankings"]
    }
    assert rows == {
        "a": (1, 2, None),
        "twin": (1, 2, None),
        "last": (3, 3, None),
        "incomplete": (None, None, "incomplete: it lacks 3 of the 6 cases; scored on its own cases"),
        "borrowed": (None, None, "trained on other text"),
        "huge": (None, None, "over budget: too many"),
    }


def test_names_stay_text_in_csv_latex_and_a_terminal(report):
    records = [made_up(tokenizer=name) for name in ("=1+1", "50%_x", "a|b,<unk>", "\x1b[2J")]
    cells = {row["tokenizer"] for row in csv.DictReader(io.StringIO(report(records, "csv")))}
    assert cells == {"'=1+1", "50%_x", "a|b,<unk>", "\\x1b[2J"}
    assert r"50\%\_x" in report(records, "latex") and r"a\textbar{}b,\textless{}unk" in report(records, "latex")
    assert "\x1b" not in report(records, "table")


def claimed(report, records, metric="bpc"):
    rows = report(records).get("claims", [])
    return {row["compared"]: (round(row["mean"], 2), row["verdict"]) for row in rows if row["metric"] == metric}


def test_each_claim_finds_what_was_planted(report):
    planted = [made_up("baseline", seed, 2.5) for seed in (1, 2, 3)]
    planted += made_up_pair(0.3, bpc=2.2, auxiliary="sv") + made_up_pair(0.1, bpc=2.0, auxiliary="fi")
    planted += [made_up("size-matched", seed, 1.9) for seed in (1, 2, 3)]
    assert claimed(report, planted) == {
        "joint − disjoint": (-0.2, "holds"),
        "joint − size-matched": (0, "cannot tell"),
        "related delta − unrelated delta": (-0.2, "holds"),
        "disjoint − baseline": (-0.4, "holds"),
        "(disjoint − baseline) − delta": (-0.2, "holds"),
        "related disjoint − unrelated joint": (0.3, "confounded"),
    }
    assert {verdict for _, verdict in claimed(report, planted, "chrf").values()} == {"cannot tell", "confounded"}
    others = [made_up(precision="bfloat16"), *made_up_pair(seeds=[1], auxiliary="ru"), *made_up_pair(tokenizer="other")]
    assert claimed(report, planted + others) == claimed(report, planted)


@pytest.mark.parametrize("seeds", [[1], [1, 2], [1, 2, 3, 4]])
def test_an_entry_with_fewer_or_further_seeds_changes_no_other_entrys_score(report, seeds):
    def means(records):
        return {row["tokenizer"]: (row["mean"], row["best_rank"]) for row in report(records)["rankings"]}

    records = made_up_pair(tokenizer="a") + made_up_pair(tokenizer="b", bpc=3)
    assert means(records).items() < means(records + made_up_pair(tokenizer="c", bpc=4, seeds=seeds)).items()


def test_a_checkpoint_that_bpc_chose_early_gives_no_verdict_on_translations(report):
    def early(record):
        return record.model_copy(update={"training": record.training.model_copy(update={"best_update": 3})})

    def verdicts(select_by):
        records = [*made_up_pair()[:3], *map(early, made_up_pair()[3:])]
        records = [redefined(record, setting={"recipe": {"select_by": select_by}}) for record in records]
        return {row["metric"]: row["better"] for row in report(records)["deltas"]}, sharing(make_boards(records)[0])[-1]

    found, said = verdicts("bpc")
    assert found == {"bpc": "joint", "chrf": "withdrawn", "bleu": "withdrawn"} and "verdict is withdrawn" in said
    assert "withdrawn" not in verdicts("chrf")[0].values()


@pytest.mark.parametrize(("targets", "verdict"), [("", "confounded"), ("ab", "confounded"), ("aa", "sv disjoint")])
def test_auxiliaries_scores_get_a_verdict_only_on_one_target_side_and_their_deltas_always(report, targets, verdict):
    pairs = made_up_pair(0.3), made_up_pair(0.1, auxiliary="fi", bpc=3)
    records = [with_target(one, targets[i]) if targets else one for i, pair in enumerate(pairs) for one in pair]
    verdicts = {row["first"]: row["better"] for row in in_bpc(report(records)["contrasts"])}
    assert verdicts == {"sv disjoint": verdict, "sv delta": "sv delta"}


def test_a_regime_is_found_by_its_name_whatever_its_parameters_and_a_users_file_is_not_mistaken_for_it(report):
    def compared(name, **regime):
        records = [redefined(made_up(name, seed, 1.5), regime=regime) for seed in (1, 2)]
        return {(row["first"], row["second"]) for row in report(made_up_pair() + records)["contrasts"]}

    assert ("joint", "size-matched(size=7)") in compared("size-matched", parameters={"size": 7})
    assert ("aligned(least=2)", "joint") in compared("aligned", parameters={"least": 2})
    assert compared("size-matched", code="0" * 24) == {("size-matched", "disjoint")}


def test_one_seed_or_no_baseline_tests_no_claim(report):
    assert claimed(report, [made_up("baseline"), *made_up_pair(seeds=[1])]) == claimed(report, made_up_pair()) == {}


@pytest.mark.parametrize("name", ["score", "majority", "source", "accuracy"])
def test_a_predictor_never_takes_the_place_of_a_score(report, name):
    records = read_records(ROOT / "leaderboard/records/finetune.jsonl")
    plain = report(records)["transfers"]
    named = report([record.model_copy(update={"predictors": {name: 7.0}}) for record in records])["transfers"]
    for before, after in zip(plain, named, strict=True):
        assert after.pop(f"{name} (predictor)") == 7 and after.items() <= before.items()


def test_a_metric_that_was_added_later_is_shown_for_the_records_that_have_it(report, monkeypatch):
    def with_length(record):
        fields = {name: getattr(record, name) for name in ("scores", "validation", "blocks")}
        return record.model_copy(update={name: old | {"length": old["bpc"]} for name, old in fields.items()})

    monkeypatch.setitem(METRICS, "length", replace(METRICS["bpc"], title="Length"))
    records = [made_up("baseline", seed) for seed in (1, 2)] + made_up_pair(auxiliary="fi")
    records += map(with_length, made_up_pair())
    found = report(records)
    assert [row["auxiliary"] for row in found["deltas"] if row["metric"] == "length"] == ["sv"]
    assert len(in_bpc(found["deltas"])) == 2 and "Length ↓" in report(records, "table")
    assert "The same in Length" in "".join(suite_page(make_boards(records)[0], {}, [])._blocks)
