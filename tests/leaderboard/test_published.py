"""A user's records stand beside the published ones, and change nothing in them."""

import json
from itertools import product
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from covocab.base.storage import digest
from covocab.records.store import read_records, write_records
from covocab_leaderboard.report import summary
from covocab_leaderboard.site.contents import contents
from made_up_results import by_bpc
from support import ROOT, made_up, made_up_pair, redefined, with_target

SUITE = "low-resource"


def entry(tokenizer, bpc, auxiliaries=("sv", "fi"), seeds=(1, 2, 3), **fields):
    fields |= {"tokenizer": tokenizer, "suite": SUITE, "bpc": bpc}
    return [record for code in auxiliaries for record in made_up_pair(seeds=seeds, auxiliary=code, **fields)]


PUBLISHED = [*entry("bpe", 2.0), *entry("worse", 2.4), *(made_up("baseline", s, 3, suite=SUITE) for s in (1, 2, 3))]
TRANSFERS = read_records(ROOT / "tests/data/format-1-transfer.jsonl")


@pytest.fixture
def report(cli):
    """The user's rows, after checking that the published ones are as they were alone."""

    def run(own, published=PUBLISHED):
        write_records(Path("leaderboard/records/a.jsonl"), published)
        write_records(Path("results/a.jsonl"), own)
        alone = json.loads(cli("report", "leaderboard/records", "--format", "json").out)
        both = json.loads(cli("report", "results", "leaderboard/records", "--format", "json").out)
        assert {name: both[name][: len(rows)] for name, rows in alone.items()} == alone
        return {name: rows[len(alone.get(name, ())) :] for name, rows in both.items()}

    return run


@st.composite
def users_records(draw):
    def some(*values):
        return draw(st.lists(st.sampled_from(values), min_size=1, unique=True))

    fields = draw(st.sampled_from([{}, {}, {"precision": "bfloat16"}, {"updates": 99}, {"variant": "half"}]))
    fields = fields | {"suite": SUITE, "date": "2020-01-01", "tokenizer": draw(st.sampled_from(["bpe", "mine"]))}
    cases = product(some("joint", "disjoint", "baseline"), some(1, 2, 3, 4), some("sv", "fi", "nl"))
    return [made_up(regime, seed, 1.5, auxiliary, **fields) for regime, seed, auxiliary in cases]


@given(st.lists(users_records(), min_size=1, max_size=3))
@settings(max_examples=20)
@example([[made_up(suite=SUITE, precision="bfloat16")], TRANSFERS[:1]])
def test_any_records_of_a_user_leave_the_published_tables_as_they_are(batches):
    own, published = [record for batch in batches for record in batch], PUBLISHED + TRANSFERS
    both = summary(own, published)
    assert [table for table in both if "(yours)" not in table.title] == summary([], published)
    assert all("yours" in row["origin"] for table in both if "(yours)" in table.title for row in table.data)


def test_the_published_pages_only_gain_a_section_for_the_users_runs():
    def blocks(folders):
        pages, files = contents(folders, 50, False)
        assert len({page.path for page in pages}) == len(pages)
        return {page.path: page.markdown.strip().split("\n\n") for page in pages}, files

    languages = [
        record
        for number, code in enumerate(["da", "nl", "ru", "uk", "cs"])
        for record in made_up_pair(number / 9, auxiliary=code, suite=SUITE, predictors={"type_overlap": number})
    ]
    write_records(Path("leaderboard/records/a.jsonl"), PUBLISHED + languages + TRANSFERS)
    own = entry("mine", 1) + entry("bpe", 1, ["is", "sv"], predictors={"type_overlap": 9})
    own += [made_up(suite=SUITE, precision="bfloat16"), *made_up_pair(suite="other", seeds=range(9))]
    write_records(Path("results/a.jsonl"), [*own, TRANSFERS[0].model_copy(update={"seconds": 1})])
    (before, files), (after, more) = blocks([]), blocks([Path("results")])
    assert files.items() < more.items() and f"correlations/{SUITE}--yours.md" in after
    for path, old in before.items():
        remaining = iter(after[path])
        assert all(block in remaining for block in old), path
    assert "Our BLEU" in "".join(after[f"suites/{SUITE}.md"]) and "mine" in "".join(after[f"suites/{SUITE}.md"])
    assert "Your BLEU" in "".join(after[f"suites/{SUITE}--yours.md"])


def test_a_users_tokenizer_is_told_where_it_would_rank_or_why_it_cannot(report):
    own = entry("between", 2.2) + entry("one-case", 1, ["sv"], [1]) + entry("gpu", 1, precision="bfloat16")
    rows = {row["tokenizer"]: row for row in report(by_bpc(own), by_bpc(PUBLISHED))["rankings"]}
    placed = [rows["between"][key] for key in ("best_rank", "worst_rank", "beats", "beaten_by", "origin")]
    assert placed == [2, 2, ["worse"], ["bpe"], "yours"]
    assert rows["one-case"]["apart"].startswith("incomplete: it lacks 5 of the 6 cases")
    assert (rows["gpu"]["apart"], rows["gpu"]["best_rank"]) == ("no published entry has its settings", None)
    assert rows["gpu"]["variant"] == "main (precision=bfloat16)"


def test_a_users_regime_is_compared_with_the_published_ones(report):
    found = report([with_target(made_up("aligned", seed, 1.5, suite=SUITE), "known") for seed in (1, 2, 3)])
    rows = {row["second"]: row for row in found["contrasts"] if row["metric"] == "bpc"}
    assert {name: round(row["mean"], 1) for name, row in rows.items()} == {
        "baseline": -1.5,
        "disjoint": -0.5,
        "joint": -0.4,
    }
    assert {(row["origin"], row["better"]) for row in rows.values()} == {("yours and published", "aligned")}
    assert not found["deltas"]


def test_a_rerun_with_another_id_is_never_another_seed(report):
    rerun = redefined(with_target(PUBLISHED[0], "known"), setting={"recipe": {"precision": None}})
    assert rerun.id != PUBLISHED[0].id
    assert {(row["n"], row["variant"]) for row in report([rerun])["scores"]} == {(1, "main")}
    assert summary([*PUBLISHED, rerun])[0].data == summary(PUBLISHED)[0].data


def test_a_copy_of_a_published_record_is_not_the_users(report):
    assert not any(report(PUBLISHED[:2]).values())


def test_a_users_transfer_scores_stand_beside_the_published_ones(report):
    (row,) = report([TRANSFERS[0].model_copy(update={"seconds": 1})], TRANSFERS)["transfers"]
    assert (row["origin"], row["published"]) == ("yours", TRANSFERS[0].score)


def test_versions_of_a_tasks_data_are_never_averaged():
    records = read_records(ROOT / "leaderboard/records/finetune.jsonl")
    language, old = records[0].definition.target.language, records[0].definition.target.content[:6]
    corrected = []
    for record in records:
        sides = [side for side in ("source", "target") if getattr(record.definition, side).language == language]
        blocks = [(gold, gold, gold) for _, _, gold in record.blocks]
        changed = redefined(record, **{side: {"content": digest("new")} for side in sides})
        corrected += [changed.model_copy(update={"blocks": blocks, "score": 100.0})] * bool(sides)
    (before,), (both,) = summary(records), summary(records + corrected)
    rows = {row[0].text: [cell.text for cell in row[1:]] for row in both.cells}
    assert rows.pop(f"{records[0].task} ({language}={old})") == [cell.text for cell in before.cells[0][1:]]
    assert len(rows) == 1 and len(both.data) == 2 * len(before.data)


def test_versions_of_a_predictor_are_both_shown_and_different_predictors_are_joined():
    def predicted(name, value):
        changed = redefined(TRANSFERS[0], predictors={name: digest(value)})
        return changed.model_copy(update={"predictors": {name: value}})

    (table,) = summary([predicted("mine", 1.0), predicted("mine", 2.0), predicted("other", 7.0)])
    assert sorted((row["mine"], row["other"], row["n"]) for row in table.data) == [(1, 7, 1), (2, 7, 1)]


def test_tokens_of_a_private_corpus_reach_neither_the_published_file_nor_the_public_site(cli):
    records = [made_up(auxiliary=code, pieces=["Smithson"], quotable=None) for code in ("sv", "fi")]
    write_records(Path("results/a.jsonl"), records)
    cli("publish", "results")
    assert "Smithson" not in Path("leaderboard/records/made-up.jsonl").read_text()
    write_records(Path("leaderboard/records/made-up.jsonl"), records)
    pages, files = contents([], 50, False)
    assert "Smithson" not in "".join([*(page.markdown for page in pages), *files.values()])
