"""The Python interface, and the pages that take a user from text to a paper."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

import covocab
from covocab.records.store import read_records, write_records
from made_up_results import by_bpc
from support import ROOT, TOY_MODEL, made_up, made_up_pair, run_here, sentences, write_suite
from test_docs import blocks

FRAMES = ["scores", "deltas", "contrasts", "rankings", "claims", "vocabularies", "transfers"]


def run_blocks(page, names=None):
    names = names or {}
    for block in blocks(page, "python"):
        exec(block, names)
    return names


def type_in(cli, line):
    command, _, file = line.strip().partition(" > ")
    printed = cli(*shlex.split(command)[1:]).out
    if file:
        Path(file).write_text(printed, encoding="utf-8")
    return printed


def test_importing_the_package_imports_no_library():
    code = "import sys, covocab; covocab.load; print(*{'numpy', 'pandas', 'pydantic', 'torch'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_the_frames_hold_the_rows_of_the_report(cli):
    records = [*made_up_pair(), *made_up_pair(tokenizer="unigram", bpc=2.5), made_up(device="Another CPU")]
    records = by_bpc([*records, *(made_up("baseline", seed) for seed in (1, 2))])
    write_records(Path("results/all.jsonl"), records)
    shutil.copy(ROOT / "tests/data/format-1-transfer.jsonl", "results")
    found, report = covocab.load(), json.loads(cli("report", "--format", "json").out)
    for name in FRAMES:
        frame = getattr(found, name).astype(object)
        expected = [{key: row.get(key) for key in frame} for row in report[name]]
        assert frame.where(frame.notna(), None).to_dict("records") == expected and expected
    assert set(found.scores.source) == set(found.deltas.source) == {"de"}
    assert found.rankings[["metric", "best_rank", "worst_rank"]].values.tolist() == [["bpc", 1, 1], ["bpc", 2, 2]]
    assert sorted(found.runs.id) == sorted(record.id for record in read_records(Path("results")))
    assert found.runs.seed.dtype.kind == "i" and found.runs.query("replication").seed.tolist() == [1]
    assert found.curves.query(f"id == '{records[1].id}'")[["update", "bpc"]].values.tolist() == [[3, 3], [9, 2]]


def test_frames_keep_their_columns_with_no_rows_and_their_types_with_one_seed():
    write_records(Path("one.jsonl"), made_up_pair(seeds=[1]))
    found = covocab.load(Path("one.jsonl"))
    assert found.rankings.query("best_rank == 1").empty and found.contrasts["mean"].empty
    assert found.deltas.low.dtype == float and found.deltas.low.isna().all()
    assert covocab.load(ROOT / "tests/data/format-1-transfer.jsonl").curves.bpc.empty
    with pytest.raises(covocab.InputError, match="results does not exist"):
        covocab.load()


def test_published_records_come_only_when_asked_for_and_validation_hides_test_scores():
    write_records(Path("leaderboard/records/theirs.jsonl"), made_up_pair(suite="theirs"))
    write_records(Path("results/mine.jsonl"), made_up_pair(validation={"bpc": 7, "chrf": 7, "bleu": 7}))
    assert set(covocab.load().runs.origin) == {"yours"} and set(covocab.load(published=True).runs.suite) == {"theirs"}
    assert covocab.load("results", published=True).runs.origin.value_counts().tolist() == [6, 6]
    tuning = covocab.load(validation=True)
    assert set(tuning.runs.chrf) == set(tuning.scores["mean"]) == {7}


def test_run_raises_for_a_failed_case_or_returns_the_others(finished):
    shutil.copytree(finished[1], "results")
    Path("broken.py").write_text("def regime(*arguments):\n    raise ValueError('no good')\n")
    suite = write_suite(regimes='["joint", "broken.py"]')
    with pytest.raises(covocab.CaseError, match=r"(?s)2 of the cases failed.*no good"):
        covocab.run(suite, device="cpu")
    found = covocab.run(suite, device="cpu", check=False)
    assert found.runs.regime.tolist() == ["joint"] * 2 and list(found.failures) == [
        "sv-broken-seed1",
        "sv-broken-seed2",
    ]


def test_the_pages_on_python_and_metrics(cli, finished):
    write_suite(name="mine")
    shutil.copytree(finished[1], "results")
    names = run_blocks("python")
    assert len(names["found"].runs) == 6 and names["chrf"].shape == (2, 3) and len(names["curves"]) == 6
    Path("length_error.py").write_text(blocks("metrics", "python")[0])
    assert "joint minus disjoint, length_error ↓" in type_in(cli, blocks("metrics", "sh")[0])


def test_transformers_trains_from_an_export_and_its_translations_come_back(cli, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", Path("datasets").absolute())
    write_suite(name="mine")
    export, bring_back = blocks("trainers", "sh")
    type_in(cli, export)
    with chdir("exported/sv-disjoint-seed1"):
        names = run_blocks("trainers")
        inputs, labels = next(names["batches"](names["Dataset"].from_json("train.jsonl")))
    model = names["model"]
    assert model(**inputs, labels=labels).loss < type(model)(model.config).eval()(**inputs, labels=labels).loss - 0.05
    assert "mine@transformers" in type_in(cli, bring_back) and len(covocab.load().runs) == 1


def test_the_tutorial_goes_from_two_files_to_a_table_and_a_figure(cli):
    for code, pairs in {"nb": sentences(2000, "nb"), "da": sentences(300, "da", seed=1, cognates=0.7)}.items():
        Path(f"{code}.tsv").write_text("".join(f"{own}\t{english}\n" for own, english in pairs), encoding="utf-8")
    smaller = f"model = {{ {TOY_MODEL}, updates = 2, beam = 1 }}"
    Path("norwegian.toml").write_text(re.sub("(?m)^model = .*", smaller, blocks("tutorial", "toml")[0]))
    check, *others = blocks("tutorial", "sh")
    assert "has 9 cases" in type_in(cli, check)
    run_here("norwegian.toml")  # spares `run` the start of its workers
    printed = [type_in(cli, line) for line in others]
    assert "joint minus disjoint" in printed[0] and r"\begin{tabular}" in Path("tables.tex").read_text()
    assert run_blocks("tutorial")["deltas"].low.notna().tolist() == [True] * 3
    assert Path("deltas.pdf").read_bytes().startswith(b"%PDF")
